"""From the outcomes of a sweep to its frame, and to warnings of what went wrong."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..planning.arrays import Floats
from .arguments import as_cell
from .columns import EXACT, SAMPLED
from .jobs import Failure, Outcome
from .setups import Setup

FAILURES_SHOWN = 3


def make_frame(
    setups: Sequence[Setup], swept: Iterable[str], seeds: Sequence[int], outcomes: Sequence[Outcome]
) -> pd.DataFrame:
    """A row for each finished run and checkpoint, by setup and then in the order of `seeds`."""
    plan, place = setups[0].plan, {seed: n for n, seed in enumerate(seeds)}
    finished = [outcome for outcome in outcomes if not isinstance(outcome.result, Failure)]
    runs = [done.setup * len(seeds) + place[seed] for done in finished for seed in done.seeds]
    order, each = np.argsort(runs), len(plan.marks)
    which, seed = np.divmod(np.array(runs, np.int64)[order].repeat(each), len(seeds))
    blocks: list[Any] = [np.empty((0, each, len(plan.measures))), *(d.result for d in finished)]
    table = np.concatenate(blocks)
    measures = {name: table[order, :, n] for n, name in enumerate(plan.measures)}

    episodes = measures["episodes"]
    measures["episode_return"] = _per_episode(measures["episode_return"], episodes)
    columns: dict[str, Any] = {"seed": np.array(seeds)[seed]}
    names = ["step"]
    names += EXACT * any(setup.problem.is_exact for setup in setups)
    names += SAMPLED * any(not setup.problem.is_exact for setup in setups)
    names += [*plan.metrics, "episodes", "episode_return"]
    if plan.unit == "episodes":
        columns["episode"] = np.tile(plan.marks, len(runs))
        lengths = _per_episode(measures["step"], episodes)
        measures["episode_length"] = np.where(episodes < plan.marks, np.nan, lengths)
        names.append("episode_length")
    for name in names + ["seconds"] * plan.timed:
        kind = np.int64 if name in ("step", "episodes") else np.float64
        columns[name] = measures[name].ravel().astype(kind, copy=False)

    keys = ["world"] * any(setup.labels["world"] is not None for setup in setups)
    cells = {
        name: [as_cell(setup.labels.get(name, np.nan)) for setup in setups]
        for name in [*keys, "agent", *swept]
    }
    labels = {name: column.array.take(which) for name, column in pd.DataFrame(cells).items()}
    return pd.DataFrame(labels | columns, copy=False)


def _per_episode(totals: Floats, episodes: Floats) -> Floats:
    """What each episode since the last checkpoint added to a running total; NaN if none ended."""
    added, ended = np.diff(totals, prepend=0), np.diff(episodes, prepend=0)
    return np.divide(added, ended, out=np.full_like(added, np.nan), where=ended > 0)


def list_failures(
    setups: Sequence[Setup], seeds: Sequence[int], outcomes: Sequence[Outcome]
) -> list[dict[str, Any]]:
    failures = {}
    place = {seed: n for n, seed in enumerate(seeds)}
    for number, failed, result in outcomes:
        if isinstance(result, Failure):
            labels = dict(setups[number].labels)
            world, run = labels.pop("world"), {"agent": labels.pop("agent")}
            run["settings"] = {n: as_cell(v) for n, v in (setups[number].settings | labels).items()}
            run |= {} if world is None else {"world": world}
            for seed in failed:
                failures[number, place[seed]] = run | {"seed": seed} | result._asdict()
    return [failures[key] for key in sorted(failures)]


def report(frame: pd.DataFrame, setups: Sequence[Setup], planned: int) -> None:
    """Warn of what the frame lacks. It is an error only if every run failed."""
    plan, failures, notes = setups[0].plan, frame.attrs["failures"], []
    if frame.attrs["interrupted"]:
        finished = len(frame) // len(plan.marks)
        notes.append(f"the sweep was interrupted, with {finished:,} of {planned:,} runs finished")
    if failures:
        notes.append(_describe(failures, planned))
        if len(failures) == planned:
            raise ValueError(notes[-1])
    if outside := {setup.labels["agent"] for setup in setups if setup.entry.kind == "function"}:
        last = frame.iloc[len(plan.marks) - 1 :: len(plan.marks)]
        blank = last.filter(["gap", "sampled_return"]).isna().all(axis=1)
        notes += [
            f"{label} was stopped at its budget before it gave a policy, so it has no gap; "
            "have it yield policies as it learns, or take `steps` and return one by then"
            for label in sorted(outside & {*last["agent"][blank]})
        ]
    notes += [
        f"the metric {name!r} is NaN throughout; do the agents have what it reads?"
        for name in plan.metrics
        if len(frame) and frame[name].isna().all()
    ]
    for note in notes:
        warnings.warn(note, RuntimeWarning, stacklevel=3)


def _describe(failures: list[dict[str, Any]], planned: int) -> str:
    lines = [f"{len(failures):,} of {planned:,} runs failed:"]
    # The first of each kind, so that one entry's failures do not hide another's.
    kinds = {(f["agent"], f["error"].partition(":")[0]): f for f in reversed(failures)}
    for failure in [f for f in failures if any(f is g for g in kinds.values())][:FAILURES_SHOWN]:
        keywords = {"seed": failure["seed"], **failure["settings"]}
        call = ", ".join(f"{name}={value!r}" for name, value in keywords.items())
        where = f" on {failure['world']}" if "world" in failure else ""
        lines.append(f"  {failure['agent']}({call}){where}: {failure['error']}")
    return "\n".join(lines)

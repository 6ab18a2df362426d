"""From a sweep's rows to a few figures for each agent and setting."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..planning.arrays import Flags, Floats
from ..scoring import SOLVED
from ..training.settings import number, one_of, optional
from .columns import RESERVED
from .intervals import FIGURES, estimates

MAIN_METRICS = ("gap", "value_error", "sampled_return")
DISTANCES = ("gap", "scaled_gap", "value_error", "scaled_value_error")  # For these, 0 is the goal.
CLOCKS = ("episode", "step")


def summarize(
    frame: pd.DataFrame,
    metric: str | None = None,
    *,
    by: str | Sequence[str] | None = None,
    tolerance: float | None = None,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """One row for each world, agent and setting, describing its seeds at the last checkpoint.

    Args:
        metric: the column to describe. By default `gap`, or where an agent has none,
            `value_error`, or else `sampled_return`.
        by: the columns that tell groups apart; by default `world`, `agent` and the swept
            settings. Add "step" or "episode" for a row at each checkpoint.
        tolerance: the gap or error up to which a run counts as solved. By default it is 0.02 of
            the problem's scale, which is read from `scaled_gap` or `scaled_value_error`.
        confidence: the level of the percentile bootstrap intervals.

    Returns:
        The `by` columns, `metric`, `step`, `seeds`; `mean` and `iqm` (the mean of the middle half),
        each with `_low` and `_high`; `solved`, the share of seeds within `tolerance`; and
        `steps_to_solve`, the median step from which a seed stays within it, or inf. Where
        checkpoints count episodes, `episode` is added and `step` is a mean over the seeds.
    """
    tolerance = optional(number(0))(tolerance, "tolerance")
    confidence = number(0, 1)(confidence, "confidence")
    keys = group_keys(frame, by, metric)
    metrics = [metric] if metric else [name for name in MAIN_METRICS if name in frame] or ["gap"]
    for name in [*keys, *metrics, "seed", "step"]:
        one_of(*frame.columns)(name, "a column to summarize")

    setups = [name for name in keys if name not in CLOCKS]
    clocks = [name for name in CLOCKS if name in frame]
    scaled = [f"scaled_{name}" for name in metrics if f"scaled_{name}" in frame]
    arrays = {name: frame[name].to_numpy(float) for name in [*metrics, *scaled]}
    places = {name: frame[name].to_numpy() for name in ["seed", *clocks]}
    firsts, rows, samples = [], [], []
    for members in _groups(frame, setups):
        group = {name: array[members] for name, array in (arrays | places).items()}
        for row, sample in _describe(group, metrics, tolerance, len(setups) < len(keys)):
            firsts.append(members[0])
            rows.append(row)
            samples.append(sample)
    summary = pd.DataFrame(rows, columns=["metric", *clocks, "seeds", "solved", "steps_to_solve"])
    figures = pd.DataFrame(estimates(samples, confidence), columns=FIGURES)
    labels = frame[setups].take(firsts).reset_index(drop=True)
    return pd.concat([labels, summary.iloc[:, :-2], figures, summary.iloc[:, -2:]], axis=1)


def clock_of(frame: pd.DataFrame) -> str:
    """The column that the frame's checkpoints count: "episode" or "step"."""
    return "episode" if "episode" in frame and frame["episode"].notna().all() else "step"


def group_keys(
    frame: pd.DataFrame, by: str | Sequence[str] | None, *measures: str | None
) -> list[str]:
    """The columns `by`, or else `world`, `agent` and the swept settings, without `measures`.

    Nothing but the columns survives a CSV file, so a metric is told from a setting by its place,
    between `step` and `episodes`, or else by changing within a run.
    """
    if by is not None:
        return [by] if isinstance(by, str) else list(by)
    names = list(frame.columns)
    place = {name: names.index(name) if name in names else 0 for name in ("step", "episodes")}
    measured = {*RESERVED, *measures, *names[place["step"] : place["episodes"]]}
    keys = [name for name in names if name in ("world", "agent") or name not in measured]
    added = [name for name in keys if names.index(name) > place["step"] and name not in RESERVED]
    run = [*(name for name in keys if name not in added), "seed"]
    if added and {"seed", "step"} <= {*names}:
        if frame.duplicated([*run, clock_of(frame)]).any():
            return keys
        changes = frame.groupby(run, dropna=False, sort=False)[added].nunique().max() > 1
        return [name for name in keys if not changes.get(name, False)]
    return keys


def _groups(frame: pd.DataFrame, keys: list[str]) -> list[Any]:
    """The positions of each group's rows, in order of first appearance."""
    if frame.empty or not keys:
        return [np.arange(len(frame))] * (not frame.empty)
    numbers = frame.groupby(keys, sort=False, dropna=False, observed=True).ngroup().to_numpy()
    return np.split(np.argsort(numbers, kind="stable"), np.bincount(numbers).cumsum()[:-1])


def _describe(
    group: dict[str, Any], metrics: list[str], tolerance: float | None, each_checkpoint: bool
) -> Iterator[tuple[dict[str, Any], Floats]]:
    """A summary's row without its estimates, and the scores behind those."""
    metric = next((name for name in metrics if not np.isnan(group[name]).all()), metrics[0])
    clock = "episode" if "episode" in group and not pd.isna(group["episode"]).any() else "step"
    seeds, row = np.unique(group["seed"], return_inverse=True)
    marks, column = np.unique(group[clock], return_inverse=True)

    def by_seed_and_mark(values: Any) -> Floats:
        table = np.full((len(seeds), len(marks)), np.nan)
        table[row, column] = values
        return table

    scores, steps = by_seed_and_mark(group[metric]), by_seed_and_mark(group["step"])
    ran, known = ~np.isnan(steps), ~np.isnan(scores)
    if ran.sum() < len(row):
        raise ValueError(
            f"a seed has several rows at one {clock}, so these are not independent runs of one "
            "setup; add the column that tells them apart to `by`"
        )
    # A return of NaN means that no episode ended, but a distance of NaN that a run diverged.
    is_distance = metric in DISTANCES and known.any()
    judged = scores
    if tolerance is None and f"scaled_{metric}" in group:
        scaled = by_seed_and_mark(group[f"scaled_{metric}"])
        judged = np.where(np.isnan(scaled), scores, scaled)
    since = _solved_since(steps, judged <= (SOLVED if tolerance is None else tolerance))
    for end in range(len(marks)) if each_checkpoint else [len(marks) - 1]:
        counted = (ran if is_distance else known)[:, end]
        described = {"metric": metric, clock: marks[end], "seeds": int(counted.sum())}
        if clock == "episode":
            described["step"] = steps[ran[:, end], end].mean()
        if is_distance:
            times = np.sort(since[counted, end])
            described["solved"] = np.isfinite(times).mean()
            described["steps_to_solve"] = times[(len(times) - 1) // 2]
        yield described, scores[counted, end]


def _solved_since(steps: Floats, within: Flags) -> Floats:
    """For each seed and checkpoint, the step since which it has been `within`; inf if it is not."""
    count = within.shape[1]
    after_a_miss = np.maximum.accumulate(np.where(within, 0, np.arange(count) + 1), axis=1)
    since = np.take_along_axis(steps, np.minimum(after_a_miss, count - 1), axis=1)
    return np.where(within, since, math.inf)

"""Agents × settings × seeds, into one tidy frame."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gridworld_env.sources import Source, make_env

from ..compiling import CompileError
from ..learners.model_based import ModelBased
from ..training.settings import flag, optional, whole_number
from .progress import progress_bar
from .runs import Experiment, Failure, Job, Outcome
from .setups import (
    AgentSpecs,
    as_cell,
    read_checkpoints,
    read_seeds,
    read_setups,
    refuse_too_many_rows,
)
from .workers import Workers

THREADABLE_STEPS = 10_000  # Between checkpoints. With fewer, a run is mostly Python.
THREADABLE_PLANNING_STEPS = 1_000_000  # In all, for an agent that stops to plan in Python.
FAILURES_SHOWN = 3


def sweep(
    source: Source,
    agents: AgentSpecs,
    *,
    grid: Mapping[str, Iterable[Any]] | None = None,
    seeds: int | Iterable[int] = 10,
    steps: int | None = None,
    checkpoints: int | Iterable[int] = 10,
    n_jobs: int | None = None,
    progress: bool | None = None,
    timed: bool = False,
    sampled_episodes: int = 100,
    **settings: Any,
) -> pd.DataFrame:
    """Train each agent with each combination of settings and each seed, and score it exactly.

    Args:
        source: an environment, an id, a built-in name, a path, a `World` or an `MDP`.
        agents: classes, their names or `functools.partial`s of them; in a dict, under labels.
        grid: the values to try for each setting. An agent is swept over those that it has.
        seeds: a count from 0, or the seeds themselves.
        steps: the length of a run; by default the last checkpoint listed, or 100,000.
        checkpoints: how many evenly spaced times to score a run, or the steps at which to.
        n_jobs: workers, as in joblib: -1 for all cores. `joblib.parallel_config` is honoured.
        progress: whether to show a bar; by default, on a terminal and in Jupyter.
        timed: whether to add `seconds`, the CPU time spent on training so far.
        sampled_episodes: the episodes behind each `sampled_return`.
        settings: fixed for every agent that has them, such as `gamma`, `engine` or `policy`.

    Returns:
        A row for each run and checkpoint: `agent`, the swept settings, `seed`, `step`, `gap`,
        `scaled_gap`, `regret`, `value_error`, `episodes` and `episode_return`. Without a table,
        `sampled_return` replaces the four exact scores. `attrs["interrupted"]` says whether
        Ctrl-C ended the sweep, and `attrs["failures"]` lists the runs that raised; either warns.
    """
    if not isinstance(grid, Mapping | None):
        raise TypeError(f"grid must be a dict from settings to lists of values, not {grid!r}")
    if n_jobs is not None and (n_jobs := whole_number()(n_jobs, "n_jobs")) == 0:
        raise ValueError("n_jobs must be a number of workers, or -1 for all cores, not 0")
    progress, timed = optional(flag)(progress, "progress"), flag(timed, "timed")
    sampled_episodes = whole_number(1)(sampled_episodes, "sampled_episodes")
    seeds, checkpoints = read_seeds(seeds), read_checkpoints(checkpoints, steps)
    setups = read_setups(agents, grid or {}, settings)
    refuse_too_many_rows(len(setups) * len(seeds) * len(checkpoints))
    experiment = Experiment(make_env(source), setups, checkpoints, sampled_episodes, timed)

    # Seed by seed, so that an interrupted sweep has got equally far with each setup.
    jobs = [Job(setup, seed) for seed in seeds for setup in range(len(setups))]
    workers, interrupted = Workers(experiment, n_jobs), False
    try:
        with progress_bar(len(jobs), checkpoints[-1], progress) as workers.on_steps:
            threadable, broken = _rehearse(experiment, seeds[0])
            workers.outcomes |= {job: broken[job.setup] for job in jobs if job.setup in broken}
            workers.run([job for job in jobs if job.setup not in broken], threadable)
    except KeyboardInterrupt:
        interrupted = True

    arrived = workers.outcomes.copy()  # Threads may still be winding down.
    jobs.sort(key=lambda job: job.setup)
    outcomes = {job: arrived[job] for job in jobs if job in arrived}
    frame = _frame(experiment, outcomes, list(grid or {}))
    frame.attrs = {"interrupted": interrupted, "failures": _failures(experiment, outcomes)}
    _report(frame, len(jobs), len(frame) // len(checkpoints))
    return frame if timed else frame.drop(columns="seconds")


def _rehearse(experiment: Experiment, seed: int) -> tuple[set[int], dict[int, Failure]]:
    """Make each setup once, so that bad settings are refused and code compiled before any run.

    Returns the setups that gain from threads, and those that cannot be compiled.
    """
    threadable, broken = set(), {}
    steps, pauses = experiment.checkpoints[-1], len(experiment.checkpoints)
    for index, setup in enumerate(experiment.setups):
        try:
            agent = setup.make(experiment.env, seed)
        except (ValueError, TypeError):
            raise
        except Exception:  # Not a refusal of the input. The runs will report it.
            continue
        if agent.engine == "compiled":
            try:
                agent.learn(0)
            except CompileError as error:
                broken[index] = Failure.of(error)
            plans = isinstance(agent, ModelBased)
            if steps >= pauses * THREADABLE_STEPS + plans * THREADABLE_PLANNING_STEPS:
                threadable.add(index)
        has_gap = experiment.is_exact and not agent.predicts
        if has_gap and experiment.scorer(agent.gamma).solution is None:
            warnings.warn(
                "with gamma=1 this world has no finite optimum, so gaps are from the best "
                "return within the time limit, and there is no regret; try gamma < 1",
                RuntimeWarning,
                stacklevel=3,
            )
    return threadable, broken


def _frame(
    experiment: Experiment, outcomes: Mapping[Job, Outcome], swept: Sequence[str]
) -> pd.DataFrame:
    finished = {job: rows for job, rows in outcomes.items() if not isinstance(rows, Failure)}
    setups, each = experiment.setups, len(experiment.checkpoints)
    described = {"agent": [setup.label for setup in setups]} | {
        name: [as_cell(setup.swept.get(name, np.nan)) for setup in setups] for name in swept
    }
    which = np.array([job.setup for job in finished], np.int64).repeat(each)
    frame = pd.DataFrame(described).take(which).reset_index(drop=True)
    frame["seed"] = np.repeat([job.seed for job in finished], each) if finished else 0
    frame["step"] = np.tile(experiment.checkpoints, len(finished))
    frame[experiment.columns] = np.reshape(list(finished.values()), (-1, len(experiment.columns)))
    return frame.astype({"episodes": np.int64})


def _failures(experiment: Experiment, outcomes: Mapping[Job, Outcome]) -> list[dict[str, Any]]:
    failures = []
    for job, outcome in outcomes.items():
        if isinstance(outcome, Failure):
            setup = experiment.setups[job.setup]
            settings = {name: as_cell(value) for name, value in setup.settings.items()}
            run = {"agent": setup.label, "settings": settings, "seed": job.seed}
            failures.append(run | outcome._asdict())
    return failures


def _report(frame: pd.DataFrame, planned: int, finished: int) -> None:
    failures = frame.attrs["failures"]
    if frame.attrs["interrupted"]:
        message = f"the sweep was interrupted, with {finished:,} of {planned:,} runs finished"
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    if failures:
        lines = [f"{len(failures):,} of {planned:,} runs failed:"]
        for failure in failures[:FAILURES_SHOWN]:
            keywords = {"seed": failure["seed"], **failure["settings"]}
            call = ", ".join(f"{name}={value!r}" for name, value in keywords.items())
            lines.append(f"  {failure['agent']}({call}): {failure['error']}")
        if len(failures) == planned:
            raise ValueError("\n".join(lines))
        warnings.warn("\n".join(lines), RuntimeWarning, stacklevel=3)

"""Worlds × agents × settings × seeds, into one tidy frame."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from joblib import effective_n_jobs

from ..files import PathLike
from ..training.settings import flag, optional, whole_number
from . import frames
from .arguments import (
    Metrics,
    Plan,
    Unit,
    read_checkpoints,
    read_grid,
    read_metrics,
    read_seeds,
    refuse_too_many_rows,
)
from .entries import AgentSpecs, read_entries
from .folders import Folder
from .jobs import Outcome
from .preparation import prepare
from .problems import Changes, Sources, read_changes, read_sources
from .progress import progress_bar
from .setups import read_setups
from .workers import Workers, choose_backend


def sweep(
    source: Sources,
    agents: AgentSpecs,
    *,
    grid: Mapping[str, Iterable[Any]] | None = None,
    seeds: int | Iterable[int] = 10,
    steps: int | None = None,
    episodes: int | None = None,
    checkpoints: int | Iterable[int] = 10,
    metrics: Metrics | None = None,
    changes: Changes | None = None,
    horizon: int | None = None,
    folder: PathLike | None = None,
    n_jobs: int | None = None,
    backend: str | None = None,
    progress: bool | None = None,
    timed: bool = False,
    sampled_episodes: int = 100,
    **settings: Any,
) -> pd.DataFrame:
    """Train each agent with each combination of settings and each seed, and score it exactly.

    Args:
        source: an environment, an id, a built-in name, a path, a `World` or an `MDP`; or several,
            in a list or under labels in a dict.
        agents: our classes or their names, functions `train(env, seed)` that yield or return a
            policy, Stable-Baselines3 classes, or `functools.partial`s; in a dict, under labels.
        grid: the values to try for each setting. Each agent and world takes those that it has.
        seeds: a count from 0, or the seeds themselves.
        steps: the length of a run; by default the last checkpoint listed, or 100,000.
        episodes: its length in episodes, which checkpoints then count. `steps` is then a cap.
        checkpoints: how many evenly spaced times to score a run, or those times.
        metrics: more columns, each a function of the agent, or of what outside code last gave.
        changes: from a step or episode to the world after it, or its map, or settings to change.
        horizon: cuts episodes at this length, and makes `regret` that of the finite horizon.
        folder: keeps finished runs. Those that it holds of the same code are not made again.
        n_jobs: workers, as in joblib: -1 for all cores. `joblib.parallel_config` is honoured.
        backend: "threads", "processes" or "dask"; by default whichever suits each run.
        progress: whether to show a bar; by default, on a terminal and in Jupyter.
        timed: whether to add `seconds`, the CPU time spent on training so far.
        sampled_episodes: the episodes behind each `sampled_return`.
        settings: fixed for every agent and world that has them, such as `gamma` or `slip`.

    Returns:
        A row for each run and checkpoint: `agent`, the swept settings, `seed`, `step`, `gap`,
        `regret`, `value_error`, their scaled forms, `episodes` and `episode_return`. Without a
        table, `sampled_return` replaces the exact scores. `attrs["interrupted"]` says whether
        Ctrl-C ended the sweep, and `attrs["failures"]` lists the runs that raised; either warns.
    """
    count = optional(whole_number(1))
    if n_jobs is not None and (n_jobs := whole_number()(n_jobs, "n_jobs")) == 0:
        raise ValueError("n_jobs must be a number of workers, or -1 for all cores, not 0")
    progress, axes, seeds = optional(flag)(progress, "progress"), read_grid(grid), read_seeds(seeds)
    unit: Unit = "steps" if episodes is None else "episodes"
    marks = read_checkpoints(checkpoints, steps if episodes is None else episodes, unit)
    plan = Plan(
        marks,
        unit,
        marks[-1] if episodes is None else count(steps, "steps"),
        read_metrics(metrics, axes),
        count(horizon, "horizon"),
        flag(timed, "timed"),
        whole_number(1)(sampled_episodes, "sampled_episodes"),
    )
    entries, makers = read_entries(agents), read_sources(source)
    setups = read_setups(makers, entries, axes, settings, read_changes(changes, plan), plan)
    planned = len(setups) * len(seeds)
    refuse_too_many_rows(planned * len(marks))
    kept = None if folder is None else Folder(folder, setups)
    outcomes = list(kept.finished(seeds)) if kept else []

    def deliver(outcome: Outcome) -> None:
        outcomes.append(outcome)
        if kept:
            kept.keep(outcome)

    interrupted = False
    try:
        with choose_backend(backend, n_jobs):
            jobs = prepare(setups, seeds, outcomes, effective_n_jobs(n_jobs), progress)
            runs = sum(len(job.seeds) for job in jobs)
            title = f"{runs:,} runs of {marks[-1]:,} {unit}"
            with progress_bar(title, runs * marks[-1], progress) as advance:
                Workers(setups, n_jobs, deliver, advance).run(jobs)
    except KeyboardInterrupt:
        interrupted = True

    arrived = outcomes.copy()  # Threads may still be winding down.
    frame = frames.make_frame(setups, axes, seeds, arrived)
    failures = frames.list_failures(setups, seeds, arrived)
    frame.attrs = {"interrupted": interrupted, "failures": failures}
    if kept:
        kept.report()
    frames.report(frame, setups, planned)
    return frame

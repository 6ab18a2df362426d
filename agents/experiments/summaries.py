"""From a sweep's rows to a few figures for each agent and setting."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..planning.arrays import Flags, Floats
from ..training.settings import number, one_of
from .columns import RESERVED

MAIN_METRICS = ("gap", "value_error", "sampled_return")
DISTANCES = ("gap", "scaled_gap", "value_error")  # Those for which 0 is the goal.
RESAMPLES = 2000
RESAMPLES_AT_ONCE = 250
FIGURES = ["mean", "mean_low", "mean_high", "iqm", "iqm_low", "iqm_high"]


def summarize(
    frame: pd.DataFrame,
    metric: str | None = None,
    *,
    by: str | Sequence[str] | None = None,
    tolerance: float = 0.02,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """One row for each agent and setting, describing its seeds at the last checkpoint.

    Args:
        metric: the column to describe. By default `gap`, or where an agent has none,
            `value_error`, or else `sampled_return`.
        by: the columns that tell groups apart; by default `agent` and the swept settings.
            Add "step" for a row at each checkpoint.
        tolerance: the gap or error up to which a run counts as solved.
        confidence: the level of the percentile bootstrap intervals.

    Returns:
        The `by` columns, `metric`, `step`, `seeds`; `mean` and `iqm` (the mean of the middle half),
        each with `_low` and `_high`; `solved`, the share of seeds within `tolerance`; and
        `steps_to_solve`, the median checkpoint from which a seed stays within it, or inf.
    """
    tolerance = number(0)(tolerance, "tolerance")
    confidence = number(0, 1)(confidence, "confidence")
    keys = group_keys(frame, by, metric)
    metrics = [metric] if metric else [name for name in MAIN_METRICS if name in frame] or ["gap"]
    for name in [*keys, *metrics, "seed", "step"]:
        one_of(*frame.columns)(name, "a column to summarize")

    setups = [name for name in keys if name != "step"]
    rows = []
    for _, group in frame.groupby(setups, sort=False, dropna=False) if setups else [((), frame)]:
        chosen = next((name for name in metrics if group[name].notna().any()), metrics[0])
        steps, scores, ran = _by_seed_and_step(group, chosen)
        known = ~np.isnan(scores)
        # A return of NaN means that no episode ended, but a distance of NaN that a run diverged.
        counted = ran if chosen in DISTANCES and known.any() else known
        since = _solved_since(steps, scores <= tolerance)
        labels = {name: group[name].iloc[0] for name in setups} | {"metric": chosen}
        for end in range(len(steps)) if "step" in keys else [len(steps) - 1]:
            seeds = np.flatnonzero(counted[:, end])
            row = labels | {"step": steps[end], "seeds": len(seeds)}
            if len(seeds):
                row |= zip(FIGURES, _estimates(scores[seeds, end], confidence), strict=True)
            if len(seeds) and chosen in DISTANCES:
                row["solved"] = np.isfinite(since[seeds, end]).mean()
                row["steps_to_solve"] = np.quantile(since[seeds, end], 0.5, method="lower")
            rows.append(row)
    described = ["metric", "step", "seeds", *FIGURES, "solved", "steps_to_solve"]
    return pd.DataFrame(rows, columns=[*setups, *described])


def group_keys(
    frame: pd.DataFrame, by: str | Sequence[str] | None, *measures: str | None
) -> list[str]:
    """The columns `by`, or else `agent` and the swept settings, which are none of `measures`."""
    if by is None:
        return [n for n in frame.columns if n == "agent" or n not in {*RESERVED, *measures}]
    return [by] if isinstance(by, str) else list(by)


def _by_seed_and_step(group: pd.DataFrame, metric: str) -> tuple[Any, Floats, Flags]:
    """The checkpoints, the metric by seed and checkpoint, and which of those the group holds."""
    seeds, row = np.unique(group["seed"], return_inverse=True)
    steps, column = np.unique(group["step"], return_inverse=True)
    ran = np.zeros((len(seeds), len(steps)), np.bool)
    ran[row, column] = True
    if ran.sum() < len(group):
        raise ValueError(
            "a seed has several rows at one step, so these are not independent runs of one "
            "setup; add the column that tells them apart to `by`"
        )
    scores = np.full(ran.shape, np.nan)
    scores[row, column] = group[metric]
    return steps, scores, ran


def _estimates(scores: Floats, confidence: float) -> list[float]:
    """The mean and the interquartile mean, each followed by the ends of its interval."""
    rng, shape = np.random.default_rng(0), (RESAMPLES_AT_ONCE, len(scores))
    batches = range(RESAMPLES // RESAMPLES_AT_ONCE)
    resampled = np.hstack([_centres(rng.choice(scores, shape)) for _ in batches])
    tails = (1 - confidence) / 2, (1 + confidence) / 2
    # Without interpolation, which an infinite regret would turn into NaN.
    ends = np.quantile(resampled, tails, axis=1, method="nearest")
    if len(scores) == 1:
        ends[:] = math.nan
    figures: list[float] = np.column_stack([_centres(scores), *ends]).ravel().tolist()
    return figures


def _centres(samples: Floats) -> Floats:
    count = samples.shape[-1]
    middle = np.sort(samples)[..., count // 4 : count - count // 4]
    return np.array([samples.mean(axis=-1), middle.mean(axis=-1)])


def _solved_since(steps: Any, within: Flags) -> Floats:
    """For each seed and checkpoint, the step since which it has been `within`; inf if it is not."""
    after_a_miss = np.maximum.accumulate(np.where(within, 0, np.arange(len(steps)) + 1), axis=1)
    return np.where(within, steps.take(after_a_miss, mode="clip"), math.inf)

"""The summary of a sweep, as text."""

import math
from typing import Any

import pandas as pd

from gridworld_env.inspection import why_not_plannable

from ...experiments.summaries import DISTANCES, clock_of
from ...scoring import SOLVED, Scorer
from . import terminal
from .tables import counted, decimals_for, fixed, setting, show_table

METRICS = {
    "gap": "The gap is the expected return that the learned policy loses, exactly.",
    "scaled_gap": "The scaled gap is the return that the learned policy loses, over the scale.",
    "regret": "Regret is the expected return that all the actions so far have lost.",
    "value_error": "The value error is the root mean square distance from the exact values.",
    "episode_return": "The return is the mean of the episodes since the checkpoint before.",
    "episode_length": "The length is the mean of the episodes since the checkpoint before.",
    "sampled_return": "With no table to score by, the return is a mean over sampled episodes.",
}


def show_yardsticks(env: Any, gamma: float) -> None:
    if not why_not_plannable(env):
        scorer = Scorer(env, gamma)
        terminal.say(
            f"From the start, optimal play returns {scorer.best_return:.4g} and random play "
            f"{scorer.best_return - scorer.random_loss:.4g}. "
            f"The problem's scale is {scorer.scale:.4g}."
        )


def show_summary(
    summary: pd.DataFrame, metric: str, swept: list[str], tolerance: float | None
) -> None:
    runs = summary.to_dict("records")
    is_distance = metric in DISTANCES
    decimals = decimals_for([*summary["mean"].round(8), 0.5])
    seeds = " to ".join(f"{n:,}" for n in sorted({summary["seeds"].min(), summary["seeds"].max()}))
    name, clock = metric.replace("_", " "), clock_of(summary)
    terminal.heading(
        f"{name.capitalize()} after {counted(int(runs[0][clock]), clock)}; seeds: {seeds}"
    )

    def row(run: dict[Any, Any]) -> list[str]:
        mean, low, high, iqm = (
            fixed(run[k], decimals) for k in ("mean", "mean_low", "mean_high", "iqm")
        )
        setup = [
            run["agent"],
            *("-" if pd.isna(run[k]) is True else setting(run[k]) for k in swept),
        ]
        figures = [mean, "-" if low == "-" else f"{low} to {high}", iqm]
        by = run["steps_to_solve"]
        solved = "-" if math.isnan(run["solved"]) else f"{run['solved']:.0%}"
        solving = [solved, f"{by:,.0f}" if math.isfinite(by) else "-"]
        return [*setup, *figures, *(solving if is_distance else [])]

    headings = [
        "agent",
        *swept,
        "mean",
        "95% interval",
        "IQM",
        *["solved", "by step"] * is_distance,
    ]
    show_table(headings, map(row, runs), words=1 + len(swept))


def explain(metric: str, tolerance: float | None) -> None:
    """Say what the columns of `show_summary` mean."""
    is_distance = metric in DISTANCES
    yardstick = "largest value" if metric == "value_error" else "scale"
    within = f"{SOLVED:.0%} of the {yardstick}" if tolerance is None else f"{tolerance:g}"
    solved = (
        f" Solved is the share of seeds within {within}, and the median seed stays so from "
        "the step shown."
    )
    terminal.heading(f"{METRICS[metric]} IQM is the mean of the middle half.{solved * is_distance}")

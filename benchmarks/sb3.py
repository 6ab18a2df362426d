"""Stable-Baselines3's DQN and A2C beside our agents: `python -m benchmarks.sb3 [--quick]`.

First like for like, with the settings in `sb3_twins`. Then each side at its best: theirs as tuned
in `sb3_tuning`, ours by `ga.tuned`, on worlds that neither was tuned on. Everyone has the
world's own γ, and is scored by the exact gap of the greedy policy.

Seconds are CPU time of training on one thread, without imports, compiling and scoring. Finished
runs are kept in a folder, and are used again until the code changes.
"""

import argparse
from pathlib import Path
from typing import Any

import pandas as pd
import torch

import gridworld_agents as ga

from . import sb3_report, sb3_twins
from .sb3_tuning import STEPS, TUNED

ROOT = Path(__file__).parents[1]
WORLDS = ["two-exits", "windy", "four-rooms"]
OURS = list(map(ga.tuned, [ga.DQN, ga.NeuralActorCritic, ga.NeuralQLearning, ga.QLearning]))


def sweep(*arguments: Any, **options: Any) -> pd.DataFrame:
    torch.set_num_threads(1)
    frame = ga.sweep(*arguments, checkpoints=20, timed=True, **options)
    if frame.attrs["interrupted"] or frame.attrs["failures"]:
        raise SystemExit("some runs did not finish")
    return frame


def like_for_like(**options: Any) -> pd.DataFrame:
    return pd.concat(
        sweep("4x3", agents, steps=sb3_twins.STEPS, **options).assign(algorithm=algorithm)
        for algorithm, agents in sb3_twins.ALIKE.items()
    )


def at_their_best(worlds: list[str], **options: Any) -> pd.DataFrame:
    """Ours run twice, and learn the same: through `step` as the peers must, and compiled."""
    options["steps"] = STEPS
    stepping = sweep(worlds, OURS, engine="gymnasium", **options)
    compiled = sweep(worlds, OURS, engine="compiled", **options)
    ours = stepping.assign(compiled_seconds=compiled["seconds"])
    return pd.concat([sweep(worlds, TUNED, **options), ours])


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.sb3", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one world and two seeds")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--results", type=Path, default=ROOT / "build/sb3", help="keeps the runs")
    parser.add_argument("--plots", type=Path, default=ROOT / "build", help="takes the figures")
    given = parser.parse_args()
    plan = {"seeds": 2 if given.quick else given.seeds, "folder": given.results}
    worlds = WORLDS[:1] if given.quick else WORLDS
    sb3_report.report(like_for_like(**plan), at_their_best(worlds, **plan), given.plots)

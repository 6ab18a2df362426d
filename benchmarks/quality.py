"""How good the agents' defaults are: `python -m benchmarks.quality`.

The score is the exact gap after 50,000 steps, scaled so that 0 is optimal and 1 is no better than
random play, and averaged over seeds. No default was tuned on these worlds. bettermdptools runs
with its defaults, the same discount, and as many episodes as end its schedules at about that
many steps. Its runs are kept in build/, because they take some minutes.
"""

import joblib
import numpy as np
import pandas as pd

import gridworld_agents as ga
from gridworld_env import as_mdp
from gridworld_env.sources import discount

from . import peer_bettermdptools
from .harness import print_head, print_row
from .suites import reporting_suite

STEPS, SEEDS = 50_000, 20
LONG_STEPS, LONG_SEEDS = 300_000, range(1000, 1100)
PEERS = {"QLearning": "q_learning", "Sarsa": "sarsa"}
PREDICTORS = [cls for cls in ga.AGENTS.values() if issubclass(cls, ga.PredictionAgent)]
CONTROLLERS = [cls for cls in ga.AGENTS.values() if cls not in PREDICTORS]

ask_peer = joblib.Memory("build/quality", verbose=0).cache(peer_bettermdptools.ask)


def scaled_gaps(world: object) -> pd.Series:
    frame = ga.sweep(world, CONTROLLERS, seeds=SEEDS, steps=STEPS, checkpoints=1, n_jobs=-1)
    gaps = frame["scaled_gap"].clip(0, 1).groupby(frame["agent"], sort=False).mean()
    gamma = discount(as_mdp(world).gamma, None)
    scorer = ga.Scorer(world, gamma)
    for name, method in PEERS.items():
        runs = ask_peer(world, method, STEPS, SEEDS, gamma)
        scores = [scorer.scaled(scorer.gap(np.array(run["policy"]))) for run in runs]
        gaps[f"peer {name}"] = np.clip(scores, 0, 1).mean()
        gaps[f"peer {name} steps"] = np.mean([run["steps"] for run in runs])
    return gaps


def share_close_on_4x3(cls: type[ga.Agent]) -> float:
    """The share of seeds that end within 0.02: of the optimal return, or of the true values."""
    if cls in CONTROLLERS:
        frame = ga.sweep("4x3", [cls], seeds=LONG_SEEDS, steps=LONG_STEPS, checkpoints=1, n_jobs=-1)
        return (frame["gap"] <= 0.02).mean()
    best, top_row_and_left_column = ga.value_iteration("4x3"), [0, 1, 2, 3, 4, 8]
    runs = (cls("4x3", seed=seed, policy=best.policy).learn(LONG_STEPS) for seed in LONG_SEEDS)
    errors = np.array([(run.values - best.values)[top_row_and_left_column] for run in runs])
    return (np.abs(errors).max(axis=1) <= 0.02).mean()


def main() -> None:
    gaps = pd.DataFrame({name: scaled_gaps(world) for name, world in reporting_suite().items()}).T
    shown = ["QLearning", "peer QLearning", "Sarsa", "peer Sarsa", "ModelBased"]
    print_head("world", *shown)
    for name, row in [*gaps[shown].iterrows(), ("**mean**", gaps[shown].mean())]:
        print_row(name, *(f"{gap:.3f}" for gap in row))
    taken = gaps[[f"peer {name} steps" for name in PEERS]].stack()
    low, middle, high = taken.quantile([0, 0.5, 1])
    print(f"\nThe peer's mean steps on a world: median {middle:,.0f}, {low:,.0f} to {high:,.0f}.")
    print_head("agent", "mean", "worst world", f"4x3, within 0.02 at {LONG_STEPS:,} steps")
    summary = gaps.agg(["mean", "max"]).map("{:.3f}".format)
    for cls in CONTROLLERS + PREDICTORS:
        name = cls.__name__
        print_row(name, *summary.get(name, ["", ""]), f"{share_close_on_4x3(cls):.0%}")


if __name__ == "__main__":
    main()

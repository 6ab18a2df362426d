"""Stable-Baselines3's DQN and A2C beside our agents: `python -m benchmarks.sb3 [--quick]`.

Everyone trains on the same registered environments, for the same steps, with the world's own γ, and
is scored by the exact gap of the greedy policy. Each peer runs with its defaults, and tuned: with
the candidate from `sb3_tuning` that did best on these worlds with other seeds. Ours run with
their defaults.

Times are CPU seconds of training alone, on one thread, so other load matters little. They leave out
imports, compiling, making the agent and scoring. Finished peer runs are kept and reused: the first
full run takes about half an hour, and later ones seconds. Delete them to time another machine.

Our agents run on their default engine, which is compiled; the peers can only call `step`. Both
learn from sampled steps alone.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import gridworld_agents as ga
from gridworld_agents import NeuralQLearning, NeuralReinforce, NeuralSarsa

from . import sb3_report
from .sb3_peers import EVERY, Peer, scored_runs
from .sb3_tuning import CANDIDATES, tune

ROOT = Path(__file__).parents[1]
NEURAL = (NeuralQLearning, NeuralSarsa, NeuralReinforce)
TABULAR = (ga.QLearning, ga.Sarsa, ga.MonteCarloControl, ga.ModelBased, ga.Reinforce)
PATIENCE = 10  # To match a peer, our neural agents may take this many times its steps.
LADDER = np.round(EVERY * 2 ** np.arange(-2, 20, 0.5))  # Our checkpoints, each √2 times the last.


@dataclass(frozen=True)
class Plan:
    steps: dict[str, int]  # For each world.
    seeds: range
    figure: Path
    tunes: bool  # If not, the first candidates stand for the tuned peers.


FULL = Plan(
    {"GridWorld-4x3-v0": 50_000, "GridWorld-Bridge-v0": 25_000, "GridWorld-DynaMaze-v0": 25_000},
    seeds=range(10),
    figure=ROOT / "docs/images/sb3.png",
    tunes=True,
)
QUICK = Plan({"GridWorld-4x3-v0": 10_000}, range(3), ROOT / "build/sb3-quick.png", tunes=False)


def peer_runs(plan: Plan, folder: Path) -> tuple[dict[str, Peer], pd.DataFrame]:
    """Each peer's settings under its label, and their runs on every world."""

    def runs_of(peer: Peer, seeds: range) -> pd.DataFrame:
        return pd.concat(
            scored_runs(peer, world, seeds, steps, folder).assign(world=world)
            for world, steps in plan.steps.items()
        )

    peers = {}
    for name, candidates in CANDIDATES.items():
        peers[f"SB3 {name}"] = Peer(name)
        peers[f"SB3 {name}, tuned"] = tune(name, runs_of) if plan.tunes else candidates[0]
    runs = [runs_of(peer, plan.seeds).assign(agent=label) for label, peer in peers.items()]
    return peers, pd.concat(runs)


def our_runs(plan: Plan, agents: tuple[type[ga.Agent], ...], patience: int = 1) -> pd.DataFrame:
    """Runs of `patience` times the peers' steps."""
    frames = []
    for world, steps in plan.steps.items():
        checkpoints = [*LADDER[patience * steps > LADDER], steps, patience * steps]
        frame = ga.sweep(world, agents, seeds=plan.seeds, checkpoints=checkpoints, timed=True)
        if frame.attrs["interrupted"]:
            raise KeyboardInterrupt
        frames.append(frame.assign(world=world))
    return pd.concat(frames)


def report(plan: Plan, folder: Path) -> str:
    """Run all that `folder` lacks, draw the figure, and return the tables as Markdown."""
    peers, theirs = peer_runs(plan, folder)
    neural = our_runs(plan, NEURAL, PATIENCE)
    ours = pd.concat([neural, our_runs(plan, TABULAR)])
    ours = ours[ours["step"] <= ours["world"].map(plan.steps)]
    sb3_report.draw(theirs, ours[ours["agent"].isin(sb3_report.DRAWN)], plan.figure)
    sections = [
        "\n".join(f"- {label}: `{peer}`" for label, peer in peers.items()),
        sb3_report.final_gaps(pd.concat([theirs, ours]), plan.steps),
        sb3_report.times_to_match(theirs, neural),
        sb3_report.q_errors(theirs, plan.steps, plan.seeds),
        sb3_report.peer_wins(theirs, ours),
    ]
    return "\n\n".join(sections)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        "python -m benchmarks.sb3",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--quick", action="store_true", help="4x3, three short runs, no tuning")
    parser.add_argument("--results", type=Path, default=ROOT / "build/sb3", help="for peer runs")
    arguments = parser.parse_args()
    print(report(QUICK if arguments.quick else FULL, arguments.results))

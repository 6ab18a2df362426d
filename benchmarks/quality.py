"""How well the agents learn: `python -m benchmarks.quality [AGENT ...] [--tuned]`.

The score is the exact scaled gap, 0 for an optimal policy and at most 1, as the mean over seeds.
Each cell holds its mean over a set of worlds, and its value on the worst of them.

With `--peer`, bettermdptools runs on the reporting set with its defaults, the same discount, and as
many episodes as end its schedules at about 50,000 steps. Those slow runs are kept in build/.
"""

import argparse

import joblib
import numpy as np
import pandas as pd

import gridworld_agents as ga
from gridworld_env import as_mdp
from gridworld_env.sources import discount

from . import peer_bettermdptools
from .harness import print_head, print_row
from .suites import SUITES

EARLY, LATE = 50_000, 1_000_000
PEERS = {"QLearning": "q_learning", "Sarsa": "sarsa"}
CONTROLLERS = {
    cls.__name__: cls for cls in ga.AGENTS.values() if not issubclass(cls, ga.PredictionAgent)
}

ask_peer = joblib.Memory("build/quality", verbose=0).cache(peer_bettermdptools.ask)


def scaled_gaps(agent: object, worlds: dict, steps: list[int], **options: object) -> pd.DataFrame:
    """A row for each world and a column for each number of steps. `options` go to `sweep`."""
    frame = ga.sweep(worlds, [agent], steps=max(steps), checkpoints=steps, **options)
    gaps = frame.pivot_table("scaled_gap", "world", "step", observed=True)
    return gaps.loc[list(worlds), steps]


def print_agents(agents: dict, suites: list[str], steps: list[int], **options: object) -> None:
    print_head("agent", *(f"{suite}, {count:,}" for suite in suites for count in steps))
    for name, agent in agents.items():
        tables = [scaled_gaps(agent, SUITES[s](), steps, **options) for s in suites]
        cells = (f"{t[n].mean():.3f} / {t[n].max():.2f}" for t in tables for n in steps)
        print_row(f"`{name}`", *cells)


def print_worlds(gaps: dict[str, pd.Series]) -> None:
    table = pd.DataFrame(gaps)
    print_head("world", *table)
    for name, row in [*table.iterrows(), ("**mean**", table.mean())]:
        print_row(name, *(f"{gap:.3f}" for gap in row))


def print_beside_peer(agents: dict, worlds: dict, seeds: int, **options: object) -> None:
    gaps, taken = {}, []
    for name, method in PEERS.items():
        gaps[name] = scaled_gaps(agents[name], worlds, [EARLY], seeds=seeds, **options)[EARLY]
        theirs = {}
        for label, world in worlds.items():
            gamma = discount(as_mdp(world).gamma, None)
            scorer, runs = ga.Scorer(world, gamma), ask_peer(world, method, EARLY, seeds, gamma)
            theirs[label] = np.mean(
                [scorer.scaled(scorer.gap(np.array(r["policy"]))) for r in runs]
            )
            taken.append(np.mean([run["steps"] for run in runs]))
        gaps[f"peer {name}"] = pd.Series(theirs)
    print_worlds(gaps)
    low, middle, high = np.quantile(taken, [0, 0.5, 1])
    print(f"\nThe peer's mean steps on a world: median {middle:,.0f}, {low:,.0f} to {high:,.0f}.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description=__doc__)
    parser.add_argument("agents", nargs="*", metavar="AGENT", help="class names; by default, all")
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES)[1:])
    parser.add_argument("--steps", nargs="+", type=int, default=[EARLY, LATE])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--tuned", action="store_true", help="with ga.tuned, not as in the book")
    parser.add_argument("--by-world", action="store_true", help="a row for each world")
    parser.add_argument("--peer", action="store_true", help="beside bettermdptools, on one set")
    given = parser.parse_args()
    if unknown := set(given.agents) - set(CONTROLLERS):
        parser.error(f"no control agent is named {', '.join(unknown)}")
    names, options = given.agents or list(CONTROLLERS), {"seeds": given.seeds, "n_jobs": given.jobs}
    agents = {
        name: ga.tuned(CONTROLLERS[name]) if given.tuned else CONTROLLERS[name] for name in names
    }
    worlds = {name: world for suite in given.suites for name, world in SUITES[suite]().items()}
    if given.peer:
        print_beside_peer(agents, SUITES["reporting"](), **options)
    elif given.by_world:
        tables = {n: scaled_gaps(agents[n], worlds, given.steps, **options) for n in names}
        print_worlds({f"{name}, {n:,}": t[n] for name, t in tables.items() for n in given.steps})
    else:
        print_agents(agents, given.suites, given.steps, **options)


if __name__ == "__main__":
    main()

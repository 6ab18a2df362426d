"""Published results, reproduced: `python -m benchmarks.known_results [NAME ...]`.

Examples and figures are numbered as in Sutton and Barto's second edition, and have the book's
settings unless a comment says otherwise. The script prints each claim with what was measured, and
fails unless the 95% intervals over seeds bear the claim out.
"""

import argparse
import itertools
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import gridworld_agents as ga
from gridworld_env import as_mdp, make_env

from . import known_problems as problems
from .harness import print_head, print_row
from .intervals import interval


class Claim(NamedTuple):
    """That the mean of a measure rises from each agent in `summary` to the next."""

    text: str
    summary: pd.DataFrame

    @classmethod
    def of(cls, text: str, runs: pd.DataFrame, measure: str, rising: list[str]) -> "Claim":
        """From each seed's mean over the checkpoints in `runs`."""
        means = runs.groupby(["agent", "seed"], observed=True)[measure].mean().reset_index()
        summary = ga.summarize(means.assign(step=0), measure)
        return cls(text, summary.set_index("agent").loc[rising])

    @property
    def holds(self) -> bool:
        pairs = itertools.pairwise(self.summary.itertuples())
        return all(lower.mean_high < higher.mean_low for lower, higher in pairs)

    def cells(self) -> tuple[str, str, str]:
        figures = "; ".join(f"{name}: {interval(row)}" for name, row in self.summary.iterrows())
        return self.text, figures, "yes" if self.holds else "NO"


class Result(NamedTuple):
    runs: pd.DataFrame
    drawn: str  # The column that the source plots.
    claims: list[Claim]
    axes: dict[str, Any] | None = None  # For `Axes.set`.


def by_episode(world: Any, agents: dict, seeds: int, episodes: int, **options: Any) -> pd.DataFrame:
    """A sweep that is scored after every episode, and has no time limit, as in the book."""
    options = {"checkpoints": episodes, "max_episode_steps": -1} | options
    return ga.sweep(world, agents, seeds=seeds, episodes=episodes, **options)


def ladder(last: int, count: int) -> list[int]:
    """Checkpoints that are evenly spaced on a logarithmic axis."""
    return np.unique(np.geomspace(1, last, count).round().astype(int)).tolist()


def cliff_walking(seeds: int) -> Result:
    """Cliff walking (example 6.6)"""
    agents = {"Q-learning": ga.QLearning, "SARSA": ga.Sarsa}
    runs = by_episode("cliff", agents, seeds, 500, learning_rate=0.5, epsilon=0.1)
    earns = "SARSA earns more while learning (return in episodes 101 to 500)"
    shorter = "Q-learning finds the shorter path (the final gap)"
    claims = [
        Claim.of(earns, runs.query("episode > 100"), "episode_return", [*agents]),
        Claim.of(shorter, runs.query("episode == 500"), "gap", [*agents]),
    ]
    return Result(runs, "episode_return", claims, {"ylim": (-100, 0)})


def random_walk(seeds: int) -> Result:
    """Random walk (example 6.2)"""
    sizes = {"TD": (0.05, 0.1, 0.15), "MC": (0.01, 0.02, 0.03, 0.04)}
    classes = {"TD": ga.TDPrediction, "MC": ga.MonteCarloPrediction}
    agents = {f"{m}, α={a}": partial(classes[m], learning_rate=a) for m in sizes for a in sizes[m]}
    runs = by_episode("random-walk", agents, seeds, 100, policy="random", initial_value=0.5)
    errors = runs.groupby("agent", observed=True)["value_error"].mean()
    best = [errors.filter(like=method).idxmin() for method in sizes]
    text = "TD beats Monte Carlo, each at its best α (RMS error over 100 episodes)"
    return Result(runs, "value_error", [Claim.of(text, runs, "value_error", best)])


def maximization_bias(seeds: int) -> Result:
    """Maximization bias (figure 6.5)"""
    agents = {"Double Q-learning": ga.DoubleQLearning, "Q-learning": ga.QLearning}
    runs = by_episode("maximization-bias", agents, 3 * seeds, 300, learning_rate=0.1, epsilon=0.1)
    runs["share going left"] = runs["episode_length"] - 1
    text = "Double Q-learning avoids the bias (share of 300 episodes that go left)"
    return Result(runs, "share going left", [Claim.of(text, runs, "share going left", [*agents])])


def n_step_td(seeds: int) -> Result:
    """n-step TD on 19 states (figure 7.2)"""
    agents = {f"n={n}": partial(ga.NStepTD, n=n, policy="random") for n in (1, 4, 16, 512)}
    grid = {"learning_rate": [0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1]}
    runs = by_episode(problems.walk(19, reach=1), agents, seeds, 10, grid=grid)
    runs = runs.groupby(["agent", *grid, "seed"], sort=False)["value_error"].mean().reset_index()
    means = runs.groupby(["agent", *grid], observed=True)["value_error"].transform("mean")
    best = runs[means == means.groupby(runs["agent"], observed=True).transform("min")]
    text = "A middling n beats {}, each at its best α (RMS error over 10 episodes)"
    ends = {"one step": "n=1", "Monte Carlo": "n=512"}
    claims = [Claim.of(text.format(end), best, "value_error", ["n=4", ends[end]]) for end in ends]
    axes = {"xlabel": "α", "ylim": (0.2, 0.7)}
    return Result(runs.rename(columns={"learning_rate": "step"}), "value_error", claims, axes)


def importance_sampling(seeds: int) -> Result:
    """Off-policy blackjack (figure 5.3)"""
    game = as_mdp("blackjack").replace(start=(13, 2, True))
    policy = [game.action("stick" if total >= 20 else "hit") for total, *_ in game.state_names]
    state, truth = game.state((13, 2, True)), ga.evaluate_policy(game, policy)
    agents = {w: partial(ga.OffPolicyMonteCarlo, weighting=w) for w in ("weighted", "ordinary")}
    error = {"squared error": lambda agent: (agent.values[state] - truth[state]) ** 2}
    marks = ladder(10_000, 25)
    runs = by_episode(
        game, agents, 5 * seeds, 10_000, policy=policy, checkpoints=marks, metrics=error
    )
    text = "Weighted importance sampling has the lower early error (squared, to episode 10)"
    claim = Claim.of(text, runs.query("episode <= 10"), "squared error", [*agents])
    return Result(runs, "squared error", [claim], {"xscale": "log", "yscale": "log"})


def dyna_maze(seeds: int) -> Result:
    """Dyna maze (example 8.1)"""
    agents = {f"{n} planning steps": partial(ga.DynaQ, planning_steps=n) for n in (50, 5, 0)}
    runs = by_episode("dyna-maze", agents, seeds, 50, learning_rate=0.1, epsilon=0.1)
    runs = runs.query("episode > 1")  # The first episode is a random walk for all.
    text = "More planning learns the maze sooner (steps in each of episodes 2 to 50)"
    return Result(runs, "episode_length", [Claim.of(text, runs, "episode_length", [*agents])])


def blocking_maze(seeds: int) -> Result:
    """Blocking maze (example 8.2)"""
    text = "Dyna-Q+ finds the way round sooner (goals reached in 3,000 steps)"
    return _changing_maze(text, seeds, "########.", ".########", 1000, steps=3000)


def shortcut_maze(seeds: int) -> Result:
    """Shortcut maze (example 8.3)"""
    text = "Dyna-Q+ finds the shortcut that Dyna-Q misses (goals reached in 6,000 steps)"
    return _changing_maze(text, seeds, ".########", ".#######.", 3000, steps=6000)


def _changing_maze(text: str, seeds: int, old: str, new: str, when: int, steps: int) -> Result:
    """The book does not give α, κ or the planning steps."""
    agents = {"Dyna-Q": ga.DynaQ, "Dyna-Q+": partial(ga.DynaQPlus, kappa=1e-3)}
    settings = {"learning_rate": 1, "epsilon": 0.1, "planning_steps": 50, "outcomes": "latest"}
    plan = {"seeds": seeds, "steps": steps, "checkpoints": 30, "max_episode_steps": -1}
    changes = {when: problems.walled(new)}
    runs = ga.sweep(problems.walled(old), agents, changes=changes, **plan, **settings)
    runs["goals reached"] = runs["episodes"]
    claim = Claim.of(text, runs[runs["step"] == steps], "goals reached", [*agents])
    return Result(runs, "goals reached", [claim])


def prioritized_sweeping(seeds: int) -> Result:
    """Prioritized sweeping (example 8.4)"""
    agents = {
        "Prioritized sweeping": partial(ga.PrioritizedSweeping, threshold=1e-4),
        "Dyna-Q": partial(ga.DynaQ, outcomes="latest"),
    }
    updates = {"updates": lambda agent: getattr(agent, "updates", 6 * agent.steps)}
    settings = {"learning_rate": 1, "epsilon": 0.1, "planning_steps": 5, "metrics": updates}
    frames = []
    for scale in 1, 2, 3:
        world = problems.finer_dyna_maze(scale)
        runs = by_episode(world, agents, seeds, 3000, checkpoints=ladder(3000, 50), **settings)
        # Solved: the greedy path is at most a fifth longer than the shortest.
        best = ga.value_iteration(world).start_value
        solved = runs[best - runs["gap"] >= best**1.2]
        first = solved.groupby(["agent", "seed"], sort=False)["updates"].first().reset_index()
        if len(first) < len(agents) * seeds:
            raise RuntimeError(f"only {first['agent'].value_counts().to_dict()} solved the maze")
        frames.append(first.assign(step=np.count_nonzero(~world.walls)))
    text = "Prioritized sweeping needs far fewer updates (to solve the maze of 423 cells)"
    axes = {"xlabel": "cells", "yscale": "log"}
    return Result(pd.concat(frames), "updates", [Claim.of(text, first, "updates", [*agents])], axes)


def state_aggregation(seeds: int) -> Result:
    """State aggregation (figures 9.1 and 9.2)"""
    walk, groups = problems.walk(1000, reach=100), np.eye(10)[np.arange(1000) // 100]
    agents = {  # Larger steps than the book's, so that both settle in a fifth of its episodes.
        "Monte Carlo": partial(ga.MonteCarloPrediction, learning_rate=1e-4),
        "TD": partial(ga.TDPrediction, learning_rate=1e-3),
    }
    settings = {"policy": "random", "features": groups}
    rows = [
        pd.DataFrame({"agent": name, "seed": seed, "step": range(1, 1001), "value": agent.values})
        for name, seed in itertools.product(agents, range(seeds // 5))
        for agent in [agents[name](walk, seed=seed, **settings).learn(episodes=20_000)]
    ]
    truth = ga.evaluate_policy(walk, "random")
    runs = pd.concat([*rows, rows[0].assign(agent="true", value=truth)])
    runs["error"] = abs(runs["value"] - truth[runs["step"] - 1])
    text = "Under state aggregation Monte Carlo ends nearer the truth than TD (mean absolute error)"
    drawn = runs[(runs["step"] % 100).isin([0, 1])]  # The ends of each group.
    return Result(drawn, "value", [Claim.of(text, runs, "error", [*agents])], {"xlabel": "state"})


def baird(seeds: int) -> Result:
    """Baird's counterexample (figure 11.2)"""
    agents = {
        "on-policy": problems.BairdTD,
        "off-policy": partial(problems.BairdTD, off_policy=True),
    }
    size = {"largest weight": lambda agent: np.abs(agent.weights).max()}
    runs = ga.sweep(problems.STAR, agents, seeds=seeds, steps=1000, checkpoints=20, metrics=size)
    text = "Off-policy TD with shared features diverges (the largest weight at step 1,000, from 10)"
    claim = Claim.of(text, runs.query("step == 1000"), "largest weight", [*agents])
    return Result(runs, "largest weight", [claim])


EXPLORERS = {
    "Posterior sampling": ga.PosteriorSampling,
    "ε-greedy Q-learning": partial(ga.QLearning, epsilon=0.1),
}


def river_swim(seeds: int) -> Result:
    """River swim (Osband et al., 2013)"""
    runs = ga.sweep("river-swim", EXPLORERS, seeds=seeds, steps=40_000, checkpoints=40)
    total = runs.query("agent == 'Posterior sampling'").pivot(index="seed", columns="step")[
        "regret"
    ]
    halves = {"second half": total[40_000] - total[20_000], "first half": total[20_000]}
    halves = pd.concat(halves, names=["agent"]).reset_index(name="regret")
    less = "Posterior sampling has less regret than ε-greedy (in 40,000 steps)"
    claims = [
        Claim.of(less, runs.query("step == 40_000"), "regret", [*EXPLORERS]),
        Claim.of("Its regret levels off", halves, "regret", ["second half", "first half"]),
    ]
    return Result(runs, "regret", claims, {"yscale": "log"})


def deep_sea(seeds: int) -> Result:
    """Deep sea of size 20 (bsuite)"""
    sea = make_env("deep-sea", size=20)
    runs = ga.sweep(sea, EXPLORERS, seeds=seeds // 5, steps=100_000, checkpoints=25)
    text = "Posterior sampling finds the treasure, and ε-greedy does not (gap at 100,000 steps)"
    return Result(runs, "gap", [Claim.of(text, runs.query("step == 100_000"), "gap", [*EXPLORERS])])


EXPERIMENTS: dict[str, Callable[[int], Result]] = {
    experiment.__name__: experiment
    for experiment in (
        *(importance_sampling, random_walk, cliff_walking, maximization_bias, n_step_td),
        *(dyna_maze, blocking_maze, shortcut_maze, prioritized_sweeping),
        *(state_aggregation, baird, river_swim, deep_sea),
    )
}


def draw(results: dict[str, Result], path: str) -> None:
    columns = min(len(results), 3)
    rows = -(-len(results) // columns)
    figure = Figure((5.5 * columns, 3.8 * rows), layout="constrained")
    for place, (name, result) in enumerate(results.items(), 1):
        ax, title = figure.add_subplot(rows, columns, place), EXPERIMENTS[name].__doc__
        ga.plots.learning_curves(result.runs, result.drawn, ax=ax, by="agent", title=title)
        ax.set(**{"xscale": "linear", "yscale": "linear"} | (result.axes or {}))
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.known_results", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(EXPERIMENTS)}")
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--plot", metavar="FILE", help="save the figures")
    given = parser.parse_args()
    if unknown := set(given.names) - set(EXPERIMENTS):
        parser.error(f"no result is named {', '.join(unknown)}")
    if given.seeds < 10:
        parser.error("--seeds must be at least 10, or the intervals mean little")
    results = {name: EXPERIMENTS[name](given.seeds) for name in given.names or EXPERIMENTS}
    claims = [claim for result in results.values() for claim in result.claims]
    print_head("claim", "mean (95% interval)", "holds")
    for claim in claims:
        print_row(*claim.cells())
    if given.plot:
        draw(results, given.plot)
    sys.exit(not all(claim.holds for claim in claims))


if __name__ == "__main__":
    main()

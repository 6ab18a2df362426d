"""Three results of Sutton and Barto, 2nd edition: `python -m benchmarks.known_results`.

Each uses the book's settings, and no time limit. The script prints each claim with what was
measured, and fails unless the 95% intervals over seeds bear the claim out.
"""

import argparse
import itertools
import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

import gridworld_agents as ga
from gridworld_agents.experiments import Scorer
from gridworld_env.sources import make_env

Agents = dict[str, Callable[..., ga.Agent]]


class Claim(NamedTuple):
    """That the mean of `measure` rises from each agent in `summary` to the next."""

    text: str
    summary: pd.DataFrame

    @classmethod
    def of(cls, text: str, runs: pd.DataFrame, measure: str, rising: list[str]) -> "Claim":
        """From each seed's mean over the episodes in `runs`."""
        means = runs.groupby(["agent", "seed"], as_index=False)[[measure, "step"]].mean()
        return cls(text, ga.summarize(means, measure).set_index("agent").loc[rising])

    @property
    def holds(self) -> bool:
        pairs = itertools.pairwise(self.summary.itertuples())
        return all(lower.mean_high < higher.mean_low for lower, higher in pairs)

    def row(self) -> str:
        figures = "; ".join(
            f"{row.Index}: {row.mean:.3g} ({row.mean_low:.3g} to {row.mean_high:.3g})"
            for row in self.summary.itertuples()
        )
        return f"| {self.text} | {figures} | {'yes' if self.holds else 'NO'} |"


class Result(NamedTuple):
    title: str
    runs: pd.DataFrame
    drawn: str  # The column that the book plots.
    claims: list[Claim]


def by_episode(
    world: str, agents: Agents, seeds: int, episodes: int, **scores: Callable[[ga.Agent], float]
) -> pd.DataFrame:
    """Like a sweep's frame, but `step` counts episodes, as the book's figures do."""
    env, rows = make_env(world, max_episode_steps=-1), []
    for (label, make), seed in itertools.product(agents.items(), range(seeds)):
        agent = make(env, seed=seed)
        for episode in range(1, episodes + 1):
            steps, total = agent.steps, agent.total_return
            agent.learn(episodes=1)
            scored = (score(agent) for score in scores.values())
            rows.append(
                (label, seed, episode, agent.steps - steps, agent.total_return - total, *scored)
            )
    return pd.DataFrame(rows, columns=["agent", "seed", "step", "length", "return", *scores])


def cliff_walking(seeds: int) -> Result:
    """Example 6.6."""
    settings = {"learning_rate": 0.5, "epsilon": 0.1}
    agents = {
        "SARSA": partial(ga.Sarsa, **settings),
        "Q-learning": partial(ga.QLearning, **settings),
    }
    scorer = Scorer("cliff")
    runs = by_episode("cliff", agents, seeds, 500, gap=lambda agent: scorer.gap(agent.policy))
    late, last = runs[runs["step"] > 100], runs[runs["step"] == 500]
    earns = "SARSA earns more while learning (mean return, episodes 101 to 500)"
    shorter = "Q-learning finds the shorter path (the greedy policy's gap to the 13-step optimum)"
    order = ["Q-learning", "SARSA"]
    claims = [Claim.of(earns, late, "return", order), Claim.of(shorter, last, "gap", order)]
    return Result("Cliff walking", runs, "return", claims)


def random_walk(seeds: int) -> Result:
    """Example 6.2."""
    methods = {
        "TD": (ga.TDPrediction, (0.05, 0.1, 0.15)),
        "Monte Carlo": (ga.MonteCarloPrediction, (0.01, 0.02, 0.03, 0.04)),
    }
    agents = {
        f"{name}, α={size}": partial(cls, policy="random", initial_value=0.5, learning_rate=size)
        for name, (cls, sizes) in methods.items()
        for size in sizes
    }
    scorer = Scorer("random-walk")

    def error(agent: ga.Agent) -> float:
        return scorer.value_error(agent.values, agent.policy)

    runs = by_episode("random-walk", agents, seeds, 100, value_error=error)
    errors = runs.groupby("agent")["value_error"].mean()
    best = [errors.filter(like=name).idxmin() for name in methods]
    text = "TD beats Monte Carlo, each at its best α (RMS error, averaged over 100 episodes)"
    return Result("Random walk", runs, "value_error", [Claim.of(text, runs, "value_error", best)])


def dyna_maze(seeds: int) -> Result:
    """Example 8.1."""
    agents = {
        f"{n} planning steps": partial(ga.DynaQ, planning_steps=n, learning_rate=0.1, epsilon=0.1)
        for n in (50, 5, 0)
    }
    runs = by_episode("dyna-maze", agents, seeds, 50)
    runs = runs[runs["step"] > 1]  # The first episode is a random walk for all.
    text = "More planning learns the maze sooner (steps in each of episodes 2 to 50)"
    return Result("Dyna maze", runs, "length", [Claim.of(text, runs, "length", list(agents))])


def draw(results: list[Result], path: str) -> None:
    figure = Figure((6 * len(results), 4.4), layout="constrained")
    for result, ax in zip(results, figure.subplots(1, len(results)), strict=True):
        ga.plots.learning_curves(result.runs, result.drawn, ax=ax, by="agent", title=result.title)
        ax.set_xlabel("episodes")
    figure.axes[0].set_ylim(-100, 0)  # As in the book: the first episodes would crush the rest.
    ga.plots.save(figure, path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.known_results", description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--plot", metavar="FILE", help="save the three figures")
    arguments = parser.parse_args()
    results = [result(arguments.seeds) for result in (cliff_walking, random_walk, dyna_maze)]
    claims = [claim for result in results for claim in result.claims]
    print("| claim | mean (95% interval) | holds |\n|---|---|---|")
    print("\n".join(claim.row() for claim in claims))
    if arguments.plot:
        draw(results, arguments.plot)
    sys.exit(not all(claim.holds for claim in claims))

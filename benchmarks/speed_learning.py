"""Q-learning on `GridWorld-4x3-v0` with default settings, against bettermdptools with its own.

Each side is timed around its training call alone, and the best of three runs counts.
"""

from collections.abc import Iterator

import gridworld_agents as ga

from . import peer_bettermdptools
from .harness import Comparison, best_seconds

WORLD = "GridWorld-4x3-v0"


def measure() -> Iterator[Comparison]:
    runs = peer_bettermdptools.ask(WORLD, "q_learning", steps=100_000, seeds=3, gamma=1)
    peer_step = min(run["seconds"] / run["steps"] for run in runs)
    for engine, steps, target in (("gymnasium", 100_000, 2), ("auto", 1_000_000, 300)):

        def train(engine: str = engine, steps: int = steps) -> None:
            ga.QLearning(WORLD, seed=0, engine=engine).learn(steps)

        work = f'Q-learning, `engine="{engine}"`, {steps:,} steps'
        yield Comparison(
            work, "bettermdptools", best_seconds(train), peer_step * steps, steps, target
        )

"""Q-learning on `GridWorld-4x3-v0` with default settings, against bettermdptools and the release.

Each side is timed around making its agent and training it, and the best of three runs counts.
Compiling is left out. The "outside" environment is the same one in a wrapper that is not ours, so
that it can only be stepped.
"""

from collections.abc import Iterator

import gymnasium as gym

import gridworld_agents as ga
from gridworld_env import coordinates, make_env

from .harness import Comparison, best_seconds, now_and_released

WORLD, STEPS = "GridWorld-4x3-v0", 100_000


class Outside(gym.Wrapper):
    pass


def seconds(steps: int, engine: str = "auto", name: str = "QLearning", wrapper: str = "") -> float:
    env = make_env(WORLD)
    env = {"": lambda env: env, "outside": Outside, "coordinates": coordinates}[wrapper](env)

    def train(steps: int = steps) -> None:
        getattr(ga, name)(env, seed=0, engine=engine).learn(steps)

    train(0)
    return best_seconds(train)


def measure() -> Iterator[Comparison]:
    for work, name, wrapper, target in (
        ("Q-learning through an outside `reset` and `step`", "QLearning", "outside", 1.8),
        ("`NeuralQLearning` under `coordinates`", "NeuralQLearning", "coordinates", 10),
    ):
        both = now_and_released(seconds, STEPS, "auto", name, wrapper)
        yield Comparison(f"{work}, {STEPS:,} steps", "the release", *both, STEPS, target)

    from . import peer_bettermdptools  # The release cannot import it.

    runs = peer_bettermdptools.ask(WORLD, "q_learning", steps=STEPS, seeds=3, gamma=1)
    peer_step = min(run["seconds"] / run["steps"] for run in runs)
    for engine, steps, target in (("gymnasium", STEPS, 2), ("auto", 10 * STEPS, 300)):
        work = f'Q-learning, `engine="{engine}"`, {steps:,} steps'
        ours = seconds(steps, engine)
        yield Comparison(work, "bettermdptools", ours, peer_step * steps, steps, target)

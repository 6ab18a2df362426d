"""`step` through `gym.make`, beside Gymnasium's FrozenLake-v1.

Each environment, with the wrappers that `gym.make` gives it, takes the same random actions, drawn
beforehand, and is reset whenever an episode ends. Ours runs the 4x3 world, FrozenLake's own map
and rules, and a maze too large for the table to be copied into lists.
"""

from collections.abc import Iterator
from functools import partial

import gymnasium as gym
import numpy as np

from gridworld_env import World, maze

from .harness import Comparison, best_seconds

STEPS = 100_000
LAKE = World.from_text("SFFF\nFHFH\nFFFH\nHFFG", step_reward=0, slip=2 / 3, reward_timing="entry")


def play(env: gym.Env, actions: list[int]) -> None:
    env.reset(seed=0)
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()


def measure() -> Iterator[Comparison]:
    actions = np.random.default_rng(0).integers(4, size=STEPS).tolist()
    peer = best_seconds(partial(play, gym.make("FrozenLake-v1"), actions), repeats=5)
    for name, env in {
        "4x3": gym.make("GridWorld-4x3-v0"),
        "FrozenLake's map": gym.make("GridWorld-v0", world=LAKE, max_episode_steps=100),
        "300x300 maze": gym.make("GridWorld-v0", world=maze(300, 300)),
    }.items():
        ours = best_seconds(partial(play, env, actions), repeats=5)
        yield Comparison(f"`step`, {name}", "FrozenLake-v1", ours, peer, STEPS, must_reach=4)

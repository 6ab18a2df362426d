"""`step` of `gym.make_vec`, beside gymnax's FrozenLake, called from Python once for each step.

Both take random actions, drawn beforehand, and reset finished episodes themselves. gymnax's step
is vmapped and jitted together with its key splitting, drops its info, gets actions that are already
JAX arrays, and is waited for only at the end. Ours runs the 4x3 world, and FrozenLake's own map and
rules. Our default autoreset spends a step on each reset, where gymnax's does not, so only real
transitions are counted for us. Needs `pip install gymnax`.
"""

from collections.abc import Iterator
from functools import partial

import gymnasium as gym
import gymnax
import jax
import numpy as np

from .harness import Comparison, best_seconds
from .speed_environment import LAKE

CALLS = 2_000


def play(envs: gym.vector.VectorEnv, batches: list[np.ndarray]) -> None:
    for actions in batches:
        envs.step(actions)


def our_seconds(envs: gym.vector.VectorEnv, batches: list[np.ndarray]) -> float:
    """The time for as many real transitions as there are actions."""
    envs.reset(seed=0)
    resetting = np.mean([np.logical_or(*envs.step(actions)[2:4]) for actions in batches])
    return best_seconds(partial(play, envs, batches), repeats=5) / (1 - resetting)


def gymnax_seconds(batches: list[np.ndarray]) -> float:
    env, params = gymnax.make("FrozenLake-misc")
    copies = len(batches[0])
    on_device = [jax.numpy.asarray(actions) for actions in batches]
    _, first = jax.vmap(env.reset, (0, None))(jax.random.split(jax.random.key(0), copies), params)

    @jax.jit
    def step(key, state, actions):
        keys = jax.random.split(key, copies + 1)
        observed, state, *results, _ = jax.vmap(env.step, (0, 0, 0, None))(
            keys[1:], state, actions, params
        )
        return keys[0], state, (observed, *results)

    def run() -> None:
        key, state = jax.random.PRNGKey(1), first
        for actions in on_device:
            key, state, results = step(key, state, actions)
        jax.block_until_ready(results)

    return best_seconds(run, repeats=5)


def measure() -> Iterator[Comparison]:
    for copies in (16, 1024):
        batches = list(np.random.default_rng(0).integers(4, size=(CALLS, copies)))
        peer = gymnax_seconds(batches)
        for name, envs in {
            "4x3": gym.make_vec("GridWorld-4x3-v0", copies),
            "FrozenLake's map": gym.make_vec(
                "GridWorld-v0", copies, world=LAKE, max_episode_steps=100
            ),
        }.items():
            work = f"`make_vec` `step`, {copies:,} copies of {name}"
            ours = our_seconds(envs, batches)
            yield Comparison(work, "gymnax FrozenLake", ours, peer, CALLS * copies, must_reach=10)

"""Observations as `Box` vectors, for function approximation."""

from collections.abc import Callable
from functools import partial
from typing import Any, overload

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv
from numpy.typing import ArrayLike, NDArray

from ..worlds.world import World

Features = NDArray[np.float32]
Env = gym.Env[Any, Any]


@overload
def one_hot(env: Env) -> Env: ...
@overload
def one_hot(env: VectorEnv) -> VectorEnv: ...
def one_hot(env: Env | VectorEnv) -> Env | VectorEnv:
    """Observe a float32 vector that is 1 at the state's index and 0 elsewhere."""
    states = _states(env)
    return _transformed(env, partial(_one_hot, states), high=np.ones(len(states)))


@overload
def coordinates(env: Env, *, scaled: bool = True) -> Env: ...
@overload
def coordinates(env: VectorEnv, *, scaled: bool = True) -> VectorEnv: ...
def coordinates(env: Env | VectorEnv, *, scaled: bool = True) -> Env | VectorEnv:
    """Observe the cell (x, y) in float32: scaled to run from 0 to 1, or else as it is named."""
    world = getattr(env.unwrapped, "world", None)
    if not isinstance(world, World) or len(_states(env)) != world.walls.size:
        raise TypeError(f"coordinates needs a gridworld that observes its cells, not {env}")
    row, column = np.divmod(np.arange(world.walls.size), world.width)
    cells = np.stack([column + 1, world.height - row], axis=1)
    size = np.array([world.width, world.height])
    table = (cells - 1) / np.maximum(size - 1, 1) if scaled else cells
    encode = partial(np.take, table.astype(np.float32), axis=0)
    return _transformed(env, encode, high=np.ones(2) if scaled else size)


def _states(env: Env | VectorEnv) -> NDArray[np.int64]:
    space = env.single_observation_space if isinstance(env, VectorEnv) else env.observation_space
    if not isinstance(space, gym.spaces.Discrete):
        raise TypeError(f"features are made from Discrete observations, not from {space}")
    return np.arange(space.start, space.start + space.n)


def _one_hot(states: NDArray[np.int64], observed: ArrayLike) -> Features:
    # Gymnasium's FlattenObservation gives integers, and encodes a batch one copy at a time.
    return np.asarray(np.equal.outer(observed, states), dtype=np.float32)


def _transformed(
    env: Env | VectorEnv, encode: Callable[[Any], Any], high: NDArray[Any]
) -> Env | VectorEnv:
    space = gym.spaces.Box(0, high.astype(np.float32))
    if isinstance(env, VectorEnv):
        return gym.wrappers.vector.TransformObservation(env, encode, single_observation_space=space)
    return gym.wrappers.TransformObservation(env, encode, space)

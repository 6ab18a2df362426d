"""Observations as `Box` vectors, for function approximation."""

from typing import Any, overload

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from ..mdp.process import MDP

Features = NDArray[np.float32]
Env = gym.Env[Any, Any]


@overload
def one_hot(env: Env) -> Env: ...
@overload
def one_hot(env: VectorEnv) -> VectorEnv: ...
def one_hot(env: Env | VectorEnv) -> Env | VectorEnv:
    """Observe a float32 vector that is 1 at the state's index and 0 elsewhere."""
    return VectorFeatures(env, _Indicator(env)) if isinstance(env, VectorEnv) else OneHot(env)


@overload
def coordinates(env: Env, *, scaled: bool = True) -> Env: ...
@overload
def coordinates(env: VectorEnv, *, scaled: bool = True) -> VectorEnv: ...
def coordinates(env: Env | VectorEnv, *, scaled: bool = True) -> Env | VectorEnv:
    """Observe the state's name, such as the cell (x, y), in float32: from 0 to 1, or as it is."""
    if isinstance(env, VectorEnv):
        return VectorFeatures(env, _Position(env, scaled))
    return Coordinates(env, scaled)


class _Indicator:
    def __init__(self, env: Env | VectorEnv) -> None:
        self.states = _states(env)
        self.space = gym.spaces.Box(0, 1, self.states.shape, np.float32)

    def __call__(self, observed: ArrayLike) -> Features:
        # Gymnasium's FlattenObservation gives integers, and encodes a batch one copy at a time.
        return np.asarray(np.equal.outer(observed, self.states), dtype=np.float32)


class _Position:
    def __init__(self, env: Env | VectorEnv, scaled: bool) -> None:
        base: Any = env.unwrapped
        if hasattr(base, "get_attr"):  # Gymnasium's own vector environments hold their copies.
            mdp = base.get_attr("mdp")[0] if base.call("has_wrapper_attr", "mdp")[0] else None
        else:
            mdp = getattr(base, "mdp", None)
        if not isinstance(mdp, MDP) or len(_states(env)) != mdp.n_states:
            raise TypeError(f"coordinates needs a gridworld that observes its cells, not {env}")
        self.table: Features = mdp.coordinates(scaled=scaled).astype(np.float32)
        high = np.ones_like(self.table[0]) if scaled else self.table.max(axis=0)
        self.space = gym.spaces.Box(self.table.min(axis=0, initial=0), high)

    def __call__(self, observed: Any) -> Features:
        return self.table.take(observed, axis=0)  # type: ignore[no-any-return]


class _Features(gym.ObservationWrapper[Features, Any, Any], RecordConstructorArgs):
    def __init__(self, env: Env, encode: _Indicator | _Position, **arguments: Any) -> None:
        RecordConstructorArgs.__init__(self, **arguments)
        gym.ObservationWrapper.__init__(self, env)
        self._encode, self.observation_space = encode, encode.space

    def observation(self, observation: Any) -> Features:
        return self._encode(observation)


class OneHot(_Features):
    """What `one_hot` puts around a single environment."""

    def __init__(self, env: Env) -> None:
        super().__init__(env, _Indicator(env))


class Coordinates(_Features):
    """What `coordinates` puts around a single environment."""

    def __init__(self, env: Env, scaled: bool = True) -> None:
        super().__init__(env, _Position(env, scaled), scaled=bool(scaled))


class VectorFeatures(VectorWrapper):
    """Unlike Gymnasium's `VectorObservationWrapper`, this also encodes each `final_obs`."""

    def __init__(self, env: VectorEnv, encode: _Indicator | _Position) -> None:
        super().__init__(env)
        self._encode = encode
        self.single_observation_space = encode.space
        self.observation_space = batch_space(encode.space, env.num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Features, dict[str, Any]]:
        observed, info = self.env.reset(seed=seed, options=options)
        return self._encode(observed), info

    def step(self, actions: Any) -> tuple[Features, Any, Any, Any, dict[str, Any]]:
        observed, rewards, terminated, truncated, info = self.env.step(actions)
        if "final_obs" in info:
            final = info["final_obs"].copy()
            for i in np.flatnonzero(info["_final_obs"]):
                final[i] = self._encode(final[i])
            info = {**info, "final_obs": final}
        return self._encode(observed), rewards, terminated, truncated, info


def _states(env: Env | VectorEnv) -> NDArray[np.int64]:
    space = env.single_observation_space if isinstance(env, VectorEnv) else env.observation_space
    if not isinstance(space, gym.spaces.Discrete):
        raise TypeError(f"features are made from Discrete observations, not from {space}")
    return np.arange(space.start, space.start + space.n)

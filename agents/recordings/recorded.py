"""A wrapper that writes down what any code does in an environment, and changes nothing."""

import copy
import functools
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from gymnasium.vector.utils import iterate
from numpy.typing import NDArray

from gridworld_env.envs.features import VectorFeatures
from gridworld_env.inspection import Env, encoding
from gridworld_env.sources import make_env

from ..names import Names
from ..parts.arrays import Floats, Integers
from ..scoring import Scorer
from ..training.spaces import Numbering, is_finite
from .steps import COLUMNS, log_frame
from .watching import is_loggable

FIELDS = (*COLUMNS, "truncated")
KINDS = {"episode": np.int64, "reward": float, "terminated": bool, "truncated": bool}
WATCHING = gym.wrappers.vector.RecordEpisodeStatistics, gym.wrappers.vector.HumanRendering


class Recorded:
    """`Recorded(env)` is `env`, single or vector, with a record of every step taken in it."""

    env: Any
    action_masks_seen: dict[int, Any]  # The latest `info["action_mask"]` for each observation.
    single: Env  # The environment, or one like each of a vector's.

    def __new__(cls, env: Any = None) -> Any:
        if cls is not Recorded:
            return super().__new__(cls)
        if not isinstance(env, gym.Env | VectorEnv):
            raise TypeError(f"Recorded wraps an environment, such as make_env gives, not {env!r}")
        return super().__new__(RecordedVector if isinstance(env, VectorEnv) else RecordedSingle)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "env" or hasattr(type(self), name):
            raise AttributeError(name)
        return getattr(self.env, name)  # So that `env.P` goes on working.

    @property
    def log(self) -> pd.DataFrame:
        """A row for each step so far, in the order in which they were taken."""
        columns, names = self._columns(), self.names
        columns["episode"] = 1 + pd.factorize(columns["episode"])[0]
        if not (is_loggable(names) and is_finite(self.single.action_space)):
            return pd.DataFrame({name: list(column) for name, column in columns.items()})
        columns["action"] = _encoded(self.single.action_space, columns["action"])
        for name in ("state", "next_state"):
            seen, space = columns[name], self.single.observation_space
            columns[name] = (
                self._states(name, seen) if names.shows_states else _encoded(space, seen)
            )
        return log_frame(columns, names)

    @property
    def steps(self) -> int:
        return len(self._columns()["reward"])

    @property
    def returns(self) -> Floats:
        """The sum of the rewards in each finished episode, in the order in which they ended."""
        columns = self._columns()
        totals = np.bincount(columns["episode"], columns["reward"])
        return np.asarray(totals[columns["episode"][columns["terminated"] | columns["truncated"]]])

    @property
    def regret(self) -> float:
        """The exact regret so far: u(s) - q(s, a), summed over the steps."""
        available, columns = self._scorer.mdp.available, self._columns()
        states = self._states("state", columns["state"])
        actions = _encoded(self.single.action_space, columns["action"])
        played = np.where(available[states, actions], actions, available.argmax(axis=1)[states])
        counts = np.bincount(states * available.shape[1] + played, minlength=available.size)
        return float(self._scorer.regret(counts.reshape(available.shape)))

    @functools.cached_property
    def names(self) -> Names:
        return Names(self.single, Numbering)

    @functools.cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.single)

    def _states(self, column: str, observations: Any) -> Integers:
        """The states behind the observations in a column."""
        if shown := self.names.encoding:
            return np.array(list(map(shown.state, observations)), np.int64)
        return _encoded(self.single.observation_space, observations)

    def _columns(self) -> dict[str, Any]:
        columns = dict(zip(FIELDS, self._fields(), strict=True))
        return columns | {name: np.array(columns[name], kind) for name, kind in KINDS.items()}

    def _fields(self) -> list[Any]:
        raise NotImplementedError


class RecordedSingle(Recorded, gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    keeps_dynamics = True

    def __init__(self, env: Env) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        self.single = env
        self._rows: list[Any] = []  # Flat, which spares the garbage collector a tuple a step.
        self._episode, self._seen, self.action_masks_seen = 0, None, {}
        self._hides_states = bool(encoding(env)) and hasattr(env.unwrapped, "s")
        self._hidden: list[int] = []  # The state before and after each step.

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        result = self.env.reset(seed=seed, options=options)
        self._episode, self._seen = self._episode + 1, _kept(result[0])
        self._note_mask(result[1])
        return result

    def step(self, action: Any) -> Any:
        before = self._hides_states and self.env.unwrapped.s
        seen, reward, terminated, truncated, info = result = self.env.step(action)
        if self._hides_states:
            self._hidden += before, self.env.unwrapped.s
        if type(seen) is not int:
            seen = _kept(seen)
        if type(action) is not int:
            action = _kept(action)
        self._rows += self._episode, self._seen, action, reward, seen, terminated, truncated
        self._seen = seen
        if "action_mask" in info:
            self._note_mask(info)
        if terminated or truncated:
            self._episode += 1
        return result

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        # Gymnasium would set it here, since `__getattr__` makes it seem to be this wrapper's.
        return bool(self.env.set_wrapper_attr(name, value, force=force))

    def _states(self, column: str, observations: Any) -> Integers:
        if self._hides_states:
            return np.array(self._hidden[column == "next_state" :: 2], np.int64)
        return super()._states(column, observations)

    def _note_mask(self, info: dict[str, Any]) -> None:
        if "action_mask" in info and isinstance(self._seen, int | np.integer):
            self.action_masks_seen[self._seen] = info["action_mask"].copy()

    def _fields(self) -> list[Any]:
        return [self._rows[place :: len(FIELDS)] for place in range(len(FIELDS))]


class RecordedVector(Recorded, VectorWrapper):
    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        VectorWrapper.__init__(self, env)
        # In Gymnasium 1.2.2, all vectors of one class share their metadata.
        mode = env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
        self._mode = AutoresetMode(getattr(env.unwrapped, "autoreset_mode", mode))
        self._batches: list[list[NDArray[Any]]] = []  # The `FIELDS`, for each call of `step`.
        self._episodes = np.arange(env.num_envs)  # No two copies come to the same number.
        self._is_live = np.ones(env.num_envs, bool)  # The next call only resets the others.
        self.action_masks_seen = {}

    @functools.cached_property
    def single(self) -> Env:  # type: ignore[override]
        base: Any = self.unwrapped
        single = None
        if hasattr(base, "env_fns"):  # Gymnasium's own vectors.
            single = base.envs[0] if hasattr(base, "envs") else base.env_fns[0]()
        elif hasattr(base, "mdp"):
            single = make_env(getattr(base, "world", base.mdp))
        wrapper = self.env
        while single and isinstance(wrapper, VectorWrapper):
            if isinstance(wrapper, VectorFeatures):
                space = wrapper.single_observation_space
                single = gym.wrappers.TransformObservation(single, wrapper._encode, space)
            elif not isinstance(wrapper, (*WATCHING, gym.wrappers.vector.DictInfoToList)):
                single = None
            wrapper = wrapper.env
        return single or WrappedOrUnknownVector(self)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        mask = np.array((options or {}).get("reset_mask", True))  # Gymnasium removes it.
        result = self.env.reset(seed=seed, options=options)
        self._episodes, self._is_live = self._episodes + self.num_envs * mask, self._is_live | mask
        self._seen = _unbatched(self.observation_space, result[0])
        return result

    def step(self, actions: Any) -> Any:
        observed, rewards, terminated, truncated, info = result = self.env.step(actions)
        seen, ended = _unbatched(self.observation_space, observed), terminated | truncated
        reached = seen.copy()
        if self._mode is AutoresetMode.SAME_STEP:
            for i in np.flatnonzero(ended):
                final = info[i]["final_obs"] if isinstance(info, list) else info["final_obs"][i]
                reached[i] = _kept(final)
        sent = _unbatched(self.action_space, actions)
        batch = self._episodes, self._seen, sent, rewards, reached, terminated, truncated
        self._batches.append([column[self._is_live] for column in batch])
        self._episodes, self._seen = self._episodes + self.num_envs * ended, seen
        if self._mode is AutoresetMode.NEXT_STEP:
            self._is_live = ~ended
        return result

    @property
    def calls(self) -> Integers:
        """For each row of the log, which call of `step` made it, from 0."""
        return np.arange(len(self._batches)).repeat([len(batch[0]) for batch in self._batches])

    def _fields(self) -> list[Any]:
        return list(map(np.concatenate, zip(*self._batches, strict=True))) or [[]] * len(FIELDS)


class WrappedOrUnknownVector(gym.Env[Any, Any]):
    """Stands for a copy in a vector of which only the spaces are certain."""

    def __init__(self, vector: VectorWrapper) -> None:
        self.observation_space = vector.single_observation_space
        self.action_space = vector.single_action_space


def _kept(value: Any) -> Any:
    """`value`, safe from an environment that writes the next one into the same memory."""
    if isinstance(value, np.ndarray):
        return value.copy()
    return value if isinstance(value, int | np.generic) else copy.deepcopy(value)


def _unbatched(space: gym.Space[Any], batch: Any) -> NDArray[Any]:
    """A copy of a vector's batch, with an entry for each environment."""
    if isinstance(space, gym.spaces.Tuple | gym.spaces.Dict):
        return np.fromiter(iterate(space, _kept(batch)), object)
    return np.array(batch)


def _encoded(space: gym.Space[Any], elements: Any) -> Integers:
    numbering = Numbering(space, "value")
    if isinstance(space, gym.spaces.Tuple | gym.spaces.Dict) or not len(elements):
        return np.array(list(map(numbering.encode, elements)), np.int64)
    return np.asarray(
        numbering.encode(np.array(elements, np.int64).reshape(-1, *space.shape or ()))
    )

"""A wrapper that writes down what any code does in an environment, and changes nothing."""

import copy
import functools
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from gymnasium.vector.utils import iterate

from gridworld_env.envs.features import VectorFeatures
from gridworld_env.inspection import encoding
from gridworld_env.sources import make_env

from ..planning.arrays import Floats, Integers
from ..scoring import Scorer
from ..training.spaces import Numbering
from .names import Names
from .writing import log_frame

FIELDS = ("episode", "state", "action", "reward", "next_state", "terminated", "truncated")
WATCHING = gym.wrappers.vector.RecordEpisodeStatistics, gym.wrappers.vector.HumanRendering


class Recorded:
    """`Recorded(env)` is `env`, single or vector, with a record of every step taken in it."""

    env: Any
    action_masks_seen: dict[int, Any]  # The latest `info["action_mask"]` for each observation.
    single: gym.Env[Any, Any]  # The environment, or one like each of a vector's.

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
        columns = self._columns()
        columns["episode"] = 1 + pd.factorize(columns["episode"])[0]
        if not self._is_discrete:
            return pd.DataFrame({name: list(column) for name, column in columns.items()})
        return log_frame(columns | self._indices(columns), self.names)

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
        scorer, columns = self._scorer, self._columns()
        states, available = self._underlying(columns, "state"), scorer.mdp.available
        actions = _encoded(self.single.action_space, columns["action"])
        played = np.where(available[states, actions], actions, available.argmax(axis=1)[states])
        counts = np.bincount(states * available.shape[1] + played, minlength=available.size)
        return float(scorer.regret(counts.reshape(available.shape)))

    @functools.cached_property
    def names(self) -> Names:
        return Names(self.single)

    @functools.cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.single)

    @property
    def _is_discrete(self) -> bool:
        try:
            self.names.require_indices()
        except (ValueError, TypeError):
            return False
        return True

    def _indices(self, columns: dict[str, Any]) -> dict[str, Integers]:
        shown = encoding(self.single)
        return {"action": _encoded(self.single.action_space, columns["action"])} | {
            name: self._underlying(columns, name)
            if shown and shown.ours
            else _encoded(self.names.space, columns[name])
            for name in ("state", "next_state")
        }

    def _underlying(self, columns: dict[str, Any], name: str) -> Integers:
        """The states behind the observations in a column."""
        if shown := encoding(self.single):
            return np.array([shown.state(seen) for seen in columns[name]], np.int64)
        return _encoded(self.single.observation_space, columns[name])

    def _columns(self) -> dict[str, Any]:
        raise NotImplementedError


class RecordedSingle(Recorded, gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    keeps_dynamics = True

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        self.single = env
        self._rows: list[Any] = []  # Flat, which spares the garbage collector a tuple a step.
        self._episode, self._seen, self.action_masks_seen = 0, None, {}
        # Under an encoding, the state before and after each step.
        self._hidden: list[int] | None = (
            [] if encoding(env) and hasattr(env.unwrapped, "s") else None
        )

    def reset(self, **keywords: Any) -> Any:
        result = self.env.reset(**keywords)
        self._episode, self._seen = self._episode + 1, _kept(result[0])
        self._note_mask(result[1])
        return result

    def step(self, action: Any) -> Any:
        if self._hidden is None:
            seen, reward, terminated, truncated, info = result = self.env.step(action)
        else:
            base: Any = self.unwrapped
            before = base.s
            seen, reward, terminated, truncated, info = result = self.env.step(action)
            self._hidden += before, base.s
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

    def _underlying(self, columns: dict[str, Any], name: str) -> Integers:
        if self._hidden is None:
            return super()._underlying(columns, name)
        return np.array(self._hidden[name == "next_state" :: 2], np.int64)

    def _note_mask(self, info: dict[str, Any]) -> None:
        if "action_mask" in info and isinstance(self._seen, int | np.integer):
            self.action_masks_seen[self._seen] = info["action_mask"].copy()

    def _columns(self) -> dict[str, Any]:
        return _typed({name: self._rows[i :: len(FIELDS)] for i, name in enumerate(FIELDS)})


class RecordedVector(Recorded, VectorWrapper):
    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        VectorWrapper.__init__(self, env)
        self._mode = AutoresetMode(env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        self._batches: list[tuple[Any, ...]] = []
        self._resets: dict[int, Any] = {}  # Which were reset, by the number of batches before.
        self._seen: Any = None
        self.action_masks_seen = {}

    @functools.cached_property
    def single(self) -> gym.Env[Any, Any]:  # type: ignore[override]
        base: Any = self.unwrapped
        if hasattr(base, "env_fns"):  # Gymnasium's own vectors.
            single = base.envs[0] if hasattr(base, "envs") else base.env_fns[0]()
        elif hasattr(base, "mdp"):
            single = make_env(getattr(base, "world", base.mdp))
        else:
            single = None
        wrapper = self.env
        while single and isinstance(wrapper, VectorWrapper):
            if isinstance(wrapper, VectorFeatures):
                space = wrapper.single_observation_space
                single = gym.wrappers.TransformObservation(single, wrapper._encode, space)
            elif not isinstance(wrapper, WATCHING):
                single = None
            wrapper = wrapper.env
        return single or WrappedOrUnknownVector(
            self.single_observation_space, self.single_action_space
        )

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        mask = np.array((options or {}).get("reset_mask", True))  # Gymnasium removes it.
        result = self.env.reset(seed=seed, options=options)
        now = len(self._batches)
        self._resets[now], self._seen = mask | self._resets.get(now, False), _kept(result[0])
        return result

    def step(self, actions: Any) -> Any:
        seen, rewards, terminated, truncated, info = result = self.env.step(actions)
        seen, finals = _kept(seen), copy.deepcopy(info.get("final_obs"))
        flags = terminated.copy(), truncated.copy()
        self._batches.append((self._seen, _kept(actions), rewards.copy(), seen, *flags, finals))
        self._seen = seen
        return result

    @property
    def calls(self) -> Integers:
        """For each row of the log, which call of `step` made it, from 0."""
        return np.nonzero(self._episodes() >= 0)[0]

    def _episodes(self) -> Integers:
        """A number for the episode of each call and copy; -1 where the call only reset the copy."""
        ended = np.array([batch[4] | batch[5] for batch in self._batches], bool)
        ended = ended.reshape(-1, self.num_envs)
        was_reset, follows_an_end = np.zeros((2, *ended.shape), bool)
        follows_an_end[1:] = ended[:-1]
        for batch in self._resets.keys() - {len(ended)}:
            was_reset[batch] = self._resets[batch]
        numbers = (was_reset | follows_an_end).cumsum(axis=0) * self.num_envs
        only_resets = follows_an_end & ~was_reset & (self._mode is AutoresetMode.NEXT_STEP)
        return np.where(only_resets, -1, numbers + np.arange(self.num_envs))

    def _columns(self) -> dict[str, Any]:
        if not self._batches:
            return _typed({name: [] for name in FIELDS})
        states, actions, rewards, seen, terminated, truncated, finals = zip(
            *self._batches, strict=True
        )
        episodes, next_states = self._episodes().ravel(), _unbatched(self.observation_space, seen)
        if self._mode is AutoresetMode.SAME_STEP:
            for batch, copy_ in np.argwhere(np.array(terminated) | np.array(truncated)):
                next_states[batch * self.num_envs + copy_] = finals[batch][copy_]
        columns = (
            episodes,
            _unbatched(self.observation_space, states),
            _unbatched(self.action_space, actions),
            *(np.concatenate(rewards), next_states),
            *(np.concatenate(terminated), np.concatenate(truncated)),
        )
        return _typed({n: c[episodes >= 0] for n, c in zip(FIELDS, columns, strict=True)})


class WrappedOrUnknownVector(gym.Env[Any, Any]):
    """Stands for a copy in a vector of which only the spaces are certain."""

    def __init__(self, observations: gym.Space[Any], actions: gym.Space[Any]) -> None:
        self.observation_space, self.action_space = observations, actions


def _kept(value: Any) -> Any:
    """`value`, safe from an environment that writes the next one into the same memory."""
    if isinstance(value, np.ndarray):
        return value.copy()
    return value if isinstance(value, int | np.generic) else copy.deepcopy(value)


def _typed(columns: dict[str, Any]) -> dict[str, Any]:
    kinds = {"episode": np.int64, "reward": float, "terminated": bool, "truncated": bool}
    return columns | {name: np.array(columns[name], kind) for name, kind in kinds.items()}


def _unbatched(space: gym.Space[Any], batches: Any) -> Any:
    """The elements of all the batches in one array."""
    if not isinstance(space, gym.spaces.Tuple | gym.spaces.Dict):
        return np.concatenate(batches)
    return np.fromiter((one for batch in batches for one in iterate(space, batch)), object)


def _encoded(space: gym.Space[Any], elements: Any) -> Integers:
    numbering = Numbering(space, "value")
    if isinstance(space, gym.spaces.Tuple | gym.spaces.Dict):
        return np.array(list(map(numbering.encode, elements)), np.int64)
    return np.asarray(
        numbering.encode(np.array(elements, np.int64).reshape(-1, *space.shape or ()))
    )

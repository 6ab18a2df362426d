"""Wrappers that only re-encode the state: what each state looks like through them."""

import copy
import inspect
import pickle
import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np

PROBED_STATES = 128
PROBES = 512


class Encoding:
    """The observation of each state, numbered from 0, under some `ObservationWrapper`s.

    Attributes:
        kind: "one_hot" or "coordinates" for one of our wrappers alone, and otherwise "custom".
        space: the observation space that results.
    """

    def __init__(self, wrappers: Sequence[Any], kind: str) -> None:
        """`wrappers` are listed innermost first."""
        self.kind, self.space = kind, wrappers[-1].observation_space
        self._originals, self._base = wrappers, wrappers[0].unwrapped
        states = self._base.observation_space
        self.n_states, self._first = int(states.n), int(states.start)

    @property
    def ours(self) -> bool:
        return self.kind != "custom"

    def observation(self, state: int) -> Any:
        """What is observed in `state`."""
        observed = self._first + int(state)
        with _setting([self._base], "s", observed):  # Some wrappers read the state from there.
            for wrapper in self._wrappers:
                observed = wrapper.observation(observed)
        return copy.deepcopy(observed)  # A wrapper may fill one array again and again.

    def observations(self, states: Iterable[int]) -> Any:
        """What is observed in each of `states`: an array with a row for each, or else a list."""
        if self.ours:
            return self._wrappers[0].observation(self._first + np.fromiter(states, np.int64))
        each = [self.observation(state) for state in states]
        return each if self.space.shape is None else np.array(each)

    def state(self, observation: Any) -> int:
        """The one state in which `observation` is made."""
        if self.kind == "one_hot":
            guess = int(np.argmax(observation)) % self.n_states
            states = [guess] if np.array_equal(self.observation(guess), observation) else []
        else:
            states = self._states_by_look.get(self._look(observation), [])
        if len(states) != 1:
            raise ValueError(f"{len(states) or 'no'} states are observed as {observation!r}")
        return states[0]

    def is_pure(self) -> bool:
        """Whether observations depend on the state alone, as far as trying them can show.

        The wrappers are asked again and again, in different orders and at different
        times in an episode. They must answer alike, draw no random number and count nothing.
        """
        base, rng = self._base, np.random.default_rng(0)
        states = rng.choice(self.n_states, min(self.n_states, PROBED_STATES), replace=False)
        looks: dict[int, int | None] = {}
        try:
            wrappers = self._wrappers
        except Exception:  # A wrapper may hold what cannot be copied, such as an open file.
            return False
        clocks = [layer for layer in layers(wrappers[0]) if hasattr(layer, "_elapsed_steps")]
        with _setting([base], "_np_random", np.random.default_rng(0)), _global_generators_kept():
            before = self._memory()
            for time in range(PROBES // len(states)):
                with _setting(clocks, "_elapsed_steps", time):
                    for state in rng.permutation(states).tolist():
                        look = self._try(state)
                        if looks.setdefault(state, look) != look:
                            return False
            if self._memory() != before:
                return False
        # One look for all states means that the wrapper finds the state by another way.
        return len(set(looks.values()) - {None}) >= min(2, len(states))

    @cached_property
    def _states_by_look(self) -> dict[int | None, list[int]]:
        states: dict[int | None, list[int]] = {}
        for state in range(self.n_states):
            states.setdefault(self._try(state), []).append(state)
        return states

    def _look(self, observation: Any) -> int:
        """A hash, since keeping wide observations would take memory of states squared."""
        if self.space.shape is None:
            observation = gym.spaces.flatten(self.space, observation)
        values = np.asarray(observation, self.space.dtype) + 0  # Adding 0 clears -0.0.
        return hash(values.tobytes())

    def _try(self, state: int) -> int | None:
        try:
            return self._look(self.observation(state))
        except Exception:  # A user's function need not cover states that never occur, as walls.
            return None

    @cached_property
    def _wrappers(self) -> Sequence[Any]:
        """Copies of a user's wrappers, so that asking them disturbs no episode."""
        if self.ours:
            return self._originals
        others = [w for w in layers(self._originals[-1]) if w not in self._originals]
        return copy.deepcopy(self._originals, {id(env): env for env in [self._base, *others]})

    def _memory(self) -> bytes:
        """The numbers and generators within reach, which a pure function leaves as they are."""
        held = [value for wrapper in self._wrappers for value in vars(wrapper).values()]
        held += [
            wrapper.observation.__func__
            for wrapper in self._wrappers
            if inspect.ismethod(wrapper.observation)
        ]
        for function in filter(inspect.isfunction, held.copy()):
            closure = inspect.getclosurevars(function)
            held += [*closure.nonlocals.values(), *closure.globals.values()]
        held += [self._base._np_random]
        kinds = int, float, np.number, np.random.Generator, np.random.RandomState, random.Random
        shared = random.getstate(), np.random.get_state()  # noqa: NPY002
        return pickle.dumps([shared, *(value for value in held if isinstance(value, kinds))])


def layers(env: Any) -> Iterator[gym.Env[Any, Any]]:
    """The wrappers around `env`, outermost first."""
    while isinstance(env, gym.Wrapper):
        yield env
        env = env.env


@contextmanager
def _setting(holders: Sequence[Any], name: str, value: Any) -> Iterator[None]:
    earlier = [(vars(holder), name in vars(holder), vars(holder).get(name)) for holder in holders]
    for attributes, _, _ in earlier:
        attributes[name] = value
    try:
        yield
    finally:
        for attributes, was_set, old in earlier:
            attributes[name] = old
            if not was_set:
                del attributes[name]


@contextmanager
def _global_generators_kept() -> Iterator[None]:
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002

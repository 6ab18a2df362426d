"""From a Gymnasium space's elements to what rules take: numbers from 0, or else vectors."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from gridworld_env.inspection import encoding, why_not_compilable

from ..parts.arrays import MOST_ENTRIES, Floats, State

Numbers = Any  # What `encode` gives: a state, or an array with one for each of a batch.
UNBOUNDED = 1e30  # Many environments write the largest float32 for "no bound".


class Numbering:
    """Numbers the elements of a finite space: see `is_finite`.

    An element is read as a row of digits, and numbered in row-major order.
    """

    example: State = 0  # What `encode` gives for one element.
    is_finite = True

    def __init__(self, space: spaces.Space[Any], role: str) -> None:
        self.space, self.role = space, role
        self.starts, self.sizes = zip(*_digit_ranges(space, role), strict=True)
        self.size: int = math.prod(self.sizes)
        self.is_identity = isinstance(space, spaces.Discrete) and self.starts[0] == 0

    def encode(self, element: object) -> Numbers:
        """The number of one element, or an array of numbers for a batch of them."""
        if self.is_identity and type(element) is int and 0 <= element < self.size:
            return element
        try:
            digits = zip(_digits(self.space, element), self.starts, strict=True)
            index = np.ravel_multi_index([digit - start for digit, start in digits], self.sizes)
        except (ValueError, TypeError, KeyError):
            raise ValueError(f"the {self.role} {element!r} is not in {self.space}") from None
        return index if index.ndim else int(index)

    def decode(self, index: Numbers) -> Any:
        """The element with this number, or a batch of elements for an array of numbers."""
        if self.is_identity:
            return index
        digits = zip(np.unravel_index(index, self.sizes), self.starts, strict=True)
        return _element(self.space, (digit + start for digit, start in digits))

    def as_state(self, given: object) -> Numbers:
        """`encode`, except that the number of a state is left as it is."""
        return given if isinstance(given, int | np.integer) else self.encode(given)

    def map(self, function: Callable[[int], int], states: Numbers) -> Numbers:
        """Apply `function` to what `encode` returned, be it one state or a batch."""
        return np.vectorize(function, otypes=[np.int64])(states)


class Vectors:
    """Does for a `Box` what `Numbering` does for a discrete space.

    An observation becomes `features(observation)`. By default it is flattened, and each number
    that has bounds is divided by the larger of them. A flag for each action follows.
    """

    size = 1  # An agent counts all its visits as visits to one state.
    is_finite = False

    def __init__(
        self,
        space: spaces.Box,
        n_actions: int,
        features: Callable[[Floats], ArrayLike] | None = None,
    ) -> None:
        self.space, self.features, self.flags = space, features, np.ones(n_actions)
        bound = np.abs(np.array([space.low, space.high], np.float64)).max(axis=0).ravel()
        self.bounds = np.where((bound > 0) & (bound < UNBOUNDED), bound, 1.0)
        self.origin = np.zeros(space.shape).clip(space.low, space.high)
        self.n_features = len(self.encode(self.origin)) - n_actions
        if space.shape == (self.n_features + n_actions,):  # A spare entry tells the two apart.
            self.flags = np.ones(n_actions + 1)
        self.example = self.encode(self.origin)

    def encode(self, observation: object) -> Numbers:
        """A vector for one observation, or a row for each in a batch."""
        given, shape = np.asarray(observation, np.float64), self.space.shape
        if given.shape != shape:
            if given.shape[1:] == shape:
                return np.array(list(map(self.encode, given)))
            raise ValueError(
                f"an observation must have the shape {shape}, or be a batch of such; "
                f"this one has the shape {given.shape}"
            )
        flat = np.ravel(self.features(given)) if self.features else given.ravel() / self.bounds
        vector = np.concatenate((flat, self.flags))
        if not math.isfinite(vector.dot(vector)):
            raise ValueError(f"the observation {observation!r} must give only finite numbers")
        return vector

    def as_state(self, given: object) -> Numbers:
        """`encode`, except that its own vectors, which no observation is shaped like, are kept."""
        return given if getattr(given, "shape", None) == self.example.shape else self.encode(given)

    def map(self, function: Callable[[Any], int], states: Numbers) -> Numbers:
        """Apply `function` to what `encode` returned, be it one state or a batch."""
        if states.ndim == 1:
            return function(states)
        return np.array([function(state) for state in states], np.int64)


class Encoded(Numbering):
    """The states behind `one_hot` or `coordinates`, which are as good as observed."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        super().__init__(env.unwrapped.observation_space, "observation")
        self.encoding: Any = encoding(env)
        self.box, self.is_identity = env.observation_space, False
        self.vectors: Vectors | None = None  # For an agent that can judge points between cells.

    def encode(self, element: object) -> Numbers:
        given = np.asarray(element)
        try:
            if given.ndim == 1:
                return self.encoding.state(given)
            return np.array(list(map(self.encoding.state, given)), np.int64)
        except ValueError:
            if self.vectors is None:
                raise
            return self.vectors.encode(given)

    def decode(self, index: Numbers) -> Any:
        return (
            self.encoding.observations(index)
            if np.ndim(index)
            else self.encoding.observation(index)
        )

    def as_state(self, given: object) -> Numbers:
        if self.vectors and getattr(given, "shape", None) == self.vectors.example.shape:
            return given
        return super().as_state(given)

    def map(self, function: Callable[[Any], int], states: Numbers) -> Numbers:
        if self.vectors and is_vector(states):
            return self.vectors.map(function, states)
        return super().map(function, states)


Observations = Numbering | Vectors


def is_vector(states: object) -> bool:
    """Whether `encode` gave vectors, and not numbers of states."""
    return isinstance(states, np.ndarray) and states.dtype == np.float64


def is_encoded(env: gym.Env[Any, Any]) -> bool:
    return isinstance(env.observation_space, spaces.Box) and not why_not_compilable(env)


def is_finite(space: spaces.Space[Any]) -> bool:
    """Whether `space` is `Discrete`, `MultiDiscrete`, `MultiBinary`, a `Box` of integers with few
    enough points for a table, or a `Tuple` or `Dict` of those."""
    if isinstance(space, spaces.Tuple | spaces.Dict):
        return all(is_finite(part) for _, part in _parts(space))
    if isinstance(space, spaces.Box) and space.dtype.kind in "iub" and space.is_bounded():
        return bool(
            np.log(space.high.astype(float) - space.low + 1).sum() <= math.log(MOST_ENTRIES)
        )
    return isinstance(space, spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary)


def finite_observations(env: gym.Env[Any, Any]) -> Numbering:
    return Encoded(env) if is_encoded(env) else Numbering(env.observation_space, "observation")


def _digit_ranges(space: spaces.Space[Any], role: str) -> list[tuple[int, int]]:
    match space:
        case spaces.Discrete():
            return [(int(space.start), int(space.n))]
        case spaces.MultiDiscrete():
            return list(zip(space.start.ravel().tolist(), space.nvec.ravel().tolist(), strict=True))
        case spaces.MultiBinary():
            return [(0, 2)] * math.prod(space.shape)
        case spaces.Box() if is_finite(space):
            bounds = zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True)
            return [(int(low), high - low + 1) for low, high in bounds]
        case spaces.Tuple() | spaces.Dict():
            return [digit for _, part in _parts(space) for digit in _digit_ranges(part, role)]
    hint = " (with hidden= or features=, an agent also observes a Box)" * (role == "observation")
    raise TypeError(
        f"the {role} space {space} is not discrete: it must be Discrete, MultiDiscrete, "
        f"MultiBinary, a Box of at most {MOST_ENTRIES:,} whole-numbered points, or a Tuple or Dict "
        f"of those{hint}"
    )


def _parts(space: Any) -> list[tuple[Any, spaces.Space[Any]]]:
    return list(space.items() if isinstance(space, spaces.Dict) else enumerate(space))


def _digits(space: spaces.Space[Any], element: Any) -> list[NDArray[np.int64]]:
    if isinstance(space, spaces.Tuple | spaces.Dict):
        if len(element) != len(space):
            raise ValueError
        return [digit for key, part in _parts(space) for digit in _digits(part, element[key])]
    array = np.asarray(element).astype(np.int64, casting="same_kind")
    if not space.shape:
        return [array]
    batch = array.shape[: array.ndim - len(space.shape)]
    return list(np.moveaxis(array.reshape(*batch, -1), -1, 0))


def _element(space: spaces.Space[Any], digits: Iterator[Any]) -> Any:
    if isinstance(space, spaces.Tuple | spaces.Dict):
        parts = {key: _element(part, digits) for key, part in _parts(space)}
        return parts if isinstance(space, spaces.Dict) else tuple(parts.values())
    if not space.shape:
        return next(digits)
    flat = np.stack([next(digits) for _ in range(math.prod(space.shape))], axis=-1)
    return flat.reshape(*flat.shape[:-1], *space.shape).astype(space.dtype)

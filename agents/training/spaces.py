"""Numbers the elements of a discrete Gymnasium space from 0, so that they can index a table."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray


class Numbering:
    """Maps a `Discrete`, `MultiDiscrete` or `MultiBinary` space, or tuples and dicts of them.

    An element is read as a row of digits, and numbered in row-major order.
    """

    example: Any = 0  # What `encode` gives for one element.

    def __init__(self, space: spaces.Space[Any], role: str) -> None:
        self.space, self.role = space, role
        self.starts, self.sizes = zip(*_digit_ranges(space, role), strict=True)
        self.size: int = math.prod(self.sizes)
        self.is_identity = isinstance(space, spaces.Discrete) and self.starts[0] == 0

    def encode(self, element: Any) -> Any:
        """The number of one element, or an array of numbers for a batch of them."""
        if self.is_identity and type(element) is int and 0 <= element < self.size:
            return element
        try:
            digits = zip(_digits(self.space, element), self.starts, strict=True)
            index = np.ravel_multi_index([digit - start for digit, start in digits], self.sizes)
        except (ValueError, TypeError, KeyError):
            raise ValueError(f"the {self.role} {element!r} is not in {self.space}") from None
        return index if index.ndim else int(index)

    def decode(self, index: Any) -> Any:
        """The element with this number, or a batch of elements for an array of numbers."""
        if self.is_identity:
            return index
        digits = zip(np.unravel_index(index, self.sizes), self.starts, strict=True)
        return _element(self.space, (digit + start for digit, start in digits))

    def map(self, function: Callable[[Any], int], states: Any) -> Any:
        """Apply `function` to what `encode` returned, be it one state or a batch."""
        return np.vectorize(function, otypes=[np.int64])(states)


def _digit_ranges(space: spaces.Space[Any], role: str) -> list[tuple[int, int]]:
    match space:
        case spaces.Discrete():
            return [(int(space.start), int(space.n))]
        case spaces.MultiDiscrete():
            return list(zip(space.start.ravel().tolist(), space.nvec.ravel().tolist(), strict=True))
        case spaces.MultiBinary():
            return [(0, 2)] * math.prod(space.shape)
        case spaces.Tuple() | spaces.Dict():
            return [digit for _, part in _parts(space) for digit in _digit_ranges(part, role)]
    hint = " (the neural agents also observe a Box)" * (role == "observation")
    raise TypeError(
        f"the {role} space {space} is not discrete: it must be Discrete, MultiDiscrete, "
        f"MultiBinary, or a Tuple or Dict of those{hint}"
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

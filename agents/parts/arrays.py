"""The kinds of array that parts pass around."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool]
Item = TypeVar("Item", bound=np.generic)

State = int | Floats
"""The number of a state; where a `Box` is observed, its vector and then its mask of actions.

Code that only passes a state on calls it an `int`.
"""

MOST_ENTRIES = 100_000_000  # In a table, a network or a memory.


def refuse_too_many(entries: int, what: str) -> None:
    if entries > MOST_ENTRIES:
        raise ValueError(f"{what} is past the limit of {MOST_ENTRIES:,} entries")


def lengthened(array: NDArray[Item], length: int) -> NDArray[Item]:
    """`array` and then zeros, which take no memory until they are written to."""
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer

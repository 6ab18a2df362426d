"""Turning one uniform random number into one outcome, as Gymnasium's toy-text worlds do."""

import numpy as np
from numpy.typing import NDArray


def draw(cumulative: NDArray[np.float64], first: int, u: float) -> int:
    """The first index from `first` on whose cumulative chance exceeds `u`.

    Every run of chances ends in exactly 1 and `u` is below 1, so the search stays in its row.
    This is plain Python that Numba can compile.
    """
    index = first
    while cumulative[index] <= u:
        index += 1
    return index

"""A sum of gradients by some weights, which costs only what the rows in use do."""

import numpy as np

from gridworld_env.jit import inline

from ..arrays import Flags, Floats, Integers
from ..part import Part, saved
from .inlining import small_kernel


class Gradient(Part):
    """`sums` has the shape of the weights. The first `count` of `rows` may be other than 0.

    Each of those also has a number in `sizes`: its step size, or how fresh its trace is.
    """

    _saved = saved("sums", "is_listed", "rows", "sizes", "count")

    def __init__(self, weights: Floats) -> None:
        self.sums = np.zeros(weights.shape)
        self.is_listed = np.zeros(len(weights), np.bool)
        self.rows = np.zeros(len(weights), np.int64)
        self.sizes = np.zeros(len(weights))
        self.count = 0

    def include(self, row: int, size: float) -> None:
        self.sizes[row] = size
        self.count = list_row(row, self.is_listed, self.rows, self.count)

    def decay(self, weights: Floats, above: float, below: float) -> None:
        """Add a pull toward 0 on the weights in use, by a share for each side of it."""
        for i in range(self.count):
            row = self.rows[i]
            for j in range(weights.shape[1]):
                self.sums[row, j] -= (above if weights[row, j] > 0 else below) * weights[row, j]

    def add_to(self, weights: Floats) -> None:
        """weights ← weights + size · sums, and start afresh."""
        _add_and_clear(weights, self.sums, self.rows, self.count, self.sizes, self.is_listed)
        self.count = 0


@inline
def list_row(row: int, is_listed: Flags, rows: Integers, count: int) -> int:
    """Add `row` to the list unless it is there, and return the list's length."""
    if is_listed[row]:
        return count
    is_listed[row], rows[count] = True, row
    return count + 1


@small_kernel
def _add_and_clear(
    weights: Floats, sums: Floats, rows: Integers, count: int, sizes: Floats, is_listed: Flags
) -> None:
    for i in range(count):
        row = rows[i]
        size, total, moved = sizes[row], sums[row], weights[row]
        for j in range(len(total)):
            moved[j] += size * total[j]
            total[j] = 0.0
        is_listed[row] = False

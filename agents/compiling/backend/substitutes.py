"""What compiled code calls where Numba lacks a function, or gives it another meaning than Python.

Results agree to rounding, and the same random numbers are drawn. A substitute that cannot be sure
of that raises, so that the work is done again as plain Python.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numba import types
from numba.np.random import random_methods
from numpy.random import Generator

from ..objects import compiled_as


def _extreme(beats: Callable[[float, float], bool]) -> object:
    """`max` or `min`, which keep the first of equals, and compare with NaN as Python does."""

    def of_items(items: Sequence[float]) -> float:
        best = items[0]
        for item in items:
            best = of_two(best, item)
        return best

    def of_two(a: float, b: float) -> float:
        return b if beats(b, a) else a

    def of_three(a: float, b: float, c: float) -> float:
        return of_two(of_two(a, b), c)

    def of_four(a: float, b: float, c: float, d: float) -> float:
        return of_two(of_three(a, b, c), d)

    versions = {1: of_items, 2: of_two, 3: of_three, 4: of_four}
    return compiled_as(lambda *args: versions.get(len(args)))(lambda *args: None)


def _sum(items: Sequence[float], start: float = 0) -> float:
    total = start
    for item in items:
        total = total + item
    return total


def _choose_reversed(items: types.Type) -> object:
    if isinstance(items, types.RangeType):
        return lambda r: range(r.start + (len(r) - 1) * r.step, r.start - r.step, -r.step)
    return lambda items: items[::-1]


def _draw_integer(rng: Generator, low: int, high: int | None = None) -> int:
    """Numba's own `integers` needs `high`, and allocates an array for each number."""
    first, end = (0, low) if high is None else (low, high)
    if not 0 < end - first < 2**32:
        raise ValueError
    if end - first == 1:
        return first
    drawn = random_methods.buffered_bounded_lemire_uint32(rng.bit_generator, end - first - 1)
    return first + int(drawn)


def _choose_integers(rng: types.Type, low: types.Type, high: types.Type = types.none) -> object:
    return _draw_integer if {low, high} <= {types.int64, types.none} else None


@compiled_as(_choose_integers)
def _integers(rng: Generator, low: int, high: int | None = None) -> None:
    """One integer."""


def _draw_index(rng: Generator, n: int, p: Sequence[float] | None) -> int:
    if p is None:
        return _draw_integer(rng, n)
    total, below = _sum(p), 0.0
    if len(p) != n or min(p) < 0 or not abs(total - 1) < 1e-8:
        raise ValueError
    u = rng.random()
    for i in range(n - 1):
        below += p[i]
        if u < below / total:
            return i
    return n - 1


def _choose_choice(rng: types.Type, a: types.Type, p: types.Type = types.none) -> object:
    if p != types.none and (getattr(p, "ndim", 1) != 1 or getattr(p, "dtype", 0) != types.float64):
        return None
    if isinstance(a, types.Integer):
        return lambda rng, a, p=None: _draw_index(rng, a, p)
    if getattr(a, "ndim", 1) == 1:
        return lambda rng, a, p=None: a[_draw_index(rng, len(a), p)]
    return None


@compiled_as(_choose_choice)
def _choice(rng: Generator, a: object, *, p: object = None) -> None:
    """One item. The argument after `a` is `size`, which does not compile."""


def _at_least(least: float, x: float) -> float:
    """NumPy checks the parameters of a distribution, and Numba does not."""
    if not least <= x < math.inf:
        raise ValueError
    return x


def _beta(rng: Generator, a: float, b: float) -> float:
    _at_least(0.05, max(a, b))  # Below that, Numba may meet an underflow, and then draws again.
    return rng.beta(_at_least(1e-99, a), _at_least(1e-99, b))


GENERATOR_METHODS = {
    "random": lambda rng, size=None: rng.random(size),
    "standard_normal": lambda rng, size=None: rng.standard_normal(size),
    "normal": lambda rng, loc=0.0, scale=1.0, size=None: rng.normal(loc, _at_least(0, scale), size),
    "uniform": lambda rng, low=0.0, high=1.0: low + _at_least(0, high - low) * rng.random(),
    "exponential": lambda rng, scale=1.0: rng.exponential(_at_least(0, scale)),
    "gamma": lambda rng, shape, scale=1.0: rng.gamma(_at_least(0, shape), _at_least(0, scale)),
    "beta": _beta,
    "integers": _integers,
    "choice": _choice,
}
FOR_ALL: dict[object, object] = {
    max: _extreme(lambda a, b: a > b),
    min: _extreme(lambda a, b: a < b),
    np.ndarray.tolist: lambda row: row,  # As `numbers`, which is only for reading.
    reversed: compiled_as(_choose_reversed)(lambda items: None),
    int: np.int64,  # Numba's own leave narrow numbers narrow.
    float: np.float64,
}
FOR_USERS = FOR_ALL | {
    sum: _sum,
    pow: lambda x, y: x**y,
    math.pow: lambda x, y: float(x) ** float(y),
    np.clip: lambda x, low, high: np.minimum(np.maximum(x, low), high),
}

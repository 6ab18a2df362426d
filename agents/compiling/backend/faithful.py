"""Versions of Python's and NumPy's functions that give the same bits, where Numba's do not.

One that cannot be sure raises, so that the work is done again as plain Python.
"""

import math
import sys
from typing import Any

import numpy as np
from numba import types
from numba.np.random import random_methods

from ..objects import compiled_as

Floats = Any


def _extreme(beats: Any) -> Any:
    """`max` or `min`, which keep the first of equals, and compare with NaN as Python does."""

    def of_items(items: Any) -> Any:
        best = items[0]
        for item in items:
            best = item if beats(item, best) else best
        return best

    def of_two(a: Any, b: Any) -> Any:
        return b if beats(b, a) else a

    def of_three(a: Any, b: Any, c: Any) -> Any:
        return of_two(of_two(a, b), c)

    def of_four(a: Any, b: Any, c: Any, d: Any) -> Any:
        return of_two(of_three(a, b, c), d)

    versions = {1: of_items, 2: of_two, 3: of_three, 4: of_four}
    return compiled_as(lambda *args: versions.get(len(args)))(lambda *args: None)


def _python_sum(items: Any, start: Any = 0) -> Any:
    total = start
    for item in items:
        total = total + item
    return total


def _choose_sum(items: Any, start: Any = None) -> Any:
    is_exact = isinstance(getattr(items, "dtype", None), types.Integer | types.Boolean)
    is_compensated = sys.version_info >= (3, 12) and not isinstance(items, types.Array)
    return None if is_compensated and not is_exact else _python_sum


def _pairwise_sum(row: Floats) -> float:
    """NumPy's order of addition, for up to 128 numbers."""
    n, total, done = len(row), 0.0, 0
    if n > 128:
        raise ArithmeticError
    if n >= 8:
        done, lanes = n - n % 8, row[:8].copy()
        for i in range(8, done):
            lanes[i % 8] += row[i]
        total += (lanes[0] + lanes[1] + (lanes[2] + lanes[3])) + (
            lanes[4] + lanes[5] + (lanes[6] + lanes[7])
        )
    for i in range(done, n):
        total += row[i]
    return total


def _choose_array_sum(array: Any) -> Any:
    if isinstance(array, types.Array) and array.dtype in (types.int64, types.boolean):
        return lambda array: array.sum()
    is_row = isinstance(array, types.Array) and array.ndim == 1 and array.dtype == types.float64
    return _pairwise_sum if is_row else None


@compiled_as(_choose_array_sum)
def array_sum(array: Any) -> Any:
    """`array.sum()`."""


def _mean(array: Any) -> Any:
    return array_sum(array) / array.size


def _reversed(items: Any) -> Any:
    return items[::-1]


def _choose_reversed(items: Any) -> Any:
    if isinstance(items, types.RangeType):
        return lambda r: range(r.start + (len(r) - 1) * r.step, r.start - r.step, -r.step)
    return _reversed


def _clip(x: Any, low: Any, high: Any) -> Any:
    return np.minimum(np.maximum(x, low), high)


def _integers(rng: Any, low: int, high: int | None = None) -> int:
    first, end = (0, low) if high is None else (low, high)
    if not 0 < end - first < 2**32:
        raise ValueError
    if end - first == 1:
        return first
    drawn = random_methods.buffered_bounded_lemire_uint32(rng.bit_generator, end - first - 1)
    return first + np.int64(drawn)  # type: ignore[return-value]


def _position(rng: Any, n: int, p: Floats) -> int:
    if p is None:
        return _integers(rng, n)
    total, below = 0.0, 0.0
    for chance in p:
        if chance < 0:
            raise ValueError
        total += chance
    if len(p) != n or not abs(total - 1) < 1e-8:
        raise ValueError
    u = rng.random()
    for i in range(n - 1):
        below += p[i]
        if u < below / total:
            return i
    return n - 1


def _choose_choice(rng: Any, a: Any, p: Any = types.none) -> Any:
    if p != types.none and (getattr(p, "ndim", 1) != 1 or getattr(p, "dtype", 0) != types.float64):
        return None
    if isinstance(a, types.Integer):
        return lambda rng, a, p=None: _position(rng, a, p)
    return (
        (lambda rng, a, p=None: a[_position(rng, len(a), p)])
        if getattr(a, "ndim", 1) == 1
        else None
    )


@compiled_as(_choose_choice)
def _choice(rng: Any, a: Any, *, p: Any = None) -> Any:
    """One item. The argument after `a` is `size`, which does not compile."""


@compiled_as(
    lambda *args, **keywords: _integers if _are_whole(*args[1:], *keywords.values()) else None
)
def _whole_number(rng: Any, low: int, high: int | None = None) -> Any:
    """`rng.integers`."""


def _are_whole(*kinds: Any) -> bool:
    return all(kind in (types.int64, types.none) for kind in kinds)


def _positive(x: float) -> float:
    if not 0 < x < math.inf:
        raise ValueError
    return float(x)


def _uniform(rng: Any, low: float = 0.0, high: float = 1.0) -> Any:
    return low + _positive(high - low) * rng.random()


def _normal(rng: Any, loc: float = 0.0, scale: float = 1.0, size: Any = None) -> Any:
    return loc + (_positive(scale) if scale else 0.0) * rng.standard_normal(size)


ARRAY_METHODS = {"sum": array_sum, "mean": _mean}
GENERATOR_METHODS = {
    "random": lambda rng, size=None: rng.random(size),
    "standard_normal": lambda rng, size=None: rng.standard_normal(size),
    "normal": _normal,
    "uniform": _uniform,
    "integers": _whole_number,
    "choice": _choice,
    "exponential": lambda rng, scale=1.0: _positive(scale) * rng.standard_exponential(),
    "gamma": lambda rng, shape, scale=1.0: _positive(scale) * rng.standard_gamma(_positive(shape)),
    "beta": lambda rng, a, b: rng.beta(_positive(a), _positive(b)),
}
METHOD_NAMES = {*ARRAY_METHODS, *GENERATOR_METHODS}

_FOR_ALL: list[Any] = [(max, _extreme(lambda a, b: a > b)), (min, _extreme(lambda a, b: a < b))]
_FOR_ALL += [(reversed, compiled_as(_choose_reversed)(lambda items: None))]
_FOR_ALL += [(int, np.int64), (float, np.float64)]  # Numba's own leave narrow numbers narrow.
_FOR_USERS = [
    *_FOR_ALL,
    (sum, compiled_as(_choose_sum)(lambda items, start=0: None)),
    (pow, lambda x, y: x**y),
    (math.pow, lambda x, y: float(x) ** float(y)),
    (np.sum, array_sum),
    (np.mean, _mean),
    (np.clip, _clip),
]


def version_of(value: Any, is_theirs: bool) -> Any:
    """What compiled code calls in place of `value`."""
    versions = _FOR_USERS if is_theirs else _FOR_ALL
    return next((version for original, version in versions if original is value), value)

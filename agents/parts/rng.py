"""Random numbers that cost no call in machine code, and are the same in plain Python."""

import hashlib
import math
import secrets
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..compiling import compiled_as
from .arrays import Integers
from .part import Part, saved

AGENT, ENVIRONMENT, PREDICTION = range(3)  # The streams of one seed.
BLOCK = 512  # Plain Python works out this many draws at a time.
SEEDS = 2**60
UNIT = 2.0**-53
Words = TypeVar("Words", np.uint64, NDArray[np.uint64])


def _compiled_product(a: object, b: object) -> Callable[..., Any]:
    from ..compiling.backend.intrinsics import folded_product

    return lambda a, b: folded_product(a, b)


@compiled_as(_compiled_product)
def _folded_product(a: Words, b: Words) -> Words:
    """The high 64 bits of each a · b, xor the low ones."""
    (a_high, a_low), (b_high, b_low) = ((x >> 32, x & 0xFFFFFFFF) for x in (a, b))
    middle = a_high * b_low + (a_low * b_low >> 32)
    carry = (a_low * b_high + (middle & 0xFFFFFFFF)) >> 32
    folded: Words = (a_high * b_high + (middle >> 32) + carry) ^ a * b
    return folded


def scramble(position: Words) -> Words:
    """The output of Wang Yi's wyrand at one uint64 position, or at an array of them."""
    z = position * np.uint64(0xA0761D6478BD642F)
    return _folded_product(z, z ^ np.uint64(0xE7037ED1A0B428DB))


def first_positions(seeds: list[int], stream: int) -> Integers:
    """Where each seed's stream begins, in a sequence so long that two runs do not meet."""
    short = (s if s < SEEDS else int(hashlib.sha256(b"%x" % s).hexdigest()[:15], 16) for s in seeds)
    numbers = np.fromiter(short, np.uint64) * np.uint64(4) + np.uint64(stream + 1)
    return (scramble(numbers) >> np.uint64(2)).astype(np.int64)


def _compiled_random(rng: "Rng") -> float:
    rng.position += 1
    return int(scramble(np.uint64(rng.position)) >> np.uint64(11)) * UNIT


class Rng(Part):
    """One stream of random numbers. Its methods are named as those of NumPy's generators are."""

    _saved = saved("position")
    _python_only = frozenset({"block", "block_start"})

    def __init__(self, seed: int | None, stream: int) -> None:
        seed = secrets.randbelow(SEEDS) if seed is None else seed
        self.position = int(first_positions([seed], stream)[0])
        self.block: list[float] = []
        self.block_start = -BLOCK

    @compiled_as(lambda self: _compiled_random)
    def random(self) -> float:
        """A multiple of `UNIT`, from 0 to just under 1."""
        self.position = position = self.position + 1
        if not 0 <= position - self.block_start < BLOCK:
            positions = np.arange(position, position + BLOCK, dtype=np.uint64)
            self.block = ((scramble(positions) >> np.uint64(11)) * UNIT).tolist()
            self.block_start = position
        return self.block[position - self.block_start]

    def below(self, count: int) -> int:
        """A whole number from 0 to `count` - 1."""
        return int(self.random() * count)

    def standard_normal(self) -> float:
        """By the method of Box and Muller."""
        radius = math.sqrt(-2 * math.log(1 - self.random()))
        return radius * math.cos(math.tau * self.random())

    def standard_gamma(self, shape: float) -> float:
        """By the method of Marsaglia and Tsang."""
        d, factor = shape - 1 / 3, 1.0
        if shape < 1:
            d, factor = d + 1, math.exp(math.log(1 - self.random()) / shape)
        while True:
            x = self.standard_normal()
            root = 1 + x / math.sqrt(9 * d)
            v = root * root * root
            if v > 0 and math.log(1 - self.random()) < x * x / 2 + d - d * v + d * math.log(v):
                return factor * d * v

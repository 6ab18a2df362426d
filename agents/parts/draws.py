"""Random numbers that cost no call in machine code, and are the same in plain Python."""

import hashlib
import math
import secrets
from collections.abc import Callable
from typing import Any

import numpy as np

from ..compiling import compiled_as
from .part import Part, declare

AGENT, ENVIRONMENT, PREDICTION = range(3)  # The streams of one seed.
BLOCK = 512  # Plain Python works out this many draws at a time.
SEEDS = 2**60
UNIT = 2.0**-53


def _compiled_product(a: Any, b: Any) -> Callable[..., Any]:
    from ..compiling.backend.intrinsics import folded_product

    return lambda a, b: folded_product(a, b)


@compiled_as(_compiled_product)
def _folded_product(a: Any, b: Any) -> Any:
    """The high 64 bits of each a · b, xor the low ones."""
    (a_high, a_low), (b_high, b_low) = ((x >> 32, x & 0xFFFFFFFF) for x in (a, b))
    middle = a_high * b_low + (a_low * b_low >> 32)
    carry = (a_low * b_high + (middle & 0xFFFFFFFF)) >> 32
    return (a_high * b_high + (middle >> 32) + carry) ^ a * b


def scramble(position: Any) -> Any:
    """The output of Wang Yi's wyrand at one uint64 position, or at an array of them."""
    z = position * np.uint64(0xA0761D6478BD642F)
    return _folded_product(z, z ^ np.uint64(0xE7037ED1A0B428DB))


def first_positions(seeds: list[int], stream: int) -> Any:
    """Where each seed's stream begins, in a sequence so long that two runs do not meet."""
    short = (s if s < SEEDS else int(hashlib.sha256(b"%x" % s).hexdigest()[:15], 16) for s in seeds)
    numbers = np.fromiter(short, np.uint64) * np.uint64(4) + np.uint64(stream + 1)
    return (scramble(numbers) >> np.uint64(2)).astype(np.int64)


def _compiled_bits(draws: Any) -> int:
    draws.position += 1
    return int(scramble(np.uint64(draws.position)) >> np.uint64(11))


class Draws(Part):
    """One stream of random numbers. Its methods are named as those of NumPy's generators are."""

    stored = declare("position")
    python_only = frozenset({"block", "block_start"})

    def __init__(self, seed: int | None, stream: int) -> None:
        seed = secrets.randbelow(SEEDS) if seed is None else seed
        self.position = int(first_positions([seed], stream)[0])
        self.block: list[int] = []
        self.block_start = -BLOCK

    @compiled_as(lambda self: _compiled_bits)
    def bits(self) -> int:
        """A whole number of 53 bits."""
        self.position = position = self.position + 1
        if not 0 <= position - self.block_start < BLOCK:
            positions = np.arange(position, position + BLOCK, dtype=np.uint64)
            self.block, self.block_start = (scramble(positions) >> 11).tolist(), position
        return self.block[position - self.block_start]

    def random(self) -> float:
        """A number from 0 to just under 1."""
        return self.bits() * UNIT

    def below(self, count: int) -> int:
        """A whole number from 0 to `count` - 1."""
        return int(self.bits() * UNIT * count)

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

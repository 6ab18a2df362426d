"""Random numbers that cost no call in machine code, and are the same in plain Python."""

import hashlib
import math
import secrets
from collections.abc import Callable
from typing import Any

import numpy as np

from gridworld_env.jit import inline

from ..compiling import compiled_as
from .part import Part, declare

AGENT, ENVIRONMENT, PREDICTION = range(3)  # The streams of one seed.
BLOCK = 256  # Plain Python works out this many draws at a time.
SEEDS = 2**60


@inline
def scramble(position: Any) -> Any:
    """SplitMix64's output (Steele, Lea and Flood, 2014) for one uint64, or an array of them."""
    z = position * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return z ^ z >> np.uint64(31)


def first_positions(seeds: list[int], stream: int) -> Any:
    """Where each seed's stream begins, in a sequence so long that two runs do not meet."""
    short = (s if s < SEEDS else int(hashlib.sha256(b"%x" % s).hexdigest()[:15], 16) for s in seeds)
    numbers = np.fromiter(short, np.uint64) * np.uint64(4) + np.uint64(stream + 1)
    return (scramble(numbers) >> np.uint64(2)).astype(np.int64)


def _compiled_uniform(draws: Any) -> Callable[..., float]:
    def uniform(draws: Any) -> float:
        draws.position += 1
        return float(np.int64(scramble(np.uint64(draws.position)) >> np.uint64(11)) * 2.0**-53)

    return uniform


@compiled_as(_compiled_uniform)
def _uniform(draws: "Draws") -> float:
    draws.position += 1
    number, place = divmod(draws.position, BLOCK)
    if number != draws.block_number:
        positions = np.arange(BLOCK, dtype=np.uint64) + np.uint64(number * BLOCK)
        draws.block = ((scramble(positions) >> np.uint64(11)) * 2.0**-53).tolist()
        draws.block_number = number
    return draws.block[place]


class Draws(Part):
    """One stream of random numbers. Its methods are named as those of NumPy's generators are."""

    stored = declare("position")
    python_only = frozenset({"block", "block_number"})

    def __init__(self, seed: int | None, stream: int) -> None:
        seed = secrets.randbelow(SEEDS) if seed is None else seed
        self.position = int(first_positions([seed], stream)[0])
        self.block: list[float] = []
        self.block_number = -1

    def random(self) -> float:
        """A number from 0 to just under 1."""
        return _uniform(self)

    def below(self, count: int) -> int:
        """A whole number from 0 to `count` - 1."""
        return int(_uniform(self) * count)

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

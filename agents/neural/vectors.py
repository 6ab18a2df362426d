"""Reads observations from a `Box` as the inputs of a network."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from ..training.choices import Floats

UNBOUNDED = 1e30  # Many environments write the largest float32 for "no bound".


class Vectors:
    """Does for a `Box` what `Numbering` does for a discrete space.

    An observation is flattened, and each number that has bounds is divided by the larger of them.
    """

    size = 1  # An agent counts all its visits as visits to one state.

    def __init__(self, space: spaces.Box) -> None:
        self.space = space
        bound = np.abs(np.array([space.low, space.high], np.float64)).max(axis=0).ravel()
        self.bounds = np.where((bound > 0) & (bound < UNBOUNDED), bound, 1.0)
        self.example = np.zeros(len(self.bounds))

    def encode(self, observation: Any) -> Floats:
        """A vector for one observation, or a row for each in a batch."""
        given, shape = np.asarray(observation, np.float64), self.space.shape
        if shape not in (given.shape, given.shape[1:]):
            raise ValueError(
                f"an observation must have the shape {shape}, or be a batch of such; "
                f"this one has the shape {given.shape}"
            )
        flat = given.ravel()
        if not math.isfinite(flat.dot(flat)):
            raise ValueError(f"the observation {observation!r} must hold only finite numbers")
        return (flat if given.shape == shape else flat.reshape(-1, len(self.bounds))) / self.bounds

    def map(self, function: Callable[[Any], int], states: Floats) -> Any:
        """Apply `function` to what `encode` returned, be it one state or a batch."""
        if states.ndim == 1:
            return function(states)
        return np.array([function(state) for state in states], np.int64)

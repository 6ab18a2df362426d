"""Gathers a network's gradient over many steps, and then climbs it."""

import math

import numpy as np
from numpy.typing import NDArray

from gridworld_env.jit import kernel

from ..compiling import Compilable
from ..learners.softmax_policy import MEMORY
from ..training.choices import Floats, Integers
from .inlining import never_inline
from .network import Network

LATER_LAYERS = 0.03  # Their share of a normalised step. Each of their weights moves every state.


class Ascent(Compilable):
    """Keeps a list of the rows of weights that have a gradient, so other states cost nothing."""

    def __init__(self, network: Network) -> None:
        n_rows = len(network.weights)
        self.gradient = np.zeros(network.weights.shape)
        self.has_gradient = np.zeros(n_rows, np.bool)
        self.pending = np.zeros(n_rows, np.int64)
        self.n_pending = 0
        self.fading = np.zeros((n_rows, 2))  # Each row's fading sums of |gradient|², and of 1.

    def add(self, network: Network, weight: float) -> None:
        """Add weight · ∇f, for the f whose `output_slopes` the network holds."""
        network.backpropagate()
        network.add_gradient_to(self.gradient, weight)
        self.n_pending = _list_rows(network.layers, self.has_gradient, self.pending, self.n_pending)

    def climb(self, network: Network, size: float, normalize: bool) -> None:
        """weights ← weights + size · gradient, and start a new gradient."""
        rows = self.pending[: self.n_pending]
        if normalize:
            _normalize(self.gradient, rows, self.fading, network.n_inputs)
        _apply(network.weights, size, self.gradient, rows, self.has_gradient)
        self.n_pending = 0


@kernel
def _list_rows(layers: Integers, is_listed: NDArray[np.bool], rows: Integers, count: int) -> int:
    never_inline()
    for k in range(len(layers) - 1):
        for i in range(layers[k, 0], layers[k, 1]):
            if not is_listed[i]:
                is_listed[i], rows[count] = True, i
                count += 1
    return count


@kernel
def _normalize(gradient: Floats, rows: Integers, fading: Floats, n_inputs: int) -> None:
    """Divide each row by its recent root mean square, as in RMSProp."""
    never_inline()
    for i in rows:
        square = 0.0
        for j in range(gradient.shape[1]):
            square += gradient[i, j] * gradient[i, j]
        if square > 0:
            fading[i, 0] = MEMORY * fading[i, 0] + square
            fading[i, 1] = MEMORY * fading[i, 1] + 1
            share = 1.0 if i < n_inputs else LATER_LAYERS
            factor = share * math.sqrt(fading[i, 1]) / math.sqrt(fading[i, 0])
            for j in range(gradient.shape[1]):
                gradient[i, j] *= factor


@kernel
def _apply(
    weights: Floats, size: float, gradient: Floats, rows: Integers, is_listed: NDArray[np.bool]
) -> None:
    never_inline()
    for i in rows:
        for j in range(gradient.shape[1]):
            weights[i, j] += size * gradient[i, j]
            gradient[i, j] = 0.0
        is_listed[i] = False

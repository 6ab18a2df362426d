"""Ways to rescale a gradient before it is climbed, so that its own size does not matter."""

import math

import numpy as np

from gridworld_env.jit import kernel

from ..arrays import Floats, Integers
from ..part import Part, saved
from .gradient import Gradient
from .inlining import never_inline, small_kernel
from .tables import Values

MEMORY = 0.99
LATER_LAYERS = 0.03  # Their share of a step of RMSProp. Each of their weights moves every state.
BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8
Moments = tuple[Floats, Floats, Floats]  # The `means`, `squares` and `powers` of `Adam`.


class RMSProp(Part):
    """Divides a gradient by the recent root mean square of each row, or of each weight."""

    _saved = saved(fading="squares")

    def __init__(self, values: Values, by_weight: bool = False) -> None:
        self.n_inputs, (n_rows, width) = values.n_inputs, values.weights.shape
        self.fading = np.zeros((n_rows, 1 + (width if by_weight else 1)))  # Sums of squares, of 1.

    def rescale(self, gradient: Gradient) -> None:
        _normalize(gradient.sums, gradient.rows, gradient.count, self.fading, self.n_inputs)


class Adam(Part):
    """What `adam_step` remembers (Kingma and Ba, 2015). Each row counts its own steps."""

    _saved = saved("means", "squares", "powers")

    def __init__(self, values: Values) -> None:
        self.means, self.squares = np.zeros(values.weights.shape), np.zeros(values.weights.shape)
        self.powers = np.ones((len(values.weights), 2))  # Of each β, by the row's updates.


@small_kernel
def _normalize(sums: Floats, rows: Integers, count: int, fading: Floats, n_inputs: int) -> None:
    groups = fading.shape[1] - 1
    for i in range(count):
        row, square = rows[i], 0.0
        total = sums[row]
        for j in range(len(total)):
            square += total[j] * total[j]
        if square > 0:
            fading[row, groups] = samples = MEMORY * fading[row, groups] + 1
            share = 1.0 if row < n_inputs else LATER_LAYERS
            if groups == 1:
                fading[row, 0] = MEMORY * fading[row, 0] + square
                factor = share * math.sqrt(samples) / math.sqrt(fading[row, 0])
                for j in range(len(total)):
                    total[j] *= factor
                continue
            for j in range(groups):
                # The last term keeps an unused weight's sum from 0, and from slow, tiny numbers.
                fading[row, j] = MEMORY * fading[row, j] + total[j] * total[j] + 1e-290
                total[j] *= share * math.sqrt(samples / (groups * fading[row, j]))


@kernel
def adam_step(
    adam: Moments, weights: Floats, rows: Integers, gradient: Floats, size: float
) -> None:
    """Climb `gradient`, which has a row for each of these `rows` of the weights."""
    never_inline()
    means, squares, powers = adam
    for i in range(len(rows)):
        row = rows[i]
        powers[row, 0] *= BETA_1 if powers[row, 0] > 1e-20 else 0.0  # Tiny numbers are slow.
        powers[row, 1] *= BETA_2 if powers[row, 1] > 1e-20 else 0.0
        first, second = size / (1 - powers[row, 0]), 1 / (1 - powers[row, 1])
        change, mean, square, moved = gradient[i], means[row], squares[row], weights[row]
        for j in range(len(change)):
            mean[j] = m = BETA_1 * mean[j] + (1 - BETA_1) * change[j] + 1e-150
            square[j] = v = BETA_2 * square[j] + (1 - BETA_2) * change[j] * change[j] + 1e-150
            moved[j] += first * m / (math.sqrt(second * v) + EPSILON)

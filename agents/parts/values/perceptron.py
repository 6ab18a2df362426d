"""The arithmetic of a multilayer perceptron. Both engines call this same machine code.

All units are numbered in one run, from the inputs to the outputs. `layers[k]` holds the first
unit of layer k and the one past its last. `weights[i, j]` leads from unit i to the j-th unit of
the next layer. With no hidden layer it is linear in its inputs.
"""

import math

from gridworld_env.jit import inline, kernel

from ..arrays import Flags, Floats, Integers
from .gradient import list_row
from .inlining import never_inline

DIVERGED = (
    "the network diverged: its loss is NaN or infinite, because its steps are too large for these "
    "rewards and observations. Make a new agent with a smaller learning_rate, or leave "
    "learning_rate out, which sizes the steps automatically"
)


@inline
def activate(sums: Floats) -> None:
    """Turn each z into z / √(1 + z²): the shape of tanh z, and several times quicker."""
    for j in range(len(sums)):
        square = 1 + sums[j] * sums[j]
        sums[j] *= math.sqrt(square) / square  # Written so, an overflow gives NaN and not 0.


@inline
def activation_derivative(unit: float) -> float:
    """The derivative of `activate` where it gave this value."""
    slack = max(1 - unit * unit, 0.0)
    return slack * math.sqrt(slack)


@inline
def _load(layers: Integers, units: Floats, inputs: Floats, index: int, n_features: int) -> None:
    """Set the inputs to a row of features, and narrow their layer to leave out zeros at its ends.

    With no features, the one input that is on is `index`. Any input past the features stays 1.
    """
    if n_features == 0:
        layers[0, 0], layers[0, 1] = index, index + 1
        return
    for i in range(n_features):
        units[i] = inputs[index, i]
    first, end = 0, layers[1, 0]
    while first < end and units[first] == 0:
        first += 1
    while end > first and units[end - 1] == 0:
        end -= 1
    layers[0, 0], layers[0, 1] = first, end


@kernel
def forward(
    weights: Floats, layers: Integers, units: Floats, inputs: Floats, index: int, n_features: int
) -> None:
    """Fill `units` from the inputs upward. The outputs are linear."""
    never_inline()
    _load(layers, units, inputs, index, n_features)
    for k in range(1, len(layers) - 1):
        hidden = units[layers[k, 0] : layers[k, 1]]
        for j in range(len(hidden)):
            hidden[j] = 0.0
        for i in range(layers[k - 1, 0], layers[k - 1, 1]):
            unit, row = units[i], weights[i]
            for j in range(len(hidden)):
                hidden[j] += unit * row[j]
        activate(hidden)
    # There are few outputs, so here it is quicker to sum one at a time.
    first, end = layers[-2, 0], layers[-2, 1]
    hidden, rows, outputs = units[first:end], weights[first:end], units[layers[-1, 0] :]
    for j in range(len(outputs)):
        total = 0.0
        for i in range(len(hidden)):
            total += hidden[i] * rows[i, j]
        if not math.isfinite(total * total):
            raise ValueError(DIVERGED)
        outputs[j] = total


@kernel
def backward(weights: Floats, layers: Integers, units: Floats, deltas: Floats) -> float:
    """Fill `deltas` from the outputs downward, and return |∇f|².

    A unit's delta is the derivative of some f by the sum that enters the unit. So the derivative
    of f by a weight is the unit below it times the delta above it.
    """
    never_inline()
    square = 0.0
    for k in range(len(layers) - 1, 0, -1):
        above = deltas[layers[k, 0] : layers[k, 1]]
        unit_squares = delta_squares = 0.0
        for j in range(len(above)):
            delta_squares += above[j] * above[j]
        for i in range(layers[k - 1, 0], layers[k - 1, 1]):
            unit_squares += units[i] * units[i]
            if k > 1:
                total, row = 0.0, weights[i]
                for j in range(len(above)):
                    total += row[j] * above[j]
                deltas[i] = total * activation_derivative(units[i])
        square += unit_squares * delta_squares
    return square


@kernel
def add_gradient(
    total: Floats, size: float, layers: Integers, units: Floats, deltas: Floats
) -> None:
    """total ← total + size · ∇f, where `total` has the shape of the weights."""
    never_inline()
    for k in range(1, len(layers)):
        above = deltas[layers[k, 0] : layers[k, 1]]
        for i in range(layers[k - 1, 0], layers[k - 1, 1]):
            factor, row = size * units[i], total[i]
            for j in range(len(above)):
                row[j] += factor * above[j]


@kernel
def list_rows(
    layers: Integers,
    units: Floats,
    is_listed: Flags,
    rows: Integers,
    count: int,
    sizes: Floats,
    size: float,
) -> int:
    """List the rows of weights in which ∇f is not 0, as `Gradient.include` does."""
    never_inline()
    for k in range(len(layers) - 1):
        for i in range(layers[k, 0], layers[k, 1]):
            if units[i] != 0:
                sizes[i] = size
                count = list_row(i, is_listed, rows, count)
    return count


@kernel
def forward_each(
    weights: Floats,
    layers: Integers,
    units: Floats,
    inputs: Floats,
    n_features: int,
    table: Floats,
) -> None:
    """Fill `table[i]` with the outputs for `inputs[i]`."""
    never_inline()
    for i in range(len(inputs)):
        forward(weights, layers, units, inputs, i, n_features)
        for j in range(table.shape[1]):
            table[i, j] = units[layers[-1, 0] + j]

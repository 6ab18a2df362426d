"""The one multilayer perceptron that all neural agents use."""

import copy
import math
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np

from ..compiling import Compilable
from ..training.agent import MOST_TABLE_ENTRIES
from ..training.choices import Floats
from .arithmetic import add_gradient, backward, forward, forward_each_input


class Network(Compilable):
    """Layers of the given sizes, from the inputs to the outputs. `arithmetic` describes the arrays.

    The last input is always 1, which gives the first hidden layer its biases. Later layers have
    none: a bias moves the outputs of all states at once, which undoes what was learned elsewhere.
    They start orthogonal, so that a step on one output hardly moves the others.
    """

    sharpness: ClassVar[float] = 6.0
    """The spread of the first layer's weights. This much tells nearby vectors apart."""

    largest_output: ClassVar[float] = 2.0
    """How large the outputs can grow before the network learns worse."""

    def __init__(self, sizes: Sequence[int], rng: np.random.Generator) -> None:
        self.n_inputs, self.n_outputs, self.first_output = sizes[0], sizes[-1], sum(sizes[:-1])
        shape = self.first_output, max(sizes[1:])
        if math.prod(shape) > MOST_TABLE_ENTRIES:
            raise ValueError(
                f"a network with layers of {list(sizes)} units is past the limit of "
                f"{MOST_TABLE_ENTRIES:,} weights: make `hidden` smaller"
            )
        ends = np.cumsum(sizes, dtype=np.int64)
        self.layers = np.stack([ends - sizes, ends], axis=1)
        self.units, self.slopes = np.ones(ends[-1]), np.zeros(ends[-1])
        self.weights = np.zeros(shape)
        first, *later = self.matrices()
        if self.sharpness > 0:
            first[:] = rng.normal(0, self.sharpness / math.sqrt(self.n_inputs), first.shape)
        for matrix in later:
            left, _, right = np.linalg.svd(rng.normal(size=matrix.shape), full_matrices=False)
            matrix[:] = left @ right

    def matrices(self) -> list[Floats]:
        """A view of each layer's weights, with a row for each unit below it."""
        edges = [0, *self.layers[1:, 0], len(self.units)]
        return [
            self.weights[first:middle, : end - middle]
            for first, middle, end in zip(edges, edges[1:], edges[2:], strict=False)
        ]

    def outputs(self, state: Any) -> Floats:
        """The outputs for `state`. The next call reuses the array."""
        self.set_inputs(state)
        forward(self.weights, self.layers, self.units)
        return self.units[self.first_output :]

    def set_inputs(self, state: Any) -> None:
        self.units[: self.n_inputs - 1] = state

    def output_slopes(self) -> Floats:
        """The derivatives of some f by the latest outputs, for the caller to fill in."""
        return self.slopes[self.first_output :]

    def backpropagate(self) -> float:
        """Work out ∇f from `output_slopes`, and return |∇f|²."""
        return backward(self.weights, self.layers, self.units, self.slopes)

    def add_gradient_to(self, total: Floats, size: float) -> None:
        """total ← total + size · ∇f."""
        add_gradient(total, size, self.layers, self.units, self.slopes)

    def shrink_outputs(self, factor: float) -> None:
        """Multiply the outputs for every state by `factor`."""
        self.weights[self.layers[-2, 0] :] *= factor

    def reader(self) -> Self:
        """A network that shares these weights, and whose use leaves this one untouched."""
        twin = copy.copy(self)
        twin.layers, twin.units = self.layers.copy(), self.units.copy()
        return twin


class OneHotNetwork(Network):
    """Takes the number of a state, and reads one row of weights however many states there are.

    That row is the state's own bias, so there is no constant input. The rows start at 0 and the
    outputs are kept small. A step then falls mostly on the row, and spares the other states.
    """

    sharpness = 0.0
    largest_output = 1 / 32

    def set_inputs(self, state: Any) -> None:
        # Every input holds 1, and the input layer is narrowed to this one.
        self.layers[0, 0], self.layers[0, 1] = state, state + 1

    def shrink_outputs(self, factor: float) -> None:
        # Hidden units this small are all but linear, and the later layers should keep their size.
        for i in range(self.n_inputs):
            for j in range(self.weights.shape[1]):
                self.weights[i, j] *= factor

    def table(self) -> Floats:
        """The outputs for every state."""
        table, reader = np.empty((self.n_inputs, self.n_outputs)), self.reader()
        forward_each_input(self.weights, reader.layers, reader.units, table)
        return table

"""Values that are computed from features: linearly, or through hidden layers."""

import math
from collections.abc import Sequence

import numpy as np

from gridworld_env.jit import interpreted, pays_to_compile

from ...compiling import numbers
from ..acting.mask import ActionMask
from ..arrays import Floats, State, refuse_too_many
from ..part import saved
from . import perceptron
from .gradient import Gradient
from .tables import Values

SHARPNESS = 6.0  # The spread of the first layer's weights. This much tells nearby vectors apart.


class Network(Values):
    """Each value is `start + scale * output`. `perceptron` describes the arrays.

    Without `normalize`, the scale is 1 and a step is plain gradient descent. With it, each step is
    divided by |∇v|² (as in normalised least mean squares), and behind hidden layers the scale
    follows the largest target (as in van Hasselt et al., 2016). Then a step of size η moves the
    value about the fraction η of the way to its target, whatever the scale of the rewards.

    `features` has a row for each state. With no columns, the input is one-hot, and only the state's
    own row of weights is read. Those rows start at 0 and the outputs are kept small, so that a step
    falls mostly on that row and spares the other states. Other features get a constant input, which
    gives the first hidden layer its biases. Later layers have none, since a bias moves all states
    at once. They start orthogonal, so that a step on one output hardly moves the others.
    """

    _saved = saved("weights", "scale")
    _never_changes = Values._never_changes | {"n_outputs", "is_one_hot", "is_linear"}

    def __init__(
        self,
        mask: ActionMask,
        features: Floats,
        hidden: Sequence[int],
        start: float,
        normalize: bool,
    ) -> None:
        self.mask, self.input_rows, self.start, self.normalize = mask, features, start, normalize
        self.n_features, self.n_outputs = features.shape[1], self.count_outputs()
        self.is_one_hot, self.is_linear = self.n_features == 0, not hidden
        self.n_inputs = len(features) if self.is_one_hot else self.n_features + bool(hidden)
        sizes = [self.n_inputs, *hidden, self.n_outputs]
        self.first_output, width = sum(sizes[:-1]), max(sizes[1:])
        refuse_too_many(self.first_output * width, f"a network with layers of {sizes} units")
        ends = np.cumsum(sizes, dtype=np.int64)
        self.layers = np.stack([ends - sizes, ends], axis=1)
        self.units, self.deltas = np.ones(ends[-1]), np.zeros(ends[-1])
        self.weights = np.zeros((self.first_output, width))
        self.scale = 0.0 if normalize and hidden else 1.0

    def count_outputs(self) -> int:
        return self.mask.n_actions

    def randomize(self, rng: np.random.Generator) -> None:
        """Give the weights around the hidden layers their first values."""
        first, *later = self.matrices()
        if not self.is_one_hot:
            first[:] = rng.normal(0, SHARPNESS / math.sqrt(self.n_inputs), first.shape)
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

    def plain_microseconds(self) -> float:
        in_use = self.matrices()[self.is_one_hot :]  # Of one-hot inputs, a step reads one row.
        return 50 + 2.0 * sum(matrix.size for matrix in in_use)

    def row(self, state: int) -> Floats:
        known = self.as_state(state)
        self.forward(known)
        outputs, row = numbers(self.units[self.first_output :]), self.mask.spare_row()
        for action in range(self.n_outputs):
            row[action] = self.start + self.scale * outputs[action]
        return self.mask.masked(row, known)

    def value(self, state: int, action: int) -> float:
        return self.start + self.scale * float(self.units[self.output_for(state, action)])

    def correct(self, state: int, action: int, size: float, error: float) -> None:
        if error != 0:  # It is, for as long as the scale is 0.
            error = self.aim(state, action, error)
            size = self.backpropagate(size) / self.scale
            perceptron.add_gradient(
                self.weights, size * error, self.layers, self.units, self.deltas
            )

    def mark(self, z: Gradient, state: int, action: int, size: float, error: float) -> None:
        self.aim(state, action, error)
        self.add_to(z, self.backpropagate(size), 1.0)

    def unmark(self, z: Gradient, state: int, action: int) -> None:
        column = self.output_for(state, action) - self.first_output
        for i in range(self.layers[0, 0], self.layers[0, 1]):
            if self.units[i] != 0:
                z.sums[i, column] = 0.0

    def add_gradient(self, total: Gradient, state: int, by_action: Floats, size: float) -> None:
        self.forward(self.as_state(state))
        for action in range(self.n_outputs):
            self.deltas[self.first_output + action] = by_action[action]
        perceptron.backward(self.weights, self.layers, self.units, self.deltas)
        self.add_to(total, 1.0, size)

    def table(self) -> Floats:
        if not len(self.input_rows):
            raise TypeError(
                "a Box is not discrete, so there is no table of q, values or policy: "
                "use predict(observation), or in a rule, action_value(state, action)"
            )
        layers, units = self.layers.copy(), self.units.copy()  # Another thread may be learning.
        outputs = np.empty((len(self.input_rows), self.n_outputs))
        with interpreted(not pays_to_compile(len(outputs) * self.plain_microseconds() / 5)):
            perceptron.forward_each(
                self.weights, layers, units, self.input_rows, self.n_features, outputs
            )
        table = self.start + self.scale * outputs
        table = np.where(self.mask.flags, table.reshape(self.mask.flags.shape), -math.inf)
        table.flags.writeable = False
        return table

    def copy_from(self, other: "Network") -> None:
        """Take on the weights of a network of the same shape."""
        self.scale = other.scale
        for i in range(self.first_output):
            self.weights[i, :] = other.weights[i]

    def forward(self, state: State) -> None:
        if isinstance(state, np.ndarray):  # A vector is a table of features with one row.
            features, index = state[None], 0
            features.flags.writeable = False  # As `input_rows` is, so that one kernel takes both.
        else:
            features, index = self.input_rows, state
        perceptron.forward(self.weights, self.layers, self.units, features, index, self.n_features)

    def output_for(self, state: int, action: int) -> int:
        """Compute v(state, action), and return the unit that holds it."""
        self.forward(self.as_state(state))
        return self.first_output + action

    def aim(self, state: int, action: int, error: float) -> float:
        """Pick out one output, and make room for its target. Returns the error then left."""
        output = self.output_for(state, action)
        distance = self.scale * float(self.units[output]) + error
        if self.make_room_for(distance):
            error = distance - self.scale * float(self.units[self.output_for(state, action)])
        for unit in range(self.first_output, self.first_output + self.n_outputs):
            self.deltas[unit] = 1.0 if unit == output else 0.0
        return error

    def backpropagate(self, size: float) -> float:
        """Work out that output's gradient, and return what a step of `size` multiplies it by."""
        square = float(perceptron.backward(self.weights, self.layers, self.units, self.deltas))
        return size / square if self.normalize and square > 0 else size

    def add_to(self, total: Gradient, factor: float, size: float) -> None:
        perceptron.add_gradient(total.sums, factor, self.layers, self.units, self.deltas)
        total.count = perceptron.list_rows(
            self.layers, self.units, total.is_listed, total.rows, total.count, total.sizes, size
        )

    def make_room_for(self, distance: float) -> bool:
        """Raise the scale if a target this far from `start` needs it, and keep the values."""
        if self.is_linear or not self.normalize:
            return False
        needed = abs(distance) * (32 if self.is_one_hot else 0.5)  # Larger outputs learn worse.
        if needed <= self.scale:
            return False
        factor = self.scale / (2 * needed) if self.scale > 0 else 1.0  # To spare, so this is rare.
        # Behind one-hot inputs the hidden units are all but linear, so the first layer can shrink.
        first = 0 if self.is_one_hot else self.layers[-2, 0]
        for i in range(first, self.n_inputs if self.is_one_hot else self.first_output):
            for j in range(self.weights.shape[1]):
                self.weights[i, j] *= factor
        self.scale = 2 * needed
        return True


class PairNetwork(Network):
    """`features` has a row for each state and action, and there is one output."""

    def count_outputs(self) -> int:
        return 1

    def row(self, state: int) -> Floats:
        row = self.mask.spare_row()
        for action in range(self.mask.n_actions):
            row[action] = self.value(state, action)
        return self.mask.masked(row, state)

    def add_gradient(self, total: Gradient, state: int, by_action: Floats, size: float) -> None:
        for action in range(self.mask.n_actions):
            self.deltas[self.output_for(state, action)] = by_action[action]
            perceptron.backward(self.weights, self.layers, self.units, self.deltas)
            self.add_to(total, 1.0, size)

    def output_for(self, state: int, action: int) -> int:
        self.forward(self.as_state(state) * self.mask.n_actions + action)
        return self.first_output

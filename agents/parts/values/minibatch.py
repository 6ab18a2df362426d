"""Fits a network to many targets at once, by products of matrices.

A state that a batch holds several times goes through the network once.
"""

import math

import numpy as np

from gridworld_env.jit import kernel

from ...compiling import compiled_as
from ..arrays import Flags, Floats, Integers
from .inlining import never_inline
from .network import Network
from .optimizers import Adam, Moments, adam_step
from .perceptron import DIVERGED, activate, activation_derivative

Layout = tuple[
    Floats, Integers, Floats, int
]  # A network's weights, layers, features and their count.
States = Integers | Floats  # Numbers, or for a `Box`, a vector for each.


@compiled_as(lambda net, states: lambda net, states: (net.input_rows, states, net.mask.flags))
def _located(net: Network, states: np.ndarray) -> tuple[Floats, Integers, Flags]:
    """A table of features, the rows of `states` in it, and each row's available actions."""
    if states.ndim == 1:
        return net.input_rows, states, net.mask.flags
    states.flags.writeable = False  # As `features` is, so that one compiled kernel takes both.
    return states, np.arange(len(states)), states[:, -net.n_outputs :] != 0


class Minibatch(Adam):
    """Descends the mean Huber loss of a batch, with Adam."""

    def best_values(self, net: Network, states: States) -> Floats:
        """The largest v(s, ·) for each s of `states`; 0 where there is no action."""
        features, indices, available = _located(net, states)
        network = net.weights, net.layers, features, net.n_features
        return _maxima(network, indices, available, net.start, net.scale)

    def fit(
        self, net: Network, states: States, actions: Integers, targets: Floats, size: float
    ) -> None:
        """Take one step that brings each v(state, action) nearer to its target."""
        if net.normalize:
            net.make_room_for(np.abs(targets - net.start).max())
        if net.scale > 0:
            features, indices, _ = _located(net, states)
            network = net.weights, net.layers, features, net.n_features
            targets = (targets - net.start) / net.scale
            moments = self.means, self.squares, self.powers
            _descend(network, indices, actions, targets, moments, size)


@kernel
def _maxima(
    network: Layout, indices: Integers, available: Flags, start: float, scale: float
) -> Floats:
    never_inline()
    distinct, places = _distinct(indices)
    outputs, best = _forward(network, distinct)[-1], np.empty(len(indices))
    for i in range(len(indices)):
        top = -math.inf
        for action in range(outputs.shape[1]):
            top = max(top, outputs[places[i], action]) if available[indices[i], action] else top
        best[i] = start + scale * top if top > -math.inf else 0.0
    return best


@kernel
def _descend(
    network: Layout,
    indices: Integers,
    actions: Integers,
    targets: Floats,
    adam: Moments,
    size: float,
) -> None:
    never_inline()
    weights, layers, _, n_features = network
    distinct, places = _distinct(indices)
    units = _forward(network, distinct)
    deltas = np.zeros(units[-1].shape)  # Of minus the loss, by the sums that enter a layer.
    for i in range(len(indices)):
        error = targets[i] - units[-1][places[i], actions[i]]
        deltas[places[i], actions[i]] += min(max(error, -1.0), 1.0) / len(indices)
    for k in range(len(layers) - 2, 0, -1):
        hidden, gradient = units[k], units[k].T @ deltas
        deltas = deltas @ _matrix(weights, layers, k).T
        for i in range(len(hidden)):
            for j in range(hidden.shape[1]):
                deltas[i, j] *= activation_derivative(hidden[i, j])
        adam_step(adam, weights, np.arange(layers[k, 0], layers[k, 1]), gradient, size)
    if n_features == 0:
        adam_step(adam, weights, distinct, deltas, size)
    else:
        adam_step(adam, weights, np.arange(layers[1, 0]), units[0].T @ deltas, size)


@kernel
def _forward(network: Layout, indices: Integers) -> list[Floats]:
    """The units of each layer, with a row for each index. One-hot inputs have no columns."""
    never_inline()
    weights, layers, features, n_features = network
    inputs = np.ones((len(indices), layers[1, 0] if n_features else 0))
    sums = np.empty((len(indices), layers[1, 1] - layers[1, 0]))
    for i in range(len(indices)):
        for j in range(n_features):
            inputs[i, j] = features[indices[i], j]
        for j in range(0 if n_features else sums.shape[1]):
            sums[i, j] = weights[indices[i], j]
    units = [inputs, inputs @ _matrix(weights, layers, 0) if n_features else sums]
    for k in range(1, len(layers) - 1):
        activate(units[k].reshape(-1))
        units.append(units[k] @ _matrix(weights, layers, k))
    for output in units[-1].flat:
        if not math.isfinite(output * output):
            raise ValueError(DIVERGED)
    return units


@kernel
def _matrix(weights: Floats, layers: Integers, k: int) -> Floats:
    """The weights from layer k to the next."""
    first, (end, after) = layers[k, 0] if k else 0, layers[k + 1]
    return np.ascontiguousarray(weights[first:end, : after - end])


@kernel
def _distinct(indices: Integers) -> tuple[Integers, Integers]:
    """Each index once, and where each of `indices` is among those."""
    never_inline()
    distinct, places, count = np.empty_like(indices), np.empty_like(indices), 0
    for i in range(len(indices)):
        distinct[count], place = indices[i], 0
        while distinct[place] != indices[i]:
            place += 1
        places[i], count = place, max(count, place + 1)
    return distinct[:count], places

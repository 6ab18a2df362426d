"""Fits a network to many targets at once, in as few calls as plain Python can afford."""

import math
from typing import Any

import numpy as np

from gridworld_env.jit import kernel

from ..compiling import compiled_as
from .arrays import Flags, Floats, Integers
from .gradient import Gradient
from .inlining import never_inline
from .network import Network
from .optimizers import Adam
from .part import Part, declare
from .perceptron import add_gradient, backward, forward, list_rows


@compiled_as(lambda net, states: lambda net, states: (net.input_rows, states, net.legal.flags))
def _located(net: Network, states: Any) -> tuple[Floats, Integers, Flags]:
    """A table of features, the rows of `states` in it, and each row's available actions."""
    if states.ndim == 1:
        return net.input_rows, states, net.legal.flags
    states.flags.writeable = False  # As `features` is, so that one compiled kernel takes both.
    return states, np.arange(len(states)), states[:, -net.n_outputs :] != 0


class Minibatch(Part):
    """Descends the mean Huber loss of a batch, with Adam."""

    stored = declare("adam")

    def __init__(self, network: Network) -> None:
        self.gradient, self.adam = Gradient(network.weights), Adam(network)

    def best_values(self, network: Network, states: Any) -> Floats:
        """The largest v(s, ·) for each s of `states`."""
        features, indices, available = _located(network, states)
        return _maxima(network.rows_of(features, indices), indices, available)

    def fit(self, net: Network, states: Any, actions: Integers, goals: Floats, size: float) -> None:
        """Take one step that brings each v(state, action) nearer to its goal."""
        net.make_room_for(max(goals.max() - net.start, net.start - goals.min()))
        if net.scale > 0:
            (features, indices, _), total = _located(net, states), self.gradient
            total.count = _add_huber_gradient(
                (net.weights, net.layers, net.units, net.slopes),
                (features, indices, net.n_features, actions, (goals - net.start) / net.scale),
                (total.sums, total.is_listed, total.rows, total.sizes, size),
            )
            self.adam.rescale(total)
            total.add_to(net.weights)


@kernel
def _maxima(rows: Floats, indices: Integers, available: Flags) -> Floats:
    best = np.empty(len(rows))
    for i in range(len(rows)):
        top = -math.inf
        for action in range(rows.shape[1]):
            top = max(top, rows[i, action]) if available[indices[i], action] else top
        best[i] = top if top > -math.inf else 0.0
    return best


@kernel
def _add_huber_gradient(network: Any, batch: Any, gradient: Any) -> int:
    """Returns how many rows of the gradient are listed."""
    never_inline()
    weights, layers, units, slopes = network
    features, indices, n_features, actions, goals = batch
    sums, is_listed, rows, sizes, size = gradient
    count, first = 0, layers[-1, 0]
    for i in range(len(indices)):
        forward(weights, layers, units, features, indices[i], n_features)
        for unit in range(first, len(units)):
            slopes[unit] = 0.0
        slopes[first + actions[i]] = min(max(goals[i] - units[first + actions[i]], -1.0), 1.0)
        backward(weights, layers, units, slopes)
        add_gradient(sums, 1 / len(indices), layers, units, slopes)
        count = list_rows(layers, units, is_listed, rows, count, sizes, size)
    return count

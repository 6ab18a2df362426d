"""The same perceptron in PyTorch, written as dense layers."""

import numpy as np
import torch


class TorchNetwork:
    def __init__(self, network):
        self.is_one_hot = network.is_one_hot
        self.matrices = [torch.tensor(m, requires_grad=True) for m in network.matrices()]

    def __call__(self, state):
        size = len(self.matrices[0])
        inputs = np.eye(size)[state] if self.is_one_hot else np.append(state[: size - 1], 1)
        units = torch.tensor(inputs)
        for matrix in self.matrices[:-1]:
            sums = units @ matrix
            units = sums / torch.sqrt(1 + sums**2)
        return units @ self.matrices[-1]

    def gradients(self, loss):
        return [gradient.numpy() for gradient in torch.autograd.grad(loss, self.matrices)]

    def after_descent(self, loss, learning_rate):
        pairs = zip(self.matrices, self.gradients(loss), strict=True)
        return [matrix.detach().numpy() - learning_rate * gradient for matrix, gradient in pairs]


def scramble(network):
    """Weights under which every hidden unit is well away from linear."""
    rng = np.random.default_rng(0)
    for matrix in network.matrices():
        matrix[:] = rng.normal(size=matrix.shape)
    return network


def assert_weights(network, expected):
    for matrix, wanted in zip(network.matrices(), expected, strict=True):
        np.testing.assert_allclose(matrix, wanted, rtol=0, atol=1e-12)

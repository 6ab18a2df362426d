"""The tabular learning rules, with a small neural network in place of each table."""

from .action_values import NeuralQLearning, NeuralSarsa
from .policy import NeuralReinforce

__all__ = ["NeuralQLearning", "NeuralReinforce", "NeuralSarsa"]

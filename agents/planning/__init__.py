"""Exact planners: the yardstick for every score."""

from .bellman import value_sweeps
from .errors import GainingLoopError, NoFiniteValueError
from .evaluation import evaluate_policy
from .policies import policy_probabilities
from .solution import Solution
from .solvers import policy_iteration, value_iteration

__all__ = [
    "GainingLoopError",
    "NoFiniteValueError",
    "Solution",
    "evaluate_policy",
    "policy_iteration",
    "policy_probabilities",
    "value_iteration",
    "value_sweeps",
]

"""Exact planners: the yardstick for every score."""

from .bellman import Plan, backward_induction, value_sweeps
from .errors import GainingLoopError, NoFiniteValueError
from .evaluation import evaluate_policy, exit_chances, expected_returns, expected_steps
from .policies import policy_probabilities
from .solution import Solution
from .solvers import policy_iteration, value_iteration
from .step_rewards import PolicyRange, thresholds

__all__ = [
    "GainingLoopError",
    "NoFiniteValueError",
    "Plan",
    "PolicyRange",
    "Solution",
    "backward_induction",
    "evaluate_policy",
    "exit_chances",
    "expected_returns",
    "expected_steps",
    "policy_iteration",
    "policy_probabilities",
    "thresholds",
    "value_iteration",
    "value_sweeps",
]

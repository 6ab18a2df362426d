"""Exact planners: the yardstick for every score. Start reading at `textbook.py`."""

from ..policies import policy_probabilities, read_policy
from .bellman import backup
from .counting import Iteration, convergence, iterations
from .errors import GainingLoopError, NoFiniteValueError
from .evaluation import evaluate_policy, exit_chances, expected_returns, expected_steps
from .horizon import Plan, backward_induction, horizon_values
from .solution import Solution
from .solvers import policy_iteration, value_iteration
from .step_rewards import PolicyRange, thresholds
from .textbook import policy_steps, value_sweeps

__all__ = [
    "GainingLoopError",
    "Iteration",
    "NoFiniteValueError",
    "Plan",
    "PolicyRange",
    "Solution",
    "backup",
    "backward_induction",
    "convergence",
    "evaluate_policy",
    "exit_chances",
    "expected_returns",
    "expected_steps",
    "horizon_values",
    "iterations",
    "policy_iteration",
    "policy_probabilities",
    "policy_steps",
    "read_policy",
    "thresholds",
    "value_iteration",
    "value_sweeps",
]

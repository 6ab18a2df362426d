"""The two textbook loops, over a table in which every loop loses reward or is discounted."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import ROUNDING, Floats, Indices
from .elimination import policy_values
from .graph import mixes_quickly
from .improvement import TRUSTED_STEPS, choose_a_way_out, error_per_residual, improve
from .mixing import modified_policy_iteration, sweep_policy_values
from .problem import Problem
from .sweeps import COARSEST, SMALL, polish, settle
from .table import Packed, pack

LARGE = 2_000  # From this many nodes, sweeps usually evaluate a policy sooner than elimination.
FINE_ROUNDS = 8  # The most improvements to make that are below the rounding of the largest value.

# A method solves a table to a tolerance, lists its residuals, and returns the error that is left.
Method = Callable[[Packed, float, list[float]], float]


class Optimum(NamedTuple):
    values: Floats  # For each state.
    rows: Indices  # The best row of each node.
    residuals: list[float]
    error: float


def optimise(problem: Problem, method: Method, tol: float) -> Optimum:
    residuals: list[float] = []
    mixes, found = mixes_quickly(problem.mdp), None
    if mixes and method is iterate_values and problem.groups is None:
        least_leak = problem.leaks.min()
        goal = tol * (least_leak or problem.leaks.mean() / 1000)
        found = modified_policy_iteration(problem, goal, residuals)
        if found and least_leak * TRUSTED_STEPS >= 1:
            # Every step may be the last, so the residual alone proves the error.
            return Optimum(*found, residuals, residuals[-1] / least_leak)
    packed = pack(problem, mixes)
    if found:
        packed.values[packed.nodes[packed.nodes >= 0]] = found[0][packed.nodes >= 0]
    elif mixes and problem.gamma == 1:
        method = iterate_policies
    error = method(packed, tol, residuals) if len(packed.values) else 0.0
    if tol == 0 and problem.gamma < 1 and len(packed.values) > SMALL and not mixes:
        # A discount can leave a far start worth less than the rounding of the values at the goal.
        sizes = abs(packed.state_values())
        if sizes @ problem.mdp.scored_start < COARSEST * sizes.max():
            polish(packed)
    return Optimum(packed.state_values(), packed.chosen_rows(), residuals, error)


def iterate_values(packed: Packed, tol: float, residuals: list[float]) -> float:
    """Sweep until the values have settled. If they are slow to, go on by policy iteration."""
    error = settle(packed, tol, residuals)
    if error is not None:
        return error
    by_sweeps = False
    if not _confirm_sweeps(packed, residuals[-1]):
        choose_a_way_out(packed.table, packed.choices, True)
        by_sweeps = _evaluate(packed, by_sweeps=packed.mixes)
    return _improve_until_stable(packed, tol, residuals, by_sweeps)


def iterate_policies(packed: Packed, tol: float, residuals: list[float]) -> float:
    """Evaluate a policy that is sure to end, and improve it until it stands."""
    choose_a_way_out(packed.table, packed.choices, False)
    by_sweeps = _evaluate(packed, by_sweeps=packed.mixes or len(packed.values) >= LARGE)
    return _improve_until_stable(packed, tol, residuals, by_sweeps)


def _improve_until_stable(
    packed: Packed, tol: float, residuals: list[float], by_sweeps: bool
) -> float:
    """Improve and evaluate, until no new policy comes or this one is within `tol` of the best."""
    seen, fine_rounds = set(), 0
    while True:
        steps, size = error_per_residual(packed.table, packed.values, tol)
        if size == np.inf:
            raise ValueError("the values overflow; use smaller rewards or gamma, or a horizon")

        improved = packed.choices.copy()
        residual = improve(packed.table, packed.values, improved)
        residuals.append(residual)

        seen.add(hash(packed.choices.tobytes()))
        fine_rounds += residual <= ROUNDING * size
        if hash(improved.tobytes()) in seen or fine_rounds > FINE_ROUNDS:
            return 0.0
        if steps * residual <= tol:
            return steps * residual
        packed.choices = improved
        by_sweeps = _evaluate(packed, by_sweeps)


def _evaluate(packed: Packed, by_sweeps: bool) -> bool:
    """Bring the values to those of the policy. Return whether sweeps were enough."""
    if by_sweeps and _evaluate_by_sweeps(packed):
        return True
    packed.values = policy_values(packed.table, packed.choices)
    return False


def _confirm_sweeps(packed: Packed, residual: float) -> bool:
    """If sweeps came to rest on a policy that really has their values, make those exact."""
    swept, size = packed.values, abs(packed.values).max()
    if packed.mixes or not residual <= ROUNDING * size:
        return False
    packed.values = policy_values(packed.table, packed.choices)  # NaN or -inf if it never ends.
    return bool(abs(packed.values - swept).max() <= COARSEST * size)


def _evaluate_by_sweeps(packed: Packed) -> bool:
    """Bring the values to those of the policy, to rounding. Return whether that worked."""
    if packed.mixes:
        return sweep_policy_values(packed.table, packed.choices, packed.values)
    only = packed.table._replace(first_choice=packed.choices, end_choice=packed.choices + 1)
    return settle(dataclasses.replace(packed, table=only), 0.0, []) is not None

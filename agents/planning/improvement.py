"""Policy iteration on a table: evaluate exactly, improve, and repeat."""

import numpy as np

from gridworld_env.jit import kernel

from .arrays import ROUNDING, Floats, Indices
from .bounds import error_per_residual
from .linear import policy_values
from .sweeps import choice_value
from .table import Packed, Table


def iterate_policies(packed: Packed, tol: float, residuals: list[float]) -> float:
    """Improve the policy until its error is within `tol` or rounding, and return that error."""
    table = packed.table
    _choose_a_way_out(table, packed.values, packed.choices)
    packed.values = policy_values(table, packed.choices)
    while True:
        improved = packed.choices.copy()
        residual, switches = _improve(table, packed.values, improved)
        residuals.append(residual)
        if not switches:
            return 0.0
        if residual <= tol:
            steps, _ = error_per_residual(table, packed.values, tol)
            if steps * residual <= tol:
                return steps * residual
        values = policy_values(table, improved)
        if (values - packed.values).sum() <= 0:  # Only ties, blurred by rounding, were switched.
            return residual
        packed.values, packed.choices = values, improved


@kernel
def _choose_a_way_out(table: Table, values: Floats, choices: Indices) -> None:
    """Take the best choices among those that can end or reach an earlier node.

    That policy is sure to end, and so is every strict improvement on it.
    """
    for node in range(len(choices)):
        best = -np.inf
        for choice in range(table.first_choice[node], table.first_choice[node + 1]):
            progress = table.leaks[choice]
            for edge in range(table.first_edge[choice], table.first_edge[choice + 1]):
                if table.targets[edge] < node:
                    progress += table.weights[edge]
            value = choice_value(table, values, choice)
            if progress > 0 and value >= best:
                best, choices[node] = value, choice


@kernel
def _improve(table: Table, values: Floats, choices: Indices) -> tuple[float, int]:
    """Switch to greedy choices, but never for a tie. Return the residual and the switches made."""
    residual, switches = 0.0, 0
    for node in range(len(choices)):
        kept = choice_value(table, values, choices[node])
        best, best_choice = kept, choices[node]
        for choice in range(table.first_choice[node], table.first_choice[node + 1]):
            value = choice_value(table, values, choice)
            if value > best:
                best, best_choice = value, choice
        residual = max(residual, abs(best - values[node]))
        if best - kept > ROUNDING * (abs(best) + abs(table.rewards[best_choice])):
            choices[node] = best_choice
            switches += 1
    return residual, switches

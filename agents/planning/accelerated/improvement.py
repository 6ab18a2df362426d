"""Policy improvement on a table, and the error bound that says when to stop."""

import numpy as np

from ..arrays import ROUNDING, Floats, Indices
from ..kernels import kernel
from .table import Table, choice_value

TRUSTED_STEPS = 1e9  # For longer episodes, a residual at rounding says too little about the error.


@kernel
def choose_a_way_out(table: Table, choices: Indices, keep: bool) -> None:
    """Take the choices likeliest to end or to reach an earlier node, or `keep` fairly likely ones.

    That policy is sure to end, and so is every strict improvement on it.
    """
    for node in range(len(choices)):
        given, best = choices[node], 0.0
        for choice in range(table.first_choice[node], table.end_choice[node]):
            progress = table.leaks[choice]
            for edge in range(table.first_edge[choice], table.first_edge[choice + 1]):
                if table.targets[edge] < node:
                    progress += table.weights[edge]
            if keep and choice == given:
                progress = np.inf if table.leaks[choice] > 0 else 2 * progress
            if progress > best:
                best, choices[node] = progress, choice


@kernel
def improve(table: Table, values: Floats, choices: Indices) -> float:
    """Switch to greedy choices, but never for a tie. Return the Bellman residual."""
    residual = 0.0
    for node in range(len(choices)):
        kept = choice_value(table, values, choices[node])
        best, best_choice = kept, choices[node]
        for choice in range(table.first_choice[node], table.end_choice[node]):
            value = choice_value(table, values, choice)
            if value > best:
                best, best_choice = value, choice
        residual = max(residual, abs(best - values[node]))
        if best - kept > ROUNDING * (abs(best) + abs(table.rewards[best_choice])):
            choices[node] = best_choice
    return float(residual)


@kernel
def error_per_residual(table: Table, values: Floats, tol: float) -> tuple[float, float]:
    """Return N such that error ≤ N × residual if that is within `tol`, and the largest |value|.

    N bounds the expected number of steps of any good policy. It is inf if neither argument holds:

    - If every choice leaks at least l, as under a discount, then N = 1 / l.
    - If every choice made from a constant ceiling M falls at least c below M, as when every step
      costs, then values ± t (M - values) enclose the optimum for t = residual / (c - residual).
      So N = (M - lowest value + 2 tol) / c.
    """
    lowest, highest = np.inf, -np.inf
    for value in values:
        lowest, highest = min(lowest, value), max(highest, value)
        if np.isnan(value):
            return np.inf, np.inf
    size = max(-lowest, highest)
    n_choices = table.end_choice[-1]
    least_leak, ceiling = 1.0, highest
    for choice in range(n_choices):
        least_leak = min(least_leak, table.leaks[choice])
        if table.leaks[choice] > 0 and table.rewards[choice] > ceiling * table.leaks[choice]:
            ceiling = table.rewards[choice] / table.leaks[choice]
    ceiling += 0.25 * (ceiling - lowest)
    least_fall = np.inf
    for choice in range(n_choices):
        least_fall = min(least_fall, ceiling * table.leaks[choice] - table.rewards[choice])
    steps = 1 / least_leak
    if least_fall > 0:
        steps = min(steps, (ceiling - lowest + 2 * tol) / least_fall)
    return float(max(steps, 1.0)), float(size)  # NumPy's floats would warn of inf × 0.

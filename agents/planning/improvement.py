"""Choosing a first policy for a table, and improving on one."""

import numpy as np

from gridworld_env.jit import kernel

from .arrays import ROUNDING, Floats, Indices
from .table import Table, choice_value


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
    return residual

"""Solve values = rewards + weights @ values for one policy of a table."""

import contextlib
from typing import TYPE_CHECKING

import numpy as np

from gridworld_env.jit import kernel

from .arrays import Floats, Indices
from .table import Table

if TYPE_CHECKING:
    from scipy.sparse.linalg import SuperLU

MOST_WORK = 3e8  # Elimination in a band is used up to this many operations,
MOST_STORED = 2e7  # and this many stored numbers.
MOST_STEPS = 1e11  # Past this, LU factors lose the small chance of ending to rounding.


def policy_values(table: Table, choices: Indices) -> Floats:
    """The exact values of a policy that is sure to end."""
    n_nodes = len(choices)
    behind, ahead = _band(table, choices)
    if n_nodes * behind * (ahead + 1) <= MOST_WORK and n_nodes * ahead <= MOST_STORED:
        values = np.empty(n_nodes)
        _eliminate(table, choices, np.empty((n_nodes, ahead)), np.zeros((2, n_nodes)), values)
    else:
        values = _factorise(table, choices).solve(table.rewards[choices])
    if not np.isfinite(values).all():
        raise ValueError("the values overflow; use smaller rewards, a smaller gamma or a horizon")
    return values


def policy_visits(table: Table, choices: Indices, start: Floats) -> Floats:
    """The expected arrivals at each node, under a policy that is sure to end."""
    return _factorise(table, choices).solve(start, trans="T")


def _factorise(table: Table, choices: Indices) -> "SuperLU[np.float64]":
    from scipy import sparse
    from scipy.sparse.linalg import splu

    n_nodes, n_choices = len(choices), int(table.first_choice[-1])
    edges = table.weights, table.targets.view(np.int32), table.first_edge[: n_choices + 1]
    weights = sparse.csr_array(edges, shape=(n_choices, n_nodes))[choices]
    system = sparse.csc_array(sparse.eye_array(n_nodes) - weights)
    with contextlib.suppress(RuntimeError):  # Raised if rounding has made it singular.
        # The diagonal dominates, so pivoting would only add fill.
        factors = splu(system, "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
        steps = factors.solve(np.ones(n_nodes))
        if 0 < steps.min() <= steps.max() < MOST_STEPS:
            return factors
    raise ValueError(
        f"episodes last over {MOST_STEPS:.0e} steps on average, too long to solve for in floating "
        "point. Use a smaller gamma, or a horizon"
    )


@kernel
def _band(table: Table, choices: Indices) -> tuple[int, int]:
    """How far the policy's edges reach to earlier nodes, and to later ones."""
    behind = ahead = 0
    for node in range(len(choices)):
        for edge in range(table.first_edge[choices[node]], table.first_edge[choices[node] + 1]):
            behind = max(behind, node - table.targets[edge])
            ahead = max(ahead, table.targets[edge] - node)
    return behind, ahead


@kernel
def _eliminate(table: Table, choices: Indices, onward: Floats, work: Floats, out: Floats) -> None:
    """Gaussian elimination in the manner of Grassmann, Taksar and Heyman.

    Each node is rewritten to lead only to later ones: `onward[node, k]` is the weight of node + 1
    + k. The pivot is the summed chance of moving on, never 1 minus that of coming back, so no
    digits cancel even if ending takes 1e100 steps.
    """
    n_nodes, row, leaks = len(choices), work[0], work[1]
    for node in range(n_nodes):
        choice = choices[node]
        reward, leak, earliest = table.rewards[choice], table.leaks[choice], node
        for edge in range(table.first_edge[choice], table.first_edge[choice + 1]):
            row[table.targets[edge]] += table.weights[edge]
            earliest = min(earliest, table.targets[edge])
        for earlier in range(earliest, node):
            weight, row[earlier] = row[earlier], 0.0
            if weight > 0:
                reward += weight * out[earlier]
                leak += weight * leaks[earlier]
                later = row[earlier + 1 :]
                for k in range(min(onward.shape[1], len(later))):
                    later[k] += weight * onward[earlier, k]
        row[node] = 0.0
        later = row[node + 1 :]
        width, pivot = min(onward.shape[1], len(later)), leak
        for k in range(width):
            pivot += later[k]
        out[node], leaks[node] = reward / pivot, leak / pivot
        for k in range(width):
            onward[node, k], later[k] = later[k] / pivot, 0.0
    for node in range(n_nodes - 1, -1, -1):
        total = out[node]
        for k in range(min(onward.shape[1], n_nodes - node - 1)):
            total += onward[node, k] * out[node + 1 + k]
        out[node] = total

"""Sweeps in place over a window that moves outward from the exits.

Behind the window the values have settled, and ahead of it the news has not arrived, so a state is
swept a few dozen times however large the world is. Only a sweep of all states can end the work.
"""

import math

import numpy as np

from gridworld_env.jit import inline

from ..arrays import ROUNDING, Floats, Indices, Integers
from ..kernels import charge, kernel
from .improvement import error_per_residual
from .table import Packed, Table, choice_value

POLICY_SWEEPS = 3  # Cheap sweeps that keep the choices, after each one that reconsiders them.
STRIDE = 8  # The layers by which the window advances after each such round.
WIDE = 64  # A window of this many layers is outrunning the values, and waits for them.
ROUNDS = 48  # The rounds that a policy may take for each node that the window has reached.
SMALL = 256  # Up to this many nodes, the window is the whole table.
CHUNK = 2_000_000  # The nodes to visit between chances for Ctrl-C.
ENTRIES_IN_A_VISIT = 12  # Typically, of a node's choices and of the policy sweeps that follow.
COARSEST = 1e-5  # The relative error up to which rounding may excuse missing the tolerance.


def settle(packed: Packed, tol: float, residuals: list[float]) -> float | None:
    """Sweep until the error is provably within `tol`, or down to rounding, and return its bound.

    Returns None once it is better to solve for the values of policies directly.
    """
    table, values, n_nodes = packed.table, packed.values, len(packed.values)
    small = n_nodes <= SMALL
    layers = np.array((0, n_nodes)) if small else packed.layers
    front = len(layers) - 1 if packed.mixes else min(STRIDE, len(layers) - 1)
    window = np.array((0, front, front))  # Its back, its front, and the farthest that it has been.
    changes = np.empty(1024)
    # Elimination costs about as much as √n / 4 rounds. With choices to make, several are needed.
    is_chain = table.end_choice[-1] == n_nodes
    patience = n_nodes * (8 + (1 if is_chain else 8) * math.isqrt(n_nodes) // 4)
    steps, size = error_per_residual(table, values, tol)
    spent = 0
    # A policy that wanders holds the window back, and is soon given up.
    while spent < (
        min(patience, 2 * n_nodes + ROUNDS * layers[window[2]]) if is_chain else patience
    ):
        goal = max(tol / steps, ROUNDING * size / 4)
        most = min(patience - spent, max(2 * n_nodes, 10_000) if is_chain else CHUNK, CHUNK)
        settled, rounds, visits = _sweep_window(
            table, layers, values, packed.choices, window, goal, most, changes
        )
        residuals += changes[:rounds].tolist()
        spent += visits
        charge(_sweep_window, ENTRIES_IN_A_VISIT * visits)
        if settled:
            steps, size = error_per_residual(table, values, tol)
            error = steps * (residuals[-1] + ROUNDING * size / 8)
            if error <= tol:
                return error
            if steps == np.inf or residuals[-1] <= ROUNDING * size / 4:
                return error if error < COARSEST * size and not small else None
    return None


def polish(packed: Packed) -> None:
    """Go on until each value is down to its own rounding, and not just that of the largest."""
    n_nodes, front = len(packed.values), min(STRIDE, len(packed.layers) - 1)
    state = packed.table, packed.layers, packed.values, packed.choices, np.array((0, front, front))
    patience, settled = n_nodes * (ROUNDS + 4 * math.isqrt(n_nodes)), False
    while patience > 0 and not settled:
        settled, _, visits = _sweep_window(*state, 0.0, min(patience, CHUNK), np.empty(1024))
        patience -= visits
        charge(_sweep_window, ENTRIES_IN_A_VISIT * visits)


@inline
def sweep_greedily(table: Table, values: Floats, choices: Indices, start: int, stop: int) -> float:
    """Give each node in turn its best choice and that choice's value. Return the largest change."""
    change = 0.0
    for node in range(np.uint64(start), np.uint64(stop)):
        best, best_choice = -np.inf, table.first_choice[node]
        for choice in range(table.first_choice[node], table.end_choice[node]):
            value = choice_value(table, values, choice)
            if value > best:
                best, best_choice = value, choice
        moved = abs(best - values[node])
        change = max(change, moved if moved > ROUNDING / 8 * abs(best) else 0.0)
        values[node], choices[node] = best, best_choice
    return change


@inline
def sweep_policy(table: Table, values: Floats, choices: Indices, start: int, stop: int) -> None:
    """Give each node in turn the value of the choice that it has."""
    for node in range(np.uint64(start), np.uint64(stop)):
        values[node] = choice_value(table, values, choices[node])


@kernel
def _sweep_window(
    table: Table,
    layers: Integers,
    values: Floats,
    choices: Indices,
    window: Integers,
    goal: float,
    max_visits: int,
    changes: Floats,
) -> tuple[bool, int, int]:
    """Go on until a sweep of all nodes changes none by more than `goal`, or a limit is reached.

    Returns whether the goal was met, the rounds made and the nodes visited.
    """
    n_layers = len(layers) - 1
    rounds = visits = 0
    while rounds < len(changes) and visits < max_visits:
        back, front = window[0], window[1]
        window[2] = reached = max(window[2], front)
        largest, first_moving, last_moving = 0.0, -1, -1
        for layer in range(back, front):
            change = sweep_greedily(table, values, choices, layers[layer], layers[layer + 1])
            largest = max(largest, change)
            if change > goal / 2:
                last_moving = layer
                if first_moving < 0:
                    first_moving = layer
        changes[rounds] = largest
        rounds += 1
        visits += layers[front] - layers[back]
        if largest <= goal and front - back == n_layers:
            return True, rounds, visits
        if first_moving < 0:
            window[0] = max(reached - 2, 0) if reached < n_layers else 0
            window[1] = min(reached + STRIDE, n_layers)
            continue

        for _ in range(POLICY_SWEEPS):
            sweep_policy(table, values, choices, layers[first_moving], layers[last_moving + 1])
        window[0] = max(first_moving - 2, 0)
        window[1] = min(last_moving + 1 + STRIDE, max(first_moving + WIDE, reached), n_layers)
    return False, rounds, visits

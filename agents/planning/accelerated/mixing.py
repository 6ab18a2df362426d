"""Modified policy iteration, for problems in which every state is a few steps from every other.

Random MDPs have no outward order, and eliminating their states fills the whole matrix. But sweeps
soon leave the same error in every state, and that one can be solved for and removed.
"""

import numpy as np

from ..arrays import ROUNDING, Floats, Indices, Outcomes, outcomes_of
from ..kernels import kernel
from .improvement import TRUSTED_STEPS
from .problem import Problem
from .table import Table, choice_value

ROUGH = 0.3  # The share of the residual that an early evaluation may leave.
STALLED = 8  # Give up after this many sweeps or rounds that do not halve the change.


def modified_policy_iteration(
    problem: Problem, goal: float, residuals: list[float]
) -> tuple[Floats, Indices] | None:
    """Values whose residual is within `goal` or rounding, and their greedy rows; None if slow."""
    mdp, n_states = problem.mdp, problem.mdp.n_states
    states, room = np.arange(n_states + 1, dtype=np.uint32), len(mdp.next_states)
    rewards, leaks, values, leads = np.zeros((4, n_states))
    edges = np.empty(room, np.uint32), np.empty(room)
    chain = Table(states[:-1], states[1:], np.zeros_like(states), rewards, leaks, *edges)
    rows, drift = np.zeros(n_states, np.uint32), np.inf
    can_end = mdp.terminated.any() or problem.gamma == 1
    going_on = mdp.probabilities * ~mdp.terminated if can_end else mdp.probabilities
    going_on.flags.writeable = False  # Or Numba would compile for both kinds.
    fixed = outcomes_of(mdp), going_on, problem.gamma, problem.rewards, problem.leaks
    changes: list[float] = []
    left = 0.0  # The residual of the policy's own equation.
    leaked = 0.0
    while not _stalled(changes):
        changes.append(left + _improve(*fixed, values, leads, drift, rows, chain))
        residuals.append(changes[-1])
        if changes[-1] <= max(goal, ROUNDING * abs(values).max()):
            return values, rows
        # Evaluate roughly while the policy is still changing much.
        share, before = min(ROUGH, changes[-1] / changes[0]), values.copy()
        if can_end or abs(leaks.sum() - leaked) > leaked / 100:  # The remedy goes by the leaks.
            remedy, leaked = _remedy(chain, chain.first_choice), leaks.sum()
        left = _relax(chain, chain.first_choice, values, remedy, goal, share * changes[-1])
        if left == np.inf:
            break
        moved = values - before  # No q can have gained on another by more than the span of this.
        drift = moved.max(initial=0.0) - moved.min(initial=0.0) if can_end else np.ptp(moved)
    return None


def sweep_policy_values(table: Table, choices: Indices, values: Floats) -> bool:
    """Bring `values` to those of a policy, to rounding. Return whether that worked."""
    return _relax(table, choices, values, _remedy(table, choices), 0.0, 0.0) < np.inf


def _remedy(table: Table, choices: Indices) -> Floats | None:
    """What to add to the values for each unit by which a sweep raised their mean."""
    # An error of e in every state would make one sweep change the values by -e × `removed`.
    removed = np.zeros(len(choices))
    _sweep(table._replace(rewards=table.leaks), removed, choices, removed, np.inf)
    mean = removed.mean()
    return (1 - removed) / mean if mean * TRUSTED_STEPS >= 1 else None


def _relax(
    table: Table, choices: Indices, values: Floats, remedy: Floats | None, goal: float, rough: float
) -> float:
    """Sweep until the change is within `goal` or `rough`, and return it; inf if it stalls.

    Only a change within `goal` is also a bound on the residual.
    """
    changes: list[float] = []
    while remedy is not None and not _stalled(changes):
        change, goal_in_reach = _sweep(table, values, choices, remedy, goal)
        changes.append(change)
        if change <= max(goal_in_reach, rough):
            return change
    return np.inf


def _stalled(changes: list[float]) -> bool:
    return len(changes) > STALLED and not min(changes[-STALLED:]) < min(changes[:-STALLED]) / 2


@kernel
def _sweep(
    table: Table, values: Floats, choices: Indices, remedy: Floats, goal: float
) -> tuple[float, float]:
    """Return the largest change, and `goal` as rounding allows it. Short of that, add a remedy."""
    total = largest = size = 0.0
    for node in range(np.uint64(len(values))):
        value = choice_value(table, values, choices[node])
        change, values[node] = value - values[node], value
        total, largest, size = total + change, max(largest, abs(change)), max(size, abs(value))
    goal, mean = max(goal, ROUNDING / 2 * size), total / len(values)
    if largest > goal:
        for node in range(np.uint64(len(values))):
            values[node] += mean * remedy[node]
    return (largest, goal) if np.isfinite(mean) else (np.inf, 0.0)


@kernel
def _improve(
    mdp: Outcomes,
    going_on: Floats,
    gamma: float,
    rewards: Floats,
    leaks: Floats,
    values: Floats,
    leads: Floats,
    drift: float,
    rows: Indices,
    chain: Table,
) -> float:
    """Make `rows` greedy, copy them into `chain`, and return the most that a state gains by it.

    `leads` is by how much each row is sure to beat the state's next best. While that lasts, the
    others need no look.
    """
    gain, is_first = 0.0, drift == np.inf
    n_actions, one = np.uint64(mdp.n_actions), np.uint64(1)
    for state in range(np.uint64(len(values))):
        leads[state] -= drift
        if leads[state] > 0:
            continue
        best = second = -np.inf
        kept = 0.0
        best_row = first_row = state * n_actions
        for row in range(first_row, first_row + n_actions):
            onward = 0.0
            if not is_first and leaks[row] < 1:
                for i in range(np.uint64(mdp.offsets[row]), np.uint64(mdp.offsets[row + one])):
                    onward += going_on[i] * values[np.uint32(mdp.next_states[i])]
            q = rewards[row] + gamma * onward
            kept = q if row == rows[state] and not is_first else kept
            best_row = np.uint64(row) if q > best else best_row
            best, second = max(best, q), max(second, min(best, q))
        leads[state], gain = best - second, max(gain, abs(best - kept))
        if is_first:
            longest = 0
            for row in range(first_row, first_row + n_actions):
                longest = max(longest, mdp.offsets[row + one] - mdp.offsets[row])
            chain.first_edge[state + one] = chain.first_edge[state] + longest
        elif best_row == rows[state]:
            continue

        # A state has room for its longest row. As in any table, a row is repeated until it leaves.
        rows[state], leaving = best_row, leaks[best_row]
        at, end = np.uint64(mdp.offsets[best_row]), np.uint64(mdp.offsets[best_row + one])
        edges = range(chain.first_edge[state], chain.first_edge[state + one])
        for edge in edges:
            target = mdp.next_states[at] if at < end and leaks[best_row] < 1 else np.int32(state)
            weight = 0.0 if target == np.int32(state) else gamma * going_on[at]
            chain.targets[edge], chain.weights[edge] = target, weight
            leaving, at = leaving + weight, at + one
        share = 1 / leaving
        for edge in edges:
            chain.weights[edge] *= share
        chain.rewards[state], chain.leaks[state] = (
            share * rewards[best_row],
            share * leaks[best_row],
        )
    return gain

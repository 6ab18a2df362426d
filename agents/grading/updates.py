"""Any tabular rule, right or wrong, as a list of updates of one form:

q[state, action] ← keep · q[state, action] + gain + reach · (a backup of q[next_state])
"""

import math
from typing import NamedTuple

import numpy as np

from gridworld_env.jit import inline, kernel

from ..planning.arrays import Flags, Floats, Integers

# A backup is one of these, or the index of an action.
MAX, MIN, MEAN, SUM, ARGMAX, NEAREST_ZERO, EPSILON_GREEDY, SOFTMAX, AS_BEFORE = range(-10, -1)


class Updates(NamedTuple):
    """One entry for each update.

    Attributes:
        when: the step of the log at which it is made. They are in this order.
        spread: ε or the temperature, for the backups that have one.
        whole_row: whether all the state's actions get the new value.
        waits: whether it is written only with the next, as in a loop over a vector's steps.
        summed: whether updates that are written together add up, or the last one stands.
    """

    when: Integers
    states: Integers
    actions: Integers
    keep: Floats
    gain: Floats
    reach: Floats
    next_states: Integers
    backups: Integers
    spread: Floats
    whole_row: Flags
    waits: Flags
    summed: bool


@kernel
def apply(q: Floats, weights: Floats, updates: Updates, first: int, end: int, single: bool) -> None:
    """Make some of the updates, in place. A backup leaves out the actions of weight 0."""
    future, results, unwritten = 0.0, np.empty(end - first), first
    for i in range(first, end):
        state, action, backup = updates.states[i], updates.actions[i], updates.backups[i]
        if updates.reach[i] != 0 and backup != AS_BEFORE:
            future = _backup(q, weights, updates.next_states[i], backup, updates.spread[i])
        new = updates.keep[i] * q[state, action] + updates.gain[i]
        if updates.reach[i] != 0:
            new += updates.reach[i] * future
        results[i - first] = new - q[state, action] if updates.summed else new
        if not updates.waits[i] or i + 1 == end:
            for j in range(unwritten, i + 1):
                _write(q, updates, j, results[j - first], single)
            unwritten = i + 1


@inline
def _write(q: Floats, updates: Updates, i: int, result: float, single: bool) -> None:
    state, action = updates.states[i], updates.actions[i]
    new = q[state, action] + result if updates.summed else result
    q[state, action] = np.float32(new) if single else new
    if updates.whole_row[i]:
        for other in range(q.shape[1]):
            q[state, other] = q[state, action]


@inline
def _backup(q: Floats, weights: Floats, state: int, backup: int, spread: float) -> float:
    if backup >= 0:
        return float(q[state, backup])
    most, least, nearest, total, weight, best = -math.inf, math.inf, math.inf, 0.0, 0.0, 0
    for action in range(q.shape[1]):
        if weights[state, action] > 0:
            value = q[state, action]
            if value > most:
                most, best = value, action
            if abs(value) < abs(nearest):
                nearest = value
            least = min(least, value)
            total += weights[state, action] * value
            weight += weights[state, action]
    if weight == 0:
        return 0.0
    if backup == SOFTMAX and spread > 0:
        total = weight = 0.0
        for action in range(q.shape[1]):
            if weights[state, action] > 0:
                odds = math.exp((q[state, action] - most) / spread)
                total, weight = total + odds * q[state, action], weight + odds
        return total / weight
    mixed = (1 - spread) * most + spread * total / weight
    return (most, least, total / weight, total, float(best), nearest, mixed, most)[backup - MAX]

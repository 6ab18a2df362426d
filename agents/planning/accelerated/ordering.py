"""Put the states in the order in which value spreads: outward from the best exits."""

from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Integers
from ..kernels import kernel
from .graph import Predecessors, avoid, predecessors
from .problem import Problem

PESSIMISM = 8  # Slips make the way to an exit dearer than the shortest one, seldom by this much.


class Ordering(NamedTuple):
    states: Integers  # Each has a row that can end, or can lead to a state listed earlier.
    layers: Integers  # Where each step outward begins in `states`, and then its length.
    low_value: float  # Probably below every value: a start from which sweeps settle quickly.


def order_outward(problem: Problem) -> Ordering:
    """Order the states from which an agent can make sure to end. The others are left out.

    Rows that risk reaching one of those others are ruled out of `problem`.
    """
    mdp = problem.mdp
    while True:
        allowed = problem.allowed()
        into = predecessors(mdp, allowed)
        doomed = np.ones(mdp.n_states, np.bool_)
        ordering = _search_from_exits(problem, into, doomed)
        if len(ordering.states) == mdp.n_states:
            return ordering
        allowed.reshape(mdp.n_states, -1)[doomed] = False
        safe = allowed.copy()
        avoid(mdp, safe, into, doomed)
        problem.rewards[~safe] = -np.inf
        if (safe == allowed).all():
            return ordering


def _search_from_exits(problem: Problem, into: Predecessors, unseen: Flags) -> Ordering:
    n_states = len(unseen)
    worth, step_rewards, estimates = np.empty((3, n_states))
    _appraise(problem.rewards, problem.leaks, worth, step_rewards)
    exits = (-worth).argsort(kind="stable")
    states, layers = np.empty(n_states, np.int64), np.zeros(n_states + 1, np.int64)
    n_layers, lowest = _search(
        into, exits, worth, step_rewards, problem.gamma, unseen, estimates, states, layers
    )
    best, worst = float(worth[exits[0]]), float(worth[exits[-1]])
    low_value = max(worst, best - PESSIMISM * (best - lowest))
    return Ordering(states[: layers[n_layers]], layers[: n_layers + 1], low_value)


@kernel
def _appraise(rewards: Floats, leaks: Floats, worth: Floats, step_rewards: Floats) -> None:
    """Find each state's best reward, and the most that repeating one row to the end would earn."""
    n_actions = len(rewards) // len(worth)
    for state in range(len(worth)):
        best_total = best_reward = -np.inf
        for row in range(state * n_actions, (state + 1) * n_actions):
            if leaks[row] > 0 and rewards[row] / leaks[row] > best_total:
                best_total = rewards[row] / leaks[row]
            if rewards[row] > best_reward:
                best_reward = rewards[row]
        worth[state], step_rewards[state] = best_total, best_reward


@kernel
def _search(
    into: Predecessors,
    exits: Integers,
    worth: Floats,
    step_rewards: Floats,
    gamma: float,
    unseen: Flags,
    estimates: Floats,
    states: Integers,
    layers: Integers,
) -> tuple[int, float]:
    """Search backwards, breadth first. An exit joins when the frontier has sunk to its worth."""
    n_layers = head = tail = joined = 0
    lowest = np.inf
    while True:
        while joined < len(exits) and worth[exits[joined]] > -np.inf:
            state = exits[joined]
            if unseen[state]:
                if head < tail and worth[state] < estimates[head]:
                    break
                unseen[state] = False
                states[tail], estimates[tail] = state, worth[state]
                tail += 1
            joined += 1
        if head == tail:
            return n_layers, lowest
        n_layers += 1
        layers[n_layers] = tail
        while head < layers[n_layers]:
            for move in range(into.first[states[head]], into.first[states[head] + 1]):
                source = into.states[move]
                if unseen[source]:
                    unseen[source] = False
                    states[tail] = source
                    estimates[tail] = step_rewards[source] + gamma * estimates[head]
                    tail += 1
            if estimates[head] < lowest:
                lowest = estimates[head]
            head += 1

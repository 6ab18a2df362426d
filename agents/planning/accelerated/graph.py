"""Which states lead to which, whatever the chances."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gridworld_env import MDP

from ..arrays import Flags, Floats, Indices, Integers, Outcomes, outcomes_of
from ..kernels import kernel

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Predecessors(NamedTuple):
    """The states with a move into `state` are `states[first[state] : first[state + 1]]`."""

    first: Indices
    states: Indices


def predecessors(mdp: MDP, rows: Flags) -> Predecessors:
    """The moves that the flagged rows can make, backwards."""
    first = np.zeros(mdp.n_states + 2, np.uint32)
    moves = np.empty((len(mdp.next_states), 2), np.uint32)
    states = np.empty(len(moves), np.uint32)
    _reverse(outcomes_of(mdp), rows, np.zeros(mdp.n_states, np.uint32), moves, first, states)
    return Predecessors(first, states)


def avoid(mdp: MDP, rows: Flags, into: Predecessors, shunned: Flags) -> None:
    """Unflag the rows that can reach a shunned state, and shun the states left with no row."""
    stack = np.empty(mdp.n_states, np.int64)
    _avoid(outcomes_of(mdp), rows, into, shunned, stack)


def end_components(mdp: MDP, rows: Flags) -> tuple[Flags, Integers]:
    """Where an agent can stay forever using only the flagged rows, none of which may terminate.

    Returns the rows that it can repeat forever, and a label for each state. States share a label
    when those rows lead from each to the other.
    """
    rows = rows.copy()
    into = predecessors(mdp, rows)
    while True:
        avoid(mdp, rows, into, np.logical_not(rows.reshape(mdp.n_states, -1).any(axis=1)))
        moves = predecessors(mdp, rows)
        labels = components(moves.first[:-1], moves.states)
        if not _drop_leaving_rows(outcomes_of(mdp), rows, labels):
            return rows, labels


def components(first: Indices, targets: Indices) -> Integers:
    """A number for each state's strongly connected component. No move leads to a higher one.

    The moves from `state` are to `targets[first[state] : first[state + 1]]`.
    """
    labels = np.full(len(first) - 1, -1)
    _label_components(first, targets, labels, np.zeros((5, len(labels)), np.int64))
    return labels


def reachable(mdp: MDP, rows: Flags, start: Floats) -> Integers:
    """The states that an agent may come to act in by the flagged rows, nearest first."""
    seen, found = start > 0, np.empty(mdp.n_states, np.int64)
    roots = seen.nonzero()[0]
    found[: len(roots)] = roots
    _search_forward(outcomes_of(mdp), rows, seen, found, len(roots))
    return found[: np.count_nonzero(seen)]


def mixes_quickly(mdp: MDP) -> bool:
    """Whether the states within reach multiply with each step, as they do not in a grid."""
    if mdp.n_states < 400:
        return False
    rows = np.ones(len(mdp.offsets) - 1, np.bool_)
    found = np.empty(min(4096, mdp.n_states // 3), np.int64)
    for fifth in range(1, 5):
        seen = np.zeros(mdp.n_states, np.bool_)
        found[0] = mdp.n_states * fifth // 5
        seen[found[0]] = True
        if _search_forward(outcomes_of(mdp), rows, seen, found, 1) > 0.3 * len(found):
            return True
    return False


def transition_matrix(mdp: MDP) -> "csr_array[np.float64]":
    """The chance of going on from each row to each state."""
    from scipy.sparse import csr_array

    chances = np.where(mdp.terminated, 0.0, mdp.probabilities)
    shape = mdp.n_states * mdp.n_actions, mdp.n_states
    rows: Any = chances, mdp.next_states, mdp.offsets
    matrix: csr_array[np.float64] = csr_array(rows, shape=shape, copy=True)
    matrix.eliminate_zeros()
    return matrix


@kernel
def _search_forward(mdp: Outcomes, rows: Flags, seen: Flags, found: Integers, tail: int) -> int:
    """Search breadth first from `found[:tail]`. Return the frontier left when `found` is full."""
    head = 0
    while head < tail < len(found):
        for row in range(found[head] * mdp.n_actions, (found[head] + 1) * mdp.n_actions):
            if rows[row]:
                for i in range(mdp.offsets[row], mdp.offsets[row + 1]):
                    if not (seen[mdp.next_states[i]] or mdp.terminated[i]) and tail < len(found):
                        found[tail], seen[mdp.next_states[i]] = mdp.next_states[i], True
                        tail += 1
        head += 1
    return tail - head


@kernel
def _reverse(
    mdp: Outcomes, rows: Flags, seen_from: Indices, moves: Indices, first: Indices, states: Indices
) -> None:
    """List each move once, then sort the moves by target with a counting sort."""
    count = 0
    for state in range(len(seen_from)):
        seen_from[state] = state + 1
        for row in range(state * mdp.n_actions, (state + 1) * mdp.n_actions):
            if rows[row]:
                for i in range(mdp.offsets[row], mdp.offsets[row + 1]):
                    target = mdp.next_states[i]
                    if not mdp.terminated[i] and seen_from[target] != state + 1:
                        seen_from[target] = state + 1
                        first[target + 2] += 1
                        moves[count, 0], moves[count, 1] = state, target
                        count += 1
    for i in range(2, len(first)):
        first[i] += first[i - 1]
    for i in range(count):
        slot = moves[i, 1] + 1
        states[first[slot]] = moves[i, 0]
        first[slot] += 1


@kernel
def _avoid(mdp: Outcomes, rows: Flags, into: Predecessors, shunned: Flags, stack: Integers) -> None:
    size = 0
    for state in range(len(shunned)):
        if shunned[state]:
            stack[size] = state
            size += 1
            for row in range(state * mdp.n_actions, (state + 1) * mdp.n_actions):
                rows[row] = False
    while size:
        size -= 1
        lost = stack[size]
        for move in range(into.first[lost], into.first[lost + 1]):
            source = into.states[move]
            stuck = True
            for row in range(source * mdp.n_actions, (source + 1) * mdp.n_actions):
                if rows[row]:
                    for i in range(mdp.offsets[row], mdp.offsets[row + 1]):
                        if shunned[mdp.next_states[i]] and not mdp.terminated[i]:
                            rows[row] = False
                    if rows[row]:
                        stuck = False
            if stuck and not shunned[source]:
                shunned[source] = True
                stack[size] = source
                size += 1


@kernel
def _label_components(first: Indices, targets: Indices, labels: Integers, work: Integers) -> None:
    """Tarjan's algorithm. SciPy's takes longer to call than a small MDP takes to solve."""
    found, low, tried, path, waiting = work[0], work[1], work[2], work[3], work[4]
    clock = n_waiting = count = 0
    for root in range(len(labels)):
        depth = -1 if found[root] else 0
        path[0] = root
        while depth >= 0:
            state = path[depth]
            if not found[state]:
                clock += 1
                found[state] = low[state] = clock
                waiting[n_waiting] = state
                n_waiting += 1
            move = first[state] + tried[state]
            if move < first[state + 1]:
                other = targets[move]
                if not found[other]:  # Visit it, and come back to this move afterwards.
                    depth += 1
                    path[depth] = other
                    continue
                if labels[other] < 0 and low[other] < low[state]:
                    low[state] = low[other]
                tried[state] += 1
                continue
            while low[state] == found[state] and labels[state] < 0:
                n_waiting -= 1
                labels[waiting[n_waiting]] = count
            count += low[state] == found[state]
            depth -= 1


@kernel
def _drop_leaving_rows(mdp: Outcomes, rows: Flags, labels: Integers) -> bool:
    dropped = False
    for row in range(len(rows)):
        for i in range(mdp.offsets[row], mdp.offsets[row + 1]):
            if rows[row] and labels[mdp.next_states[i]] != labels[row // mdp.n_actions]:
                rows[row] = False
                dropped = True
    return dropped

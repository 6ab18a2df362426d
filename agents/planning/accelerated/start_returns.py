"""The exact returns from the start of many policies, each over the few states that it reaches."""

import numpy as np

from ..arrays import Floats, Integers, Outcomes, outcomes_of
from ..kernels import charge, kernel
from .problem import Problem

MOST_REACHED = 400  # For more states than this, the solver is the quicker way.
FIRST_CHUNK, CHUNK = 400, 2_000_000  # The entries of policies in one call, at first and at most.


def start_returns(problem: Problem, policies: Integers) -> Floats:
    """One return for each row of (k, S) actions.

    It is NaN for a policy that reaches too many states, or that is endless and earns on the way.
    """
    mdp, returns = problem.mdp, np.full(len(policies), np.nan)
    roots = np.flatnonzero(mdp.scored_start)
    if len(roots) > MOST_REACHED:
        return returns
    size = min(mdp.n_states, MOST_REACHED) + 1
    moves, work = np.zeros((size, size + 2)), np.zeros((4, mdp.n_states + 2), np.int64)
    fixed = outcomes_of(mdp), problem.gamma, problem.rewards, problem.leaks, roots
    done = 0
    while done < len(policies):
        part = slice(done, done + 1 + min(done + FIRST_CHUNK // size, CHUNK // mdp.n_states))
        _returns(*fixed, mdp.scored_start[roots], policies[part], moves, work, returns[part])
        done = part.stop
        charge(_returns, len(returns[part]) * size * min(size, 8))
    return returns


@kernel
def _returns(
    mdp: Outcomes,
    gamma: float,
    rewards: Floats,
    leaks: Floats,
    roots: Integers,
    start: Floats,
    policies: Integers,
    moves: Floats,
    work: Integers,
    returns: Floats,
) -> None:
    """Number the states as they are found, and eliminate them from the last to the first.

    Row 0 of `moves` is the start, and its last two columns are each row's reward and leak. As in
    `elimination.py`, a pivot is the chance of moving on, so it is 0 just where a loop is closed.
    """
    place_of, found, finder, lowest = work[0], work[1], work[2], work[3]
    paid, leak = len(moves), len(moves) + 1
    for k in range(len(policies)):
        for i in range(len(roots)):
            found[i + 1], place_of[roots[i]], finder[i + 1] = roots[i], i + 1, 0
            moves[0, i + 1] = start[i]
        place, size, earns, is_known = 1, len(roots) + 1, False, True
        while place < size and is_known:
            row = found[place] * mdp.n_actions + policies[k, found[place]]
            moves[place, paid], moves[place, leak], lowest[place] = rewards[row], leaks[row], place
            earns = earns or (leaks[row] == 0 and rewards[row] > 0)
            for i in range(mdp.offsets[row], mdp.offsets[row + 1]):
                if mdp.terminated[i]:
                    continue
                target = mdp.next_states[i]
                if place_of[target] == 0:
                    if size == len(moves):
                        is_known = False
                        break
                    found[size], place_of[target], finder[size] = target, size, place
                    size += 1
                moves[place, place_of[target]] += gamma * mdp.probabilities[i]
                lowest[place] = min(lowest[place], place_of[target])
            place += 1

        for last in range(size - 1, 0, -1):
            pivot = moves[last, leak]
            for other in range(lowest[last], last):
                pivot += moves[last, other]
            if pivot == 0:
                is_known = is_known and not earns
                pivot = moves[last, leak] = 1.0
                moves[last, paid] = -np.inf if moves[last, paid] < 0 else 0.0
            for other in range(lowest[last], last):
                moves[last, other] /= pivot
            for source in range(finder[last], last):  # No earlier state leads here.
                if moves[source, last] > 0:
                    share, moves[source, last] = moves[source, last], 0.0
                    for other in range(lowest[last], last):
                        moves[source, other] += share * moves[last, other]
                    moves[source, paid] += share * (moves[last, paid] / pivot)
                    moves[source, leak] += share * (moves[last, leak] / pivot)
                    lowest[source] = min(lowest[source], lowest[last])
            for other in range(lowest[last], last + 1):
                moves[last, other] = 0.0
            place_of[found[last]] = 0
        if is_known:
            returns[k] = moves[0, paid]
        moves[0, paid] = moves[0, leak] = 0.0

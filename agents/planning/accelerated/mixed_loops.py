"""Undiscounted loops with a positive reward on them: do they gain, lose or break even?

If none gains, there is a potential h with r + P h - h ≤ 0 on every row of every loop. Adding
P h - h to the rewards lowers each value by h and changes no decision. After that, the loops that
break even are those whose rewards are all 0.
"""

import contextlib

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import shortest_path
from scipy.sparse.linalg import spsolve

from gridworld_env import MDP

from ..arrays import Flags, Floats, Integers
from ..errors import GainingLoopError
from .elimination import policy_values
from .graph import end_components, transition_matrix
from .problem import Problem
from .table import pack

MARGIN = 0.01
EVEN = 1e-12  # A gain this small, relative to the rewards around it, is rounding.


def close_mixed_loops(problem: Problem, looping: Flags) -> tuple[Flags, Flags, Flags, Floats]:
    """Edit `problem` as `close_free_loops` does, and return the fields of `FreeLoops`."""
    mdp, rewards = problem.mdp, problem.rewards
    search = _LoopSearch(mdp)
    potential = _potential(search, rewards, looping)
    shaped, noise = search.advantages(rewards, potential)
    moves, groups = end_components(mdp, looping & (shaped >= -noise))
    row_groups, row_potential = groups.repeat(mdp.n_actions), potential.repeat(mdp.n_actions)
    resting, swinging = moves.copy(), np.zeros_like(moves)
    # Staying forever collects h(start) - h(wherever the agent is), so it seeks the least mean h.
    shaped[moves] = -row_potential[moves]
    for group in np.unique(row_groups[moves & (rewards != 0)]):
        inside = moves & (row_groups == group)
        loop, mean = search.best_loop(-row_potential, inside)
        resting[inside] = False
        resting[loop], shaped[loop] = True, mean
        if search.swings(rewards, loop):  # Any exit that is as good has a value, and must win.
            swinging[loop] = True
            shaped[loop] -= 1000 * noise[loop].max()
    problem.rewards, problem.groups = shaped, groups if moves.any() else None
    problem.leaks[resting] = 1.0
    return moves, resting, swinging, potential


def _potential(search: "_LoopSearch", rewards: Floats, looping: Flags) -> Floats:
    """A potential under which no looping row gains. It is an error if there is none."""
    # If every loop loses by a margin, keep it: steps that all cost let sweeps prove their error.
    costs = -rewards[rewards < 0]
    with contextlib.suppress(GainingLoopError):
        margin = MARGIN * costs.min(initial=abs(rewards[looping]).max())
        potential, loop = search.gaining_loop(rewards + margin, looping)
        if not len(loop):
            return potential
    potential, loop = search.gaining_loop(rewards, looping)
    if len(loop):
        raise GainingLoopError.forever(search.best_paid(rewards, loop))
    return potential


class _LoopSearch:
    """Here a *loop* is one row for each of some states, which lead to each other and no further."""

    def __init__(self, mdp: MDP) -> None:
        self.mdp = mdp
        self.transitions = transition_matrix(mdp)

    def advantages(self, rewards: Floats, values: Floats) -> tuple[Floats, Floats]:
        """r + P values - values for each row, and the size below which that is rounding."""
        own, onward = values.repeat(self.mdp.n_actions), self.transitions @ values
        return rewards + onward - own, EVEN * (abs(rewards) + abs(own).max())

    def gaining_loop(self, rewards: Floats, rows: Flags) -> tuple[Floats, Integers]:
        """Return a potential and a loop of `rows` that gains. If it is empty, the potential holds.

        This is policy iteration for an agent that may quit at any time, starting from quitting
        everywhere. A strict improvement can close a loop only if that loop gains.
        """
        n_states, n_actions = self.mdp.n_states, self.mdp.n_actions
        values, policy = np.zeros(n_states), np.zeros((n_states, n_actions), np.bool_)
        while True:
            advantages, noise = self.advantages(rewards, values)
            gains = np.where(rows & (advantages > noise), advantages, 0).reshape(policy.shape)
            better = gains.any(axis=1)
            if not better.any():
                return values, np.empty(0, np.int64)
            policy[better] = gains[better].argmax(axis=1)[:, None] == np.arange(n_actions)
            closed, labels = end_components(self.mdp, policy.ravel())
            if len(loops := np.flatnonzero(closed)):
                loop_labels = labels[loops // n_actions]
                return values, loops[loop_labels == loop_labels[0]]
            before, values = values, self._values_until_quitting(rewards, policy)
            # Beside values this large, every reward would pass for rounding.
            if (vast := ~(EVEN * values <= abs(rewards[rows]).max())).any():
                loop = np.flatnonzero(policy & vast[:, None])
                raise GainingLoopError.too_long(self.best_paid(rewards, loop))
            if (values - before).sum() <= 0:  # The gains were rounding.
                return values, np.empty(0, np.int64)

    def best_loop(self, rewards: Floats, rows: Flags) -> tuple[Integers, float]:
        """The loop of `rows` with the highest mean reward, and that mean."""
        best, mean = np.empty(0, np.int64), rewards[rows].min() - abs(rewards[rows]).max() - 1
        while len(loop := self.gaining_loop(rewards - mean, rows)[1]):
            loop_mean = float(self._time_shares(loop) @ rewards[loop])
            if loop_mean <= mean:
                break
            best, mean = loop, loop_mean
        return best, mean

    def swings(self, rewards: Floats, loop: Integers) -> bool:
        """Whether the loop is periodic, with a mean reward that differs from phase to phase."""
        moves = self._moves(loop).tocoo()
        depths = shortest_path(moves.tocsr(), unweighted=True, indices=0).astype(np.int64)
        period = np.gcd.reduce(depths[moves.row] + 1 - depths[moves.col])
        by_phase = np.bincount(depths % period, self._time_shares(loop) * rewards[loop])
        return bool(np.ptp(by_phase) > EVEN * abs(rewards[loop]).max())

    def best_paid(self, rewards: Floats, loop: Integers) -> str:
        """The name of the state in which the loop pays most."""
        return self.mdp.describe(int(loop[rewards[loop].argmax()]) // self.mdp.n_actions)

    def _values_until_quitting(self, rewards: Floats, policy: Flags) -> Floats:
        """The values of taking the (S, A) flagged rows, up to a state that has none."""
        quits = np.zeros_like(policy)
        quits[:, 0] = ~policy.any(axis=1)
        paid = np.where(policy.ravel(), rewards, np.where(quits.ravel(), 0.0, -np.inf))
        packed = pack(Problem(self.mdp, 1.0, paid, quits.ravel().astype(np.float64)))
        packed.values = policy_values(packed.table, packed.choices)
        return packed.state_values()

    def _time_shares(self, loop: Integers) -> Floats:
        """The loop's stationary distribution: the visits between two to its first state."""
        visits = np.ones(len(loop))
        if len(loop) > 1:
            visits[1:] = spsolve(self._system(loop[1:]).T, self._moves(loop)[[0]].toarray()[0, 1:])
        return visits / float(visits.sum())

    def _moves(self, rows: Integers) -> "sparse.csr_array[np.float64]":
        return self.transitions[rows][:, rows // self.mdp.n_actions]

    def _system(self, rows: Integers) -> "sparse.csc_array[np.float64]":
        return sparse.csc_array(sparse.eye_array(len(rows)) - self._moves(rows))

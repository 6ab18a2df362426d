"""Exact scores: how far a policy, a history of actions or an estimate is from the truth."""

import contextlib
import hashlib
import itertools
import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from gridworld_env.inspection import time_limit
from gridworld_env.sources import Source, as_mdp, discount, make_env

from ..planning import (
    NoFiniteValueError,
    Solution,
    evaluate_policy,
    expected_returns,
    policy_probabilities,
    value_iteration,
    value_sweeps,
)
from ..planning.arrays import Floats, Integers
from ..planning.graph import transition_matrix
from ..planning.policies import follow

HORIZON_WITHOUT_TIME_LIMIT = 1000
NEGLIGIBLE = 1e-9  # Returns that differ by less than this share are the same.


def gap(source: Source, policy: ArrayLike, gamma: float | None = None) -> float:
    """The expected return from the start of the planner's policy, minus that of `policy`.

    Both are exact over the time limit, or over 1,000 steps where there is none. `policy` is an
    action for each state, or (S, A) chances. To score many, keep a `Scorer`.
    """
    return Scorer(source, gamma).gap(policy)


class Scorer:
    """Scores against one problem, which it solves once. Each distinct policy is evaluated once."""

    def __init__(self, source: Source, gamma: float | None = None) -> None:
        env = make_env(source)
        self.mdp = as_mdp(env)
        self.gamma = discount(self.mdp.gamma, gamma)
        self.horizon = time_limit(env) or HORIZON_WITHOUT_TIME_LIMIT
        self._returns: dict[object, float] = {}
        self._true_values: dict[object, tuple[Integers, Floats]] = {}

    @cached_property
    def solution(self) -> Solution | None:
        """The optimum, or None where γ = 1 leaves the start without a finite value."""
        try:
            best = value_iteration(self.mdp, self.gamma, tol=0)
        except NoFiniteValueError:
            return None
        return best if math.isfinite(best.start_value) else None

    @cached_property
    def best_return(self) -> float:
        """The return of the planner's policy; without a `solution`, the best within the horizon."""
        if self.solution is not None:
            return self.expected_return(self.solution.policy)
        sweeps = value_sweeps(self.mdp, self.gamma)
        return float(self.mdp.scored_start @ next(itertools.islice(sweeps, self.horizon - 1, None)))

    @cached_property
    def random_return(self) -> float:
        """The return of choosing every action at random."""
        return self.expected_return(self._random_policy)

    def expected_return(self, policy: ArrayLike) -> float:
        """The expected discounted return of `policy` from the start, over the horizon."""
        key = _fingerprint(policy)
        if key not in self._returns:
            mdp, array, start = self.mdp, np.asarray(policy), self.mdp.scored_start
            if array.shape == (mdp.n_states,):
                total = expected_returns(mdp, array[None], start, self.gamma, self.horizon)[0]
            else:
                total = start @ evaluate_policy(mdp, array, self.gamma, self.horizon)
            self._returns[key] = float(total)
        return self._returns[key]

    def gap(self, policy: ArrayLike) -> float:
        """`best_return` minus the return of `policy`."""
        return self.best_return - self.expected_return(policy)

    def scaled(self, gap: float) -> float:
        """`gap` on a scale where 0 is optimal and 1 is random play; NaN if those are the same."""
        span = self.best_return - self.random_return
        return gap / span if span > NEGLIGIBLE * abs(self.best_return) else math.nan

    def regret(self, visit_counts: Integers) -> float:
        """The sum of u(s) - q(s, a) over the counted steps; NaN without a `solution`."""
        if self.solution is None:
            return math.nan
        costs, ruinous = self._costs
        if len(ruinous) and visit_counts.take(ruinous).any():
            return math.inf
        return float((visit_counts * costs).sum())

    def value_error(self, values: Floats, policy: ArrayLike | None = None) -> float:
        """The root mean square distance from the optimal values, or from those of `policy`.

        It is over the states that can be reached, by `policy` if one is given, and whose true
        value is finite.
        """
        key = None if policy is None else _fingerprint(policy)
        if key not in self._true_values:
            self._true_values[key] = self._values_within_reach(policy)
        states, truth = self._true_values[key]
        errors = values[states] - truth
        return math.sqrt((errors * errors).sum() / len(states)) if len(states) else math.nan

    @property
    def _random_policy(self) -> Floats:
        return np.full((self.mdp.n_states, self.mdp.n_actions), 1 / self.mdp.n_actions)

    @cached_property
    def _costs(self) -> tuple[Floats, Integers]:
        """u(s) - q(s, a) where that is finite, and the flat indices where it is infinite."""
        assert self.solution is not None
        values, q = self.solution.values[:, None], self.solution.q
        costs = np.subtract(values, q, out=np.zeros_like(q), where=np.isfinite(q))
        return costs, np.flatnonzero(np.isfinite(values) & ~np.isfinite(q))

    def _values_within_reach(self, policy: ArrayLike | None) -> tuple[Integers, Floats]:
        from scipy.sparse.csgraph import dijkstra  # Slow to load, and `gap` does without it.

        mdp, truth = self.mdp, np.full(self.mdp.n_states, np.nan)
        if policy is not None:
            with contextlib.suppress(NoFiniteValueError):
                truth = evaluate_policy(mdp, policy, self.gamma)
        elif self.solution is not None:
            truth = self.solution.values
        acting = self._random_policy if policy is None else policy
        chain = follow(mdp, policy_probabilities(acting, mdp.n_states, mdp.n_actions))
        moves = transition_matrix(chain)
        distances = dijkstra(moves, indices=np.flatnonzero(mdp.start), min_only=True)
        states = np.flatnonzero(np.isfinite(distances) & np.isfinite(truth))
        return states, truth[states]


def _fingerprint(policy: ArrayLike) -> object:
    array = np.asarray(policy)
    return array.shape, array.dtype, hashlib.sha256(array.tobytes()).digest()

"""Exact returns from the start, for one policy or for a stack of them."""

import math
from collections.abc import Callable

import numpy as np

from gridworld_env import MDP

from ..planning import NoFiniteValueError, evaluate_policy, expected_returns, value_iteration
from ..planning.accelerated.graph import reachable
from ..planning.accelerated.problem import Problem
from ..planning.accelerated.start_returns import start_returns
from ..planning.arrays import Floats, Integers
from ..planning.chains import chain_outcomes
from ..planning.solution import from_start
from ..policies import Policy, as_probabilities

NEAREST = 500  # The states around the start to look at first.
MEMORY = 50_000_000  # About the most bytes that a `Memo` keeps.


def unlimited_returns(problem: Problem, policies: Policy, best: Floats, floor: float) -> Floats:
    """For (k, S) actions or (k, S, A) chances, given the `best` values.

    A total that never settles counts as -inf, and so may any that is below `floor`.
    """
    returns = np.full(len(policies), np.nan)
    if policies.ndim == 2:
        returns = start_returns(problem, policies)
    for k in np.flatnonzero(np.isnan(returns)):
        returns[k] = _solved_return(problem, policies[k], best, floor)
    return returns


def limited_returns(mdp: MDP, policies: Policy, gamma: float, horizon: int) -> Floats:
    """The same, over `horizon` steps."""
    if policies.ndim == 2:
        return expected_returns(mdp, policies, mdp.scored_start, gamma, horizon)
    return np.array([from_start(mdp, evaluate_policy(mdp, p, gamma, horizon)) for p in policies])


def _solved_return(problem: Problem, policy: Policy, best: Floats, floor: float) -> float:
    """Acting optimally once far from the start can only add to a return.

    A poor policy soon meets a trap, so the nearest states are often enough to put it below `floor`.
    """
    mdp, chances = problem.mdp, as_probabilities(policy, problem.mdp.available)
    reached = reachable(mdp, chances.ravel() > 0, mdp.scored_start)
    size, top = max(NEAREST, int(np.count_nonzero(mdp.scored_start))), from_start(mdp, best)
    while floor > -math.inf and 8 * size <= len(reached):
        if (bound := _return_within(problem, chances, reached[:size], best)) < floor:
            return -math.inf
        if (top - bound) * (len(reached) / size) ** 1.5 < top - floor:  # It will not get there.
            break
        size *= 3
    return _return_within(problem, chances, np.sort(reached), best)


def _return_within(problem: Problem, policy: Floats, states: Integers, best: Floats) -> float:
    """The return of following `policy` until it leaves `states`, and then getting `best`."""
    mdp, places = problem.mdp, np.full(problem.mdp.n_states, -1)
    places[states] = np.arange(len(states))
    _, offsets, targets, chances, rewards, ends = chain_outcomes(mdp, policy, states)
    leaves = (places[targets] < 0) & ~ends
    rewards[leaves] += problem.gamma * best[targets[leaves]]
    if np.isneginf(rewards).any():
        return -math.inf
    table = offsets, places[targets].clip(0), chances, rewards, ends | leaves
    chain = MDP(*table, n_actions=1, start=mdp.scored_start[states])
    try:
        return value_iteration(chain, problem.gamma, tol=0).start_value
    except NoFiniteValueError:
        return -math.inf


class Memo:
    """Scores each distinct row of actions once, since learners keep coming back to a few."""

    def __init__(self, n_actions: int) -> None:
        self.dtype = np.min_scalar_type(n_actions)
        self.known: dict[bytes, float] = {}

    def scores(self, policies: Integers, score: Callable[[Integers], Floats]) -> Floats:
        n_states, compact = policies.shape[1], policies.astype(self.dtype, order="C")
        rows = compact.view(f"V{n_states * self.dtype.itemsize}").ravel()
        differs = np.ones(len(rows), np.bool_)
        differs[1:] = rows[1:] != rows[:-1]
        keys = rows[differs].tolist()
        if len(self.known) * (rows.itemsize + 100) > MEMORY:
            self.known = {}
        known = self.known  # Another thread may replace it.
        if new := [key for key in dict.fromkeys(keys) if key not in known]:
            actions = np.frombuffer(b"".join(new), self.dtype).reshape(-1, n_states)
            known.update(zip(new, score(actions.astype(np.int64)).tolist(), strict=True))
        found = np.fromiter(map(known.__getitem__, keys), np.float64, len(keys))
        return np.asarray(found[differs.cumsum() - 1])

"""Exact facts about a given policy."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gridworld_env import MDP, checks
from gridworld_env.sources import Source, as_mdp, discount

from ..policies import Policy, as_probabilities, certain, checked_actions, read_policy
from .accelerated.elimination import policy_visits
from .accelerated.iteration import iterate_values, optimise
from .accelerated.loops import close_free_loops
from .accelerated.problem import Problem
from .accelerated.table import pack
from .accelerated.truncated import returns_within
from .arrays import Floats
from .chains import follow
from .solvers import value_iteration

LONGEST_HORIZON = 10**12
LARGE = 50_000  # With fewer states or steps than this, taking the steps is quick enough.
BATCH_WORK = 100_000  # Policies share a pass while their states × steps come to less than this.


def evaluate_policy(
    source: Source, policy: Any, gamma: float | None = None, horizon: int | None = None
) -> Floats:
    """The expected return of `policy` from each state, exact apart from rounding.

    Args:
        policy: in any form that `read_policy` takes.
        horizon: count only this many steps. Without one, at γ = 1, a state from which the policy
            may pay forever is worth -inf.

    Raises:
        NoFiniteValueError: at γ = 1 with no horizon, if the total reward grows or swings forever.
    """
    mdp = as_mdp(source)
    gamma = discount(mdp.gamma, gamma)
    policy = read_policy(policy, source)
    if horizon is None or _outlasts_episodes(checked_horizon(horizon), mdp, policy, gamma):
        return value_iteration(follow(mdp, policy), gamma, tol=0).values
    chances = as_probabilities(policy, mdp.available)
    return returns_within(mdp, chances[None], np.arange(mdp.n_states), gamma, int(horizon)).ravel()


def expected_returns(
    mdp: MDP, policies: ArrayLike, start: ArrayLike, gamma: float, horizon: int
) -> Floats:
    """Score k policies, given as (k, S) actions, over `horizon` steps from one start distribution.

    This is `start @ evaluate_policy(...)` for each, but looks only at states that they can reach.
    """
    actions, start = np.asarray(policies), mdp.distribution("start", start)
    gamma, horizon = checks.fraction("gamma", gamma), checked_horizon(horizon)
    if actions.shape[1:] != (mdp.n_states,):
        raise ValueError(f"policies must have shape (k, {mdp.n_states}), not {actions.shape}")
    actions, roots = checked_actions(actions, mdp.available, mdp.describe), start.nonzero()[0]
    is_new = np.ones(len(actions), np.bool_)  # A learner's policy often stays as it was.
    is_new[1:] = (actions[1:] != actions[:-1]).any(axis=1)
    distinct = actions[is_new]
    returns = np.empty(len(distinct))
    batch = 1 + BATCH_WORK // (mdp.n_states * (horizon + 1))
    for first in range(0, len(distinct), batch):
        chances = certain(distinct[first : first + batch], mdp.n_actions)
        by_root = returns_within(mdp, chances, roots, gamma, horizon)
        returns[first : first + batch] = by_root @ start[roots]
    return np.asarray(returns[is_new.cumsum() - 1])


def expected_steps(source: Source, policy: Any) -> Floats:
    """The mean length of an episode from each state, with no time limit; inf if it may not end."""
    return _lifetimes(_undiscounted_chain(source, policy), tol=0.0)


def exit_chances(source: Source, policy: Any, start: ArrayLike | None = None) -> Floats:
    """For each state, the chance that it is an episode's last observation, with no time limit.

    Episodes begin at `start`, a state or a chance for each, or else as the source's do. What is
    missing from a sum of 1 is the chance of never ending.
    """
    problem = _undiscounted_chain(source, policy)
    chain = problem.mdp
    begins = chain.start if start is None else chain.distribution("start", start)
    problem.rewards[:] = 0.0
    close_free_loops(problem)  # Entering a loop with no way out is now one more way to end.
    packed = pack(problem)
    begins = np.bincount(packed.nodes, begins).astype(np.float64)
    visits = policy_visits(packed.table, packed.choices, begins)
    ends_from = (visits * packed.table.leaks[packed.choices])[packed.nodes]
    endings = np.flatnonzero(chain.terminated)
    states = chain.offsets.searchsorted(endings, side="right") - 1
    chances = ends_from[states] * chain.probabilities[endings] / problem.leaks[states]
    return np.bincount(chain.next_states[endings], chances, chain.n_states).astype(np.float64)


def _undiscounted_chain(source: Source, policy: Any) -> Problem:
    return Problem.of(follow(as_mdp(source), read_policy(policy, source)), 1.0)


def _lifetimes(chain: Problem, tol: float) -> Floats:
    chain.rewards[chain.mdp.available[:, 0]] = -1.0
    return 0.0 - optimise(chain, iterate_values, tol).values


def _outlasts_episodes(horizon: int, mdp: MDP, policy: Policy, gamma: float) -> bool:
    """Whether the horizon is too long to matter, which saves stepping through it.

    If episodes last at most N steps on average, then every 2N steps end at least half of them.
    """
    if min(mdp.n_states, horizon) < LARGE:
        return False
    longest = _lifetimes(Problem.of(follow(mdp, policy), gamma), tol=0.5).max() + 1
    return bool(horizon >= 64 * 2 * longest)


def checked_horizon(horizon: int) -> int:
    steps = checks.whole_number("horizon", horizon, least=0)
    if steps > LONGEST_HORIZON:
        raise ValueError(f"horizon must be at most {LONGEST_HORIZON:,}, or None, not {horizon}")
    return steps

"""Value iteration and policy iteration as the textbook writes them, one iteration at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gridworld_env import MDP
from gridworld_env.sources import Source, as_mdp, discount

from ..policies import Policy, read_policy
from .arrays import Floats, Integers
from .bellman import backup
from .chains import follow
from .evaluation import evaluate_policy
from .solution import TIE
from .solvers import value_iteration


def value_sweeps(
    source: Source, gamma: float | None = None, policy: Any = None
) -> Iterator[Floats]:
    """Value iteration: the values after 1, 2, 3... synchronous sweeps from zero, without end.

    Those after k sweeps are the best expected returns with k steps left. Given a `policy`, they
    are its own, and this is iterative policy evaluation.
    """
    mdp = as_mdp(source)
    gamma = discount(mdp.gamma, gamma)
    if policy is not None:
        mdp = follow(mdp, read_policy(policy, source))
    return (values.copy() for _, values in sweeps(mdp, gamma))


def policy_steps(
    source: Source, policy: Any = None, gamma: float | None = None
) -> Iterator[tuple[Policy, Floats]]:
    """Policy iteration: each policy with its exact values, up to the one that stands.

    The first is `policy`, or else action 0 wherever that is available.
    """
    mdp = as_mdp(source)
    first = first_policy(mdp) if policy is None else read_policy(policy, source)
    return ((p.copy(), values) for p, values in rounds(mdp, discount(mdp.gamma, gamma), first))


def sweeps(mdp: MDP, gamma: float) -> Iterator[tuple[Floats, Floats]]:
    values = np.zeros(mdp.n_states)
    while True:
        q, values = backup(mdp, values, gamma)  # u(s) ← max over a of Σ P (r + γ u(s'))
        yield q, values


def rounds(mdp: MDP, gamma: float, policy: Policy) -> Iterator[tuple[Policy, Floats]]:
    seen = set()  # In exact arithmetic only the last policy can come again.
    while (key := hash(policy.tobytes())) not in seen:
        seen.add(key)
        values = evaluate_policy(mdp, policy, gamma)
        q, _ = backup(mdp, values, gamma)
        improved = improve(mdp, q, policy)
        if np.array_equal(improved, policy) and np.isneginf(values).any():
            # The book assumes that every policy ends. Where this one pays forever, every q may
            # be -inf and show no way out, so those states are given one.
            best = value_iteration(mdp, gamma)
            improved = np.where(np.isneginf(values) & (best.values > -np.inf), best.policy, policy)
        yield policy, values
        policy = improved


def improve(mdp: MDP, q: Floats, policy: Policy) -> Integers:
    """The greedy policy for `q`. It keeps the action of `policy` where that ties for the best."""
    size = abs(q).max(axis=1, keepdims=True, where=np.isfinite(q), initial=0.0)
    is_best = (q >= q.max(axis=1, keepdims=True) - TIE * size) & mdp.available
    kept = policy if policy.ndim == 1 else (policy * is_best).argmax(axis=1)
    return np.where(is_best[np.arange(len(q)), kept], kept, is_best.argmax(axis=1))


def first_policy(mdp: MDP) -> Integers:
    action = first_action(mdp)
    return np.where(mdp.available[:, action], action, mdp.available.argmax(axis=1))


def first_action(mdp: MDP) -> int:
    return mdp.action(0) if 0 in mdp.action_names else 0  # Car rental's "move none" is not first.

"""Exact facts about a given policy."""

import numpy as np
from numpy.typing import ArrayLike

from gridworld_env import checks
from gridworld_env.sources import Source, as_mdp, discount

from .arrays import Floats
from .horizon import values_within
from .policies import checked_actions, follow, policy_probabilities
from .solvers import value_iteration


def evaluate_policy(
    source: Source, policy: ArrayLike, gamma: float | None = None, horizon: int | None = None
) -> Floats:
    """The expected return of `policy` from each state, exact to rounding.

    Args:
        policy: an action for each state, or (S, A) chances.
        horizon: count only this many steps. Without one, at γ = 1, a state from which the policy
            may pay forever is worth -inf.

    Raises:
        NoFiniteValueError: at γ = 1 with no horizon, if the total reward grows or swings forever.
    """
    mdp = as_mdp(source)
    gamma = discount(mdp.gamma, gamma)
    chances = policy_probabilities(policy, mdp.n_states, mdp.n_actions)
    if horizon is None:
        return value_iteration(follow(mdp, chances), gamma, tol=0).values
    return values_within(mdp, chances, gamma, checks.whole_number("horizon", horizon, least=0))

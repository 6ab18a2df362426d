"""The best way to act when only so many steps are left."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from gridworld_env import checks
from gridworld_env.sources import Source, as_mdp, discount

from .arrays import Floats, Integers
from .bellman import backup
from .counting import MOST_SWEEPS
from .evaluation import checked_horizon, evaluate_policy
from .textbook import sweeps

LARGEST_PLAN = 50_000_000


class Plan(NamedTuple):
    """The optimal values and actions, both indexed [steps left, state]."""

    values: Floats
    policy: Integers


def backward_induction(source: Source, horizon: int, gamma: float | None = None) -> Plan:
    """The best way to act when the episode is cut after `horizon` steps."""
    mdp = as_mdp(source)
    horizon = checks.whole_number("horizon", horizon, least=0)
    if horizon * mdp.n_states > LARGEST_PLAN:
        raise ValueError(
            f"a plan for {horizon:,} steps in {mdp.n_states:,} states is past the limit of "
            f"{LARGEST_PLAN:,} entries; value_sweeps gives the values one horizon at a time"
        )
    shape = horizon + 1, mdp.n_states
    plan = Plan(np.zeros(shape), np.zeros(shape, np.int64))
    plan.policy[0] = mdp.available.argmax(axis=1)
    stages = sweeps(mdp, discount(mdp.gamma, gamma))
    for steps_left in range(1, horizon + 1):
        q, plan.values[steps_left] = next(stages)
        plan.policy[steps_left] = q.argmax(axis=1)
    return plan


def horizon_values(
    source: Source, horizon: int, gamma: float | None = None, policy: Any = None
) -> tuple[Floats, Floats]:
    """The values and q with `horizon` steps left: the best ones, or those of `policy`."""
    mdp, horizon = as_mdp(source), checked_horizon(horizon)
    gamma, before = discount(mdp.gamma, gamma), np.zeros(mdp.n_states)
    if horizon == 0:
        return before, np.where(mdp.available, 0.0, -np.inf)
    if policy is not None:
        before, values = (evaluate_policy(source, policy, gamma, horizon - k) for k in (1, 0))
        return values, backup(mdp, before, gamma)[0]
    for q, values in itertools.islice(sweeps(mdp, gamma), MOST_SWEEPS):
        if (horizon := horizon - 1) == 0 or np.array_equal(values, before):
            return values, q
        before = values
    raise ValueError(f"the values still change after {MOST_SWEEPS:,} sweeps, which is the limit")

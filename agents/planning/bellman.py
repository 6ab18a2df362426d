"""The Bellman backup, and the textbook's synchronous sweeps."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gridworld_env import MDP, checks
from gridworld_env.jit import kernel
from gridworld_env.sources import Source, as_mdp, discount

from .arrays import Floats, Integers, Outcomes, outcomes_of

LARGEST_PLAN = 50_000_000


class Plan(NamedTuple):
    """The optimal values and actions, both indexed [steps left, state]."""

    values: Floats
    policy: Integers


def value_sweeps(source: Source, gamma: float | None = None) -> Iterator[Floats]:
    """The values after 1, 2, 3... synchronous sweeps from zero, without end.

    Those after k sweeps are the best expected returns with k steps left.
    """
    mdp = as_mdp(source)
    return (values for _, values in _backups_from_zero(mdp, discount(mdp.gamma, gamma)))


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
    backups = _backups_from_zero(mdp, discount(mdp.gamma, gamma))
    for steps_left in range(1, horizon + 1):
        q, plan.values[steps_left] = next(backups)
        plan.policy[steps_left] = q.argmax(axis=1)
    return plan


def _backups_from_zero(mdp: MDP, gamma: float) -> Iterator[tuple[Floats, Floats]]:
    """Yield q and the values with 1, 2, 3... steps left."""
    values = np.zeros(mdp.n_states)
    while True:
        q, values = backup(mdp, values, gamma)
        yield q, values.copy()


def backup(mdp: MDP, values: Floats, gamma: float) -> tuple[Floats, Floats]:
    """q(s, a) = Σ P(s' | s, a) (r + γ values(s')), and its maximum over a."""
    q, best = np.empty((mdp.n_states, mdp.n_actions)), np.empty(mdp.n_states)
    _backup(outcomes_of(mdp), values, gamma, q, best)
    return q, best


@kernel
def _backup(mdp: Outcomes, values: Floats, gamma: float, q: Floats, best: Floats) -> None:
    for state in range(len(values)):
        best[state] = -np.inf
        for action in range(mdp.n_actions):
            row = state * mdp.n_actions + action
            total = 0.0
            for i in range(mdp.offsets[row], mdp.offsets[row + 1]):
                future = 0.0 if mdp.terminated[i] else values[mdp.next_states[i]]
                total += mdp.probabilities[i] * (mdp.rewards[i] + gamma * future)
            q[state, action] = total
            if total > best[state]:
                best[state] = total

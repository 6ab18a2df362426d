"""The Bellman backup, and the textbook's synchronous sweeps."""

from collections.abc import Iterator

import numpy as np

from gridworld_env import MDP
from gridworld_env.jit import kernel
from gridworld_env.sources import Source, as_mdp, discount

from .arrays import Floats, Outcomes, outcomes_of


def value_sweeps(source: Source, gamma: float | None = None) -> Iterator[Floats]:
    """The values after 1, 2, 3... synchronous sweeps from zero, without end.

    Those after k sweeps are the best expected returns with k steps left.
    """
    mdp = as_mdp(source)
    return (values for _, values in backups_from_zero(mdp, discount(mdp.gamma, gamma)))


def backups_from_zero(mdp: MDP, gamma: float) -> Iterator[tuple[Floats, Floats]]:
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

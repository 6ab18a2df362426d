"""A policy's expected return over a limited number of steps."""

import numpy as np

from gridworld_env import MDP

from .arrays import Floats
from .bellman import backup


def values_within(mdp: MDP, chances: Floats, gamma: float, horizon: int) -> Floats:
    values = np.zeros(mdp.n_states)
    for _ in range(horizon):
        values, before = (backup(mdp, values, gamma)[0] * chances).sum(axis=1), values
        if (values == before).all():
            break
    return values

"""The Bellman backup: one step of looking ahead."""

import numpy as np

from gridworld_env import MDP

from .arrays import Floats, Outcomes, outcomes_of
from .kernels import kernel


def backup(mdp: MDP, values: Floats, gamma: float) -> tuple[Floats, Floats]:
    """q(s, a) = Σ P(s' | s, a) (r + γ values(s')), and its maximum over a.

    An unavailable action has a q of -inf, and a state with no action is worth 0.
    """
    values = np.ascontiguousarray(values, np.float64)
    if values.shape != (mdp.n_states,):
        raise ValueError(f"values must have shape ({mdp.n_states},), not {values.shape}")
    q, best = np.empty((mdp.n_states, mdp.n_actions)), np.empty(mdp.n_states)
    _backup(outcomes_of(mdp), values, float(gamma), q, best)
    return q, best


@kernel
def _backup(mdp: Outcomes, values: Floats, gamma: float, q: Floats, best: Floats) -> None:
    for state in range(len(values)):
        first_row = state * mdp.n_actions
        is_idle = mdp.offsets[first_row] == mdp.offsets[first_row + mdp.n_actions]
        largest = 0.0 if is_idle else -np.inf
        for action in range(mdp.n_actions):
            row = first_row + action
            total = 0.0 if mdp.offsets[row] < mdp.offsets[row + 1] else -np.inf
            for i in range(np.uint64(mdp.offsets[row]), np.uint64(mdp.offsets[row + 1])):
                future = 0.0 if mdp.terminated[i] else values[np.uint32(mdp.next_states[i])]
                total += mdp.probabilities[i] * (mdp.rewards[i] + gamma * future)
            q[state, action] = total
            largest = max(largest, total)
        best[state] = largest

"""An MDP as the solvers see it: for each row, one reward and one chance of ending."""

from dataclasses import dataclass

import numpy as np

from gridworld_env import MDP

from ..arrays import ROUNDING, Flags, Floats, Integers, Outcomes, outcomes_of
from ..kernels import kernel

LARGEST_REWARD = 1e200


@dataclass
class Problem:
    """A working copy of an MDP's rows, which the analysis of its loops edits.

    Attributes:
        rewards: each row's expected reward; -inf for a row that is unavailable or ruled out.
            A state with no action is given one that ends at once and pays 0.
        leaks: each row's chance of being the last, with 1 - γ counted as such a chance.
            A row whose leak is 1 ends at once, whatever its outcomes.
        groups: a label for each state; states with one label can reach each other for free,
            and so share one value. None when every state stands alone.
    """

    mdp: MDP
    gamma: float
    rewards: Floats
    leaks: Floats
    groups: Integers | None = None

    @classmethod
    def of(cls, mdp: MDP, gamma: float) -> "Problem":
        rewards, leaks = np.empty(len(mdp.offsets) - 1), np.empty(len(mdp.offsets) - 1)
        if (largest := _summarise(outcomes_of(mdp), gamma, rewards, leaks)) > LARGEST_REWARD:
            raise ValueError(
                f"rewards of {largest:.3g} could overflow; they must be within ±{LARGEST_REWARD:g}"
            )
        if mdp.restricted:
            missing = ~mdp.available
            leaks[missing.ravel()] = 1.0
            missing[:, 0] &= mdp.available.any(axis=1)
            rewards[missing.ravel()] = -np.inf
        return cls(mdp, gamma, rewards, leaks)

    def allowed(self) -> Flags:
        return self.rewards > -np.inf


@kernel
def _summarise(mdp: Outcomes, gamma: float, rewards: Floats, leaks: Floats) -> float:
    largest = 0.0
    for row in range(len(rewards)):
        reward = size = ending = 0.0
        most_leak = 1.0
        for i in range(np.uint64(mdp.offsets[row]), np.uint64(mdp.offsets[row + 1])):
            reward += mdp.probabilities[i] * mdp.rewards[i]
            size += mdp.probabilities[i] * abs(mdp.rewards[i])
            if mdp.terminated[i]:
                ending += mdp.probabilities[i]
            elif gamma > 0:  # However slim the chance of going on, it must not round away.
                most_leak = 1.0 - 2.0**-53
        # A fair bet must come to exactly 0, or repeating it would gain or lose without bound.
        rewards[row] = reward if abs(reward) > ROUNDING * size else 0.0
        leaks[row] = min(1.0 - gamma + gamma * ending, most_leak)
        largest = max(largest, size)
    return largest

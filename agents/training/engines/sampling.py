"""The engine that samples an environment's table, and never calls it."""

import numpy as np

from gridworld_env import MDP

from ...parts.rng import Rng
from ..rule import Rule
from .loop import NEVER, Engine, Outcome


class TableEngine(Engine):
    """Samples the environment's table, draw for draw as its `step` would."""

    compiles = _counts_from_zero = True

    def __init__(self, agent: Rule, mdp: MDP, rng: Rng, limit: int | None) -> None:
        super().__init__(agent)
        self.rng, self.limit = rng, min(limit or NEVER, NEVER)
        self.offsets, self.cumulative = mdp.offsets, mdp.cumulative
        self.next_states, self.rewards = mdp.next_states, mdp.rewards
        self.terminated, self.noise = mdp.terminated, mdp.reward_noise
        self.start_cumulative = mdp.start_cumulative
        self.first_start = int(np.searchsorted(mdp.start_cumulative, 0.0, "right"))

    def reset(self) -> int:
        u = self.rng.random()
        if u < self.start_cumulative[self.first_start]:  # Most worlds have no other.
            return self.first_start
        return int(np.searchsorted(self.start_cumulative, u, "right"))

    def step(self, state: int, action: int) -> Outcome:
        return self.outcome(self.pick(state, action))

    def pick(self, state: int, action: int) -> int:
        """Draw the table's entry for what the action leads to."""
        u, entry = self.rng.random(), int(self.offsets[state * self.agent.n_actions + action])
        if self.agent._choices.is_batched:  # Most rows need no more, and so no random branch.
            entry += int(self.cumulative[entry] <= u)
            entry += int(self.cumulative[entry] <= u)
        while self.cumulative[entry] <= u:  # Each row ends in exactly 1.
            entry += 1
        return entry

    def outcome(self, entry: int) -> Outcome:
        reward = float(self.rewards[entry])
        if self.noise is not None and self.noise[entry] > 0:
            reward += float(self.noise[entry]) * self.rng.standard_normal()
        truncated = self.counters.episode_steps + 1 >= self.limit
        return int(self.next_states[entry]), reward, bool(self.terminated[entry]), truncated

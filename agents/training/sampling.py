"""The engine that samples an environment's table, and never calls it."""

from typing import TYPE_CHECKING

import numpy as np

from gridworld_env import MDP
from gridworld_env.mdp.sampling import draw

from ..parts.draws import Draws
from .engines import NEVER, Engine

if TYPE_CHECKING:
    from .agent import Agent


class TableEngine(Engine):
    """Samples the environment's table, draw for draw as its `step` would."""

    compiles = counts_from_zero = True

    def __init__(self, agent: "Agent", mdp: MDP, draws: Draws, limit: int | None) -> None:
        super().__init__(agent)
        self.draws, self.limit = draws, min(limit or NEVER, NEVER)
        self.offsets, self.cumulative = mdp.offsets, mdp.cumulative
        self.next_states, self.rewards = mdp.next_states, mdp.rewards
        self.terminated, self.noise = mdp.terminated, mdp.reward_noise
        self.start_cumulative = mdp.start_cumulative
        self.first_start = int(np.searchsorted(mdp.start_cumulative, 0.0, "right"))

    def reset(self) -> int:
        u = self.draws.random()
        if u < self.start_cumulative[self.first_start]:  # Most worlds have no other.
            return self.first_start
        return int(np.searchsorted(self.start_cumulative, u, "right"))

    def step(self, state: int, action: int) -> tuple[int, float, bool, bool]:
        row = state * self.agent.n_actions + action
        u, outcome = self.draws.random(), int(self.offsets[row])
        if self.agent._choices.takes_turns:  # Most rows need no more, and so no random branch.
            outcome += int(self.cumulative[outcome] <= u)
            outcome += int(self.cumulative[outcome] <= u)
        if self.cumulative[outcome] <= u:
            outcome = draw(self.cumulative, outcome + 1, u)
        reward = float(self.rewards[outcome])
        if self.noise is not None and self.noise[outcome] > 0:
            reward += float(self.noise[outcome]) * self.draws.standard_normal()
        truncated = self.tally.episode_steps + 1 >= self.limit
        return int(self.next_states[outcome]), reward, bool(self.terminated[outcome]), truncated

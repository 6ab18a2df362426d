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

    compiles = True

    def __init__(self, agent: "Agent", mdp: MDP, draws: Draws, limit: int | None) -> None:
        super().__init__(agent)
        self.draws, self.limit = draws, min(limit or NEVER, NEVER)
        self.offsets, self.cumulative = mdp.offsets, mdp.cumulative
        self.next_states, self.rewards = mdp.next_states, mdp.rewards
        self.terminated, self.noise = mdp.terminated, mdp.reward_noise
        self.start_cumulative = mdp.start_cumulative

    def reset(self) -> int:
        return int(np.searchsorted(self.start_cumulative, self.draws.random(), "right"))

    def step(self, state: int, action: int) -> tuple[int, float, bool, bool]:
        row = state * self.agent.n_actions + action
        outcome = draw(self.cumulative, self.offsets[row], self.draws.random())
        reward = float(self.rewards[outcome])
        if self.noise is not None and self.noise[outcome] > 0:
            reward += float(self.noise[outcome]) * self.draws.standard_normal()
        truncated = self.tally.episode_steps + 1 >= self.limit
        return int(self.next_states[outcome]), reward, bool(self.terminated[outcome]), truncated

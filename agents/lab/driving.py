"""A world in which a person chooses the actions, and an agent learns by watching."""

import numpy as np

from gridworld_env import GridWorldEnv, World

from ..parts.step import NO_ACTION, Step
from ..training.agent import Agent


class Driver:
    """Episodes have no time limit. `total` is the return so far, and `seed` fixes the slips."""

    def __init__(self, world: World, learner: Agent | None = None, seed: int | None = None) -> None:
        self.env, self.learner = GridWorldEnv(world), learner
        self.env.np_random = np.random.default_rng(seed)
        self.restart()

    def restart(self) -> None:
        """Give up any unfinished episode, and go to a start."""
        if self.learner:
            self.learner.cut_episode()
        self.state, _ = self.env.reset()
        self.total, self.is_over = 0.0, False
        self._waiting: Step | None = None  # SARSA's step, until the next action is known.

    def step(self, action: int) -> Step:
        """Take `action`, in a new episode if the last one is over."""
        if self.is_over:
            self.restart()
        state = self.state
        self.state, reward, self.is_over, _, _ = self.env.step(action)
        self.total += reward
        step = Step(state, action, reward, self.state, self.is_over, False, NO_ACTION)
        if self.learner:
            steps = [self._waiting._replace(next_action=action), step] if self._waiting else [step]
            must_wait = self.learner.needs_next_action and not self.is_over
            self._waiting = steps.pop() if must_wait else None
            for each in steps:
                self.learner.observe(each)
        return step

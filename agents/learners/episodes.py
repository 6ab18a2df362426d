"""What the agents that learn from whole episodes have in common."""

from typing import Any

import numpy as np

from gridworld_env.inspection import time_limit

from ..compiling import Compilable
from ..training.agent import Agent
from ..training.step import NO_ACTION, Step

CUT_WITHOUT_TIME_LIMIT = 10_000
LONGEST_EPISODE = 10_000_000
FIRST_ROOM = 1024


class Episode(Compilable):
    """The steps of the episode so far. `states` also holds the state after the last of them."""

    def __init__(self, longest: int, example_state: Any) -> None:
        self.longest, self.length = longest, 0
        self.terminated = False
        room = min(longest, FIRST_ROOM)
        self.states = np.array([example_state]).repeat(room + 1, axis=0)
        self.actions = np.zeros(room, np.int64)
        self.rewards = np.zeros(room)
        self.returns = np.zeros(room)

    def make_room(self, steps: int) -> None:
        """Grow the arrays, which compiled code cannot, so that `steps` more will fit."""
        wanted = min(self.length + steps, self.longest)
        if wanted > len(self.actions):
            room = min(2 * wanted, self.longest)
            self.states = np.resize(self.states, (room + 1, *self.states.shape[1:]))
            self.rewards, self.returns = np.resize(self.rewards, room), np.zeros(room)
            self.actions = np.resize(self.actions, room)  # Last, as its length marks the room.

    def append(self, step: Step) -> None:
        t = self.length
        self.states[t], self.states[t + 1] = step.state, step.next_state
        self.actions[t], self.rewards[t] = step.action, step.reward
        self.length += 1

    def finish(self, gamma: float, terminated: bool, rest: float) -> None:
        """Fill `returns` with G(t) = r(t) + γ G(t + 1), where `rest` follows the last step."""
        self.terminated = terminated
        for t in range(self.length - 1, -1, -1):
            rest = self.rewards[t] + gamma * rest
            self.returns[t] = rest

    def step(self, t: int) -> Step:
        """Step number `t` of a finished episode."""
        last = t == self.length - 1
        ended, cut = last and self.terminated, last and not self.terminated
        state, next_state = self.states[t], self.states[t + 1]
        return Step(state, self.actions[t], self.rewards[t], next_state, ended, cut, NO_ACTION)


class EpisodicAgent(Agent):
    """Keeps each episode and learns at its end. A subclass adds `estimate` and `learn_from`."""

    def setup(self) -> None:
        super().setup()
        self.fit_env()

    def fit_env(self) -> None:
        longest = min(time_limit(self.env) or CUT_WITHOUT_TIME_LIMIT, LONGEST_EPISODE)
        self.episode = Episode(longest, self.observations.example)

    def estimate(self, state: int) -> float:
        """The return expected from `state`, which completes an episode that was cut there."""
        raise NotImplementedError

    def learn_from(self, episode: Episode) -> None:
        """Learn from a finished episode, whose `returns` are filled in."""
        raise NotImplementedError

    def update(self, step: Step) -> None:
        self.episode.append(step)
        if self.episode.length == self.episode.longest and not step.terminated:
            self.end_episode(step.next_state, False)

    def end_episode(self, state: int, terminated: bool) -> None:
        if self.episode.length > 0:
            self.episode.finish(self.gamma, terminated, 0.0 if terminated else self.estimate(state))
            self.learn_from(self.episode)
            self.episode.length = 0

    def prepare(self, steps: int) -> int:
        self.episode.make_room(steps)
        return steps

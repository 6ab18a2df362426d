"""Exploring starts for any rule, reached by walking there."""

import math

import numpy as np

from ...compiling import numbers
from ..counters import Counters
from ..part import Part, saved, saved_to_resume
from ..schedules import Rate
from ..step import Step
from .choices import Choices

TURN = 15  # The steps that a rule takes before the scout may take over again.
DISCOUNT, STEP_SIZE = 0.95, 0.5  # Of the scout's own values.
EPSILON = 0.04  # So that a log can hold every action, as importance sampling needs.


class Scout(Part):
    """Walks to a state and action that has seldom been a start, takes it, and hands back.

    A pair's `novelty` is 1 / √(1 + its starts). Its `q` is the larger of that and the discounted
    q of where it leads, learned as in Q-learning. Rewards play no part.
    """

    _saved = saved("starts", "q") | saved_to_resume("is_walking", "wait")

    rate: Rate  # The probability of taking over.

    def __init__(self, choices: Choices, counters: Counters, shows_walk: bool) -> None:
        self.choices, self.counters, self.shows_walk = choices, counters, shows_walk
        shape = choices.mask.flags.shape
        self.starts = np.zeros(shape, np.int64)
        self.novelty, self.q = np.ones(shape), np.ones(shape)
        self.is_walking = False  # Whether it has further to go.
        self.is_acting = False  # Whether the step under way is its own.
        self.wait = 0  # The steps left of the rule's turn.

    def takes_over(self, state: int, gamma: float) -> bool:
        """Whether the next step is the scout's."""
        counters = self.counters
        if self.wait == 0 or counters.episode_steps == 0:
            probability = counters.value_of(self.rate, counters.visits(state), gamma)
            self.is_walking, self.wait = self.choices.rng.random() < probability, TURN
        if not self.is_walking:
            self.wait -= 1
        self.is_acting = self.is_walking
        return self.is_acting

    def act(self, state: int) -> int:
        """The next action of the walk, which ends with it if nothing beyond is more novel."""
        row = self.choices.mask.masked(self.q[state], state)
        action = self.choices.epsilon_greedy(row, EPSILON, state)
        if self.q[state, action] <= self.novelty[state, action]:
            self.starts[state, action] += 1
            self.novelty[state, action] = 1 / math.sqrt(1 + self.starts[state, action])
            self.is_walking = False
        return action

    def chance_of(self, state: int, action: int) -> float:
        row = self.choices.mask.masked(self.q[state], state)
        return self.choices.greedy_probability(row, EPSILON, state, action)

    def hands_on(self, step: Step) -> bool:
        """Learn from the scout's own step, and say whether the rule is to learn from this one."""
        if not self.is_acting:
            return True
        self.is_acting = False
        future, pair = 0.0, (step.state, step.action)
        if not step.terminated:
            row = self.choices.mask.masked(self.q[step.next_state], step.next_state)
            future = DISCOUNT * max(numbers(row))
        moved = self.q[pair] + STEP_SIZE * (future - self.q[pair])
        self.q[pair] = max(moved, self.novelty[pair])
        return self.shows_walk or not self.is_walking

    def _restored(self) -> None:
        self.novelty[:] = 1 / np.sqrt(1 + self.starts)

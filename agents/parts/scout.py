"""Exploring starts for any rule, reached by walking there."""

import math

import numpy as np

from .behaviour import EpsilonGreedy
from .choices import Choices
from .part import Part, declare
from .tally import Tally

LEG = 15  # The steps that a rule takes before the scout may take over again.
REACH = 0.95  # What is left of a lure one step away from it.
STEP_SIZE = 0.5
EPSILON = 0.04  # So that every action in a log had a chance, as importance sampling needs.


class Scout(Part):
    """Walks to a state and action that has seldom been a start, takes it, and hands back.

    A pair's `novelty` is 1 / √(1 + its starts). Its `lure` is the larger of that and the faded
    lure of where it leads, learned as in Q-learning. Rewards play no part.
    """

    stored = declare("starts", "novelty", "lure", "is_walking", "wait")

    def __init__(self, choices: Choices, tally: Tally) -> None:
        self.choices, self.behaviour = choices, EpsilonGreedy(choices, tally)
        shape = choices.legal.flags.shape
        self.starts = np.zeros(shape, np.int64)
        self.novelty, self.lure = np.ones(shape), np.ones(shape)
        self.is_walking = False
        self.wait = 0  # The steps left of the rule's leg.

    @property
    def chose_last(self) -> bool:
        """Whether the latest step was its own, for an onlooker."""
        return self.wait == LEG

    def toss(self, chance: float) -> None:
        """Take over with this chance, and otherwise leave the rule another leg."""
        self.is_walking, self.wait = self.choices.draws.random() < chance, LEG

    def choose(self, state: int) -> int:
        """The next action of the walk, which ends with it if nothing beyond is more novel."""
        lures = self.choices.legal.masked(self.lure[state], state)
        action = self.behaviour.choose(lures, EPSILON, state)
        if self.lure[state, action] <= self.novelty[state, action]:
            self.starts[state, action] += 1
            self.novelty[state, action] = 1 / math.sqrt(1 + self.starts[state, action])
            self.is_walking = False
        return action

    def chance_of(self, state: int, action: int) -> float:
        lures = self.choices.legal.masked(self.lure[state], state)
        return float(self.behaviour.chances(lures, EPSILON, state)[action])

    def note(self, state: int, action: int, next_state: int, terminated: bool) -> None:
        """Learn where one of its steps has led."""
        onward, old = 0.0, float(self.lure[state, action])
        if not terminated:
            lures = self.choices.legal.masked(self.lure[next_state], next_state)
            onward = REACH * self.choices.largest(lures)
        new = old + STEP_SIZE * (onward - old)
        self.lure[state, action] = max(new, float(self.novelty[state, action]))

"""Lets an onlooker see each step and each update."""

from typing import ClassVar

import numpy as np

from ..compiling import Compilable
from ..parts.step import Step


class Watcher(Compilable):
    """A subclass is told what an agent does. This class itself is not, and costs nothing."""

    watches: ClassVar[bool] = False
    compiles: ClassVar[bool] = True
    """Whether it can run inside machine code. A subclass cannot, unless it says so."""

    def __init_subclass__(cls, **keywords: object) -> None:
        super().__init_subclass__(**keywords)
        cls.watches = True
        if Watcher in cls.__bases__ and "compiles" not in vars(cls):
            cls.compiles = False

    def stepped(self, step: Step) -> None:
        """The agent is about to learn from `step`."""

    def updated(self, step: Step, old: float, target: float, step_size: float, new: float) -> None:
        """The estimate for `step` moved from `old` toward `target`, and is now `new`.

        The target and the step size are NaN where a rule wrote to its table directly.
        """

    def ascended(
        self, state: int, action: int, old: float, new: float, old_chance: float, new_chance: float
    ) -> None:
        """A policy gradient took θ(state, action) from `old` to `new`, and π likewise."""

    def is_full(self) -> bool:
        """Whether the steps must pause for `drain`."""
        return False

    def drain(self) -> None:
        """Plain Python that runs after each chunk of steps."""


class Credited(Compilable):
    """For a watcher, the actions in a policy gradient, each with its θ and π before the ascent."""

    def __init__(self, n_states: int, n_actions: int) -> None:
        self.is_listed = np.zeros((n_states, n_actions), np.bool)
        self.pairs = np.zeros((n_states * n_actions, 2), np.int64)
        self.before = np.zeros((n_states * n_actions, 2))
        self.count = 0

    def add(self, state: int, action: int, preference: float, chance: float) -> None:
        if not self.is_listed[state, action]:
            i, self.is_listed[state, action] = self.count, True
            self.pairs[i, 0], self.pairs[i, 1] = state, action
            self.before[i, 0], self.before[i, 1] = preference, chance
            self.count += 1

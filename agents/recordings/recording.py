"""Recorded steps, checked and ready for a learner."""

import dataclasses
from collections.abc import Callable

import numpy as np
import pandas as pd

from ..planning.arrays import Flags, Floats, Integers
from ..training.step import NO_ACTION


@dataclasses.dataclass(frozen=True)
class Recording:
    """One entry for each step, episode after episode. An unknown action is `NO_ACTION`.

    Attributes:
        last: whether the step is its episode's last; if it did not terminate, it was cut short.
        where: names the place that a step was read from, as "log.csv, line 7".
    """

    states: Integers
    actions: Integers
    rewards: Floats
    next_states: Integers
    terminated: Flags
    last: Flags
    next_actions: Integers
    where: Callable[[int], str]

    def __len__(self) -> int:
        return len(self.states)

    @property
    def exit_steps(self) -> Flags:
        """The steps that end an episode without moving, as an exit's own step does."""
        return np.asarray(self.terminated & (self.states == self.next_states))

    def refuse(self, faulty: Flags, problem: Callable[[int], str]) -> None:
        """Raise for the first faulty step, if there is one."""
        if faulty.any():
            step = int(faulty.argmax())
            raise ValueError(f"{self.where(step)}: {problem(step)}")

    def without_last(self, dropped: Flags) -> "Recording":
        """A copy in which the episodes that end in a `dropped` step are cut one step earlier."""
        cut = dataclasses.replace(self, last=self.last | np.roll(dropped, -1))
        kept = np.flatnonzero(~dropped)
        arrays = {name: value[kept] for name, value in vars(cut).items() if name != "where"}
        return Recording(**arrays, where=lambda step: self.where(kept[step]))

    def frame(self) -> pd.DataFrame:
        """The steps as a transition log."""

        def with_gaps(actions: Integers) -> object:
            unknown = actions == NO_ACTION
            return pd.arrays.IntegerArray(actions, unknown) if unknown.any() else actions

        columns = {
            "episode": 1 + self.last.cumsum() - self.last,
            "state": self.states,
            "action": with_gaps(self.actions),
            "reward": self.rewards,
            "next_state": self.next_states,
            "terminated": self.terminated,
        }
        if (self.next_actions != NO_ACTION).any():
            columns["next_action"] = with_gaps(self.next_actions)
        return pd.DataFrame(columns)

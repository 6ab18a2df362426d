"""Recorded steps, checked and ready for a learner."""

import dataclasses
from collections.abc import Callable, Container, Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..planning.arrays import Flags, Floats, Integers
from .names import Names
from .writing import log_frame


@dataclasses.dataclass(frozen=True)
class Recording:
    """One entry for each step, episode after episode. A long log is a series of these.

    Attributes:
        actions, next_actions: `NO_ACTION` where unknown.
        truncated: whether the step met a time limit, as far as the log shows.
        last: whether the step is its episode's last, for any reason.
        chances: with which each action was chosen; NaN where unknown.
        places: each step's line or row in its source, which `locate` puts into words.
    """

    states: Integers
    actions: Integers
    rewards: Floats
    next_states: Integers
    terminated: Flags
    truncated: Flags
    last: Flags
    next_actions: Integers
    chances: Floats
    places: Integers
    locate: Callable[[int], str]

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, steps: Any) -> "Recording":
        return self.but(**{name: array[steps] for name, array in self._arrays().items()})

    def but(self, **arrays: Any) -> "Recording":
        return dataclasses.replace(self, **arrays)

    @classmethod
    def joined(cls, pieces: Iterable["Recording"]) -> "Recording":
        first, *_ = parts = list(pieces)
        names = first._arrays()
        return first.but(**{n: np.concatenate([getattr(part, n) for part in parts]) for n in names})

    @property
    def exit_steps(self) -> Flags:
        """The steps that end an episode without moving, as an exit's own step does."""
        return np.asarray(self.terminated & (self.states == self.next_states))

    def where(self, step: int) -> str:
        """Where a step was read from, as "log.csv, line 7"."""
        return self.locate(int(self.places[step]))

    def refuse(self, faulty: Flags, problem: Callable[[int], str]) -> None:
        """Raise for the first faulty step, if there is one."""
        if faulty.any():
            step = int(faulty.argmax())
            raise ValueError(f"{self.where(step)}: {problem(step)}")

    def frame(self, names: Names | None = None, extras: Container[object] = ()) -> pd.DataFrame:
        """The steps as a transition log. `extras` names its optional columns."""
        columns = {
            "episode": 1 + self.last.cumsum() - self.last,
            "state": self.states,
            "action": self.actions,
            "reward": self.rewards,
            "next_state": self.next_states,
            "terminated": self.terminated,
        }
        optional = {"chance": self.chances, "next_action": self.next_actions}
        return log_frame(columns | {n: c for n, c in optional.items() if n in extras}, names)

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return {name: value for name, value in vars(self).items() if name != "locate"}

"""Recorded steps, checked and ready for a learner."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..parts.step import NO_ACTION
from ..planning.arrays import Flags, Floats, Integers
from .names import Names


@dataclasses.dataclass(frozen=True)
class Recording:
    """One entry for each step, episode after episode. A long log is a series of these.

    Attributes:
        actions, next_actions: `NO_ACTION` where unknown.
        truncated: whether a time limit ended the episode, as far as the log shows.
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

    def frame(self, names: Names | None = None, next_actions: bool = False) -> pd.DataFrame:
        """The steps as a transition log."""
        columns = {
            "episode": 1 + self.last.cumsum() - self.last,
            "state": self.states,
            "action": self.actions,
            "reward": self.rewards,
            "next_state": self.next_states,
            "terminated": self.terminated,
        }
        if not np.isnan(self.chances).all():
            columns["chance"] = self.chances
        if next_actions:
            columns["next_action"] = self.next_actions
        return log_frame(columns, names)

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return {name: value for name, value in vars(self).items() if name != "locate"}


def log_frame(columns: dict[str, Any], names: Names | None) -> pd.DataFrame:
    """A log from columns of indices. States and actions get their names, if they have any."""
    shown = dict(columns)
    for name in columns.keys() & {"state", "next_state", "action", "next_action"}:
        indices = columns[name]
        own = names and (names.own_states if "state" in name else names.own_actions)
        if own is not None:
            # `NO_ACTION` is -1, and so picks the None.
            shown[name] = pd.Series([*own, None], dtype=object).array[indices]
        elif "action" in name and (name == "next_action" or (indices == NO_ACTION).any()):
            shown[name] = pd.arrays.IntegerArray(indices, indices == NO_ACTION)
    return pd.DataFrame(shown, copy=False).infer_objects()

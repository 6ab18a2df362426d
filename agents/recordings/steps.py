"""Recorded steps, checked and ready for a learner, and the frame that shows them."""

import dataclasses
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..names import Names
from ..parts.arrays import Flags, Floats, Integers
from ..parts.step import NO_ACTION

COLUMNS = ("episode", "state", "action", "reward", "next_state", "terminated")

Columns = dict[str, NDArray[Any]]


@dataclasses.dataclass(frozen=True)
class Recording:
    """One entry for each step, episode after episode. A long log is a series of these.

    Attributes:
        actions, next_actions: `NO_ACTION` where unknown.
        truncated: whether the step met a time limit, as far as the log shows.
        last: whether the step is its episode's last, for any reason.
        probabilities: with which each action was chosen; NaN where unknown.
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
    probabilities: Floats
    scouted: Flags
    places: Integers
    locate: Callable[[int], str]

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, steps: slice | Flags) -> "Recording":
        return self.but(**{name: array[steps] for name, array in self._arrays().items()})

    def but(self, **arrays: Any) -> "Recording":
        return dataclasses.replace(self, **arrays)

    def without(self, dropped: Flags) -> "Recording":
        """Without some last steps of episodes, which then end a step earlier."""
        return self.but(last=self.last | np.r_[dropped[1:], False])[~dropped]

    @classmethod
    def joined(cls, pieces: Iterable["Recording"]) -> "Recording":
        first, *_ = parts = list(pieces)
        names = first._arrays()
        return first.but(**{n: np.concatenate([getattr(part, n) for part in parts]) for n in names})

    @property
    def exit_steps(self) -> Flags:
        """The steps that end an episode without moving, as an exit's own step does."""
        return np.asarray(self.terminated & (self.states == self.next_states))

    def refuse(self, faulty: Flags, problem: Callable[[int], str]) -> None:
        """Raise for the first faulty step, if there is one."""
        if faulty.any():
            step = int(faulty.argmax())
            raise ValueError(f"{self.locate(self.places[step])}: {problem(step)}")

    def _arrays(self) -> Columns:
        return {name: value for name, value in vars(self).items() if name != "locate"}


def log_frame(columns: Columns, names: Names) -> pd.DataFrame:
    """A transition log from columns of indices. States and actions get their names, if any."""
    shown: dict[str, Any] = dict(columns)
    for name, column in columns.items():
        if own := own_names(name, names):
            codes, used = pd.factorize(column)
            found = [None if index == NO_ACTION else own[index] for index in used.tolist()]
            shown[name] = pd.Series(found, dtype=object).infer_objects().array.take(codes)
        elif name == "next_action" or (name == "action" and (column == NO_ACTION).any()):
            shown[name] = pd.arrays.IntegerArray(column, column == NO_ACTION)
    return pd.DataFrame(shown, copy=False)


def own_names(column: str, names: Names) -> Sequence[Hashable] | None:
    """What a log holds in this column in place of indices."""
    if column.endswith("state"):
        return names.own_states
    return names.own_actions if column.endswith("action") else None

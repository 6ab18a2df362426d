"""Transition logs of any length: their cells become numbers, and their rows episodes."""

import tempfile
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gridworld_env import delimited
from gridworld_env.columns import places, role, word
from gridworld_env.mdp.names import parse, read_name

from ..names import EXIT, Names
from ..parts.arrays import Flags
from ..parts.step import NO_ACTION
from .steps import COLUMNS, Recording

PIECE = 200_000  # Rows.
MISSING = -1
# What stands in for a column that a log lacks, in the type that the column is kept in.
ABSENT = {
    "episode": 0,
    "state": np.int32(MISSING),
    "action": np.int32(NO_ACTION),
    "reward": 0.0,
    "next_state": np.int32(MISSING),
    "terminated": False,
    "truncated": False,
    "next_action": np.int32(NO_ACTION),
    "chance": np.nan,
    "scouted": False,
}
# Where two columns have one role, its own name comes first, then these, and then other spellings.
USUAL = {
    "observation",
    "obs",
    "s",
    "nextobservation",
    "nextobs",
    "s'",
    "terminal",
    "done",
    "a",
    "r",
}


class NewNames:
    """The names in a log that has no world, numbered as they are met."""

    grid = None

    def __init__(self) -> None:
        self.states: dict[Hashable, int] = {}
        self.actions: dict[Hashable, int] = {}

    def state(self, state: int) -> str:
        return str(list(self.states)[state])

    def read_state(self, text: str, what: str) -> int:
        name = read_name(text, what) if what == "state" else parse(text)  # NA may be an end.
        return self.states.setdefault(name, len(self.states))

    def read_action(self, text: str, what: str) -> int:
        return self.actions.setdefault(read_name(text, what), len(self.actions))


class Log:
    """A log that has been read into a temporary file, and can be gone through as often as wanted.

    Args:
        blocks: its rows, with a column for each heading. `locate` puts their index into words.
    """

    def __init__(
        self,
        headings: list[str],
        blocks: Iterable[pd.DataFrame],
        origin: str,
        locate: Callable[[int], str],
        names: Names | NewNames,
    ) -> None:
        self.headings, self.origin, self.locate, self.names = headings, origin, locate, names
        self.columns = _places(headings)
        self.ends: Flags | None = None  # The states that end an episode, if no column says so.
        kinds = [(name, type(ABSENT[name])) for name in self.columns]
        self._dtype, self._length = np.dtype([("place", np.int64), *kinds]), 0
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._labels: dict[Hashable, int] = {}
        self._order: NDArray[np.intp] | None = None  # Of the rows, if episodes are interleaved.

        unknown = [place for place, heading in enumerate(headings) if not role(heading)]
        texts: dict[int, set[str]] = (
            {} if "terminated" in self.columns else {i: set() for i in unknown if headings[i]}
        )
        runs = []  # The label of each run of rows from one episode.
        for block in filter(len, blocks):
            rows = np.empty(len(block), self._dtype)
            rows["place"] = block.index
            for name, place in self.columns.items():
                rows[name] = self._read(name, block[place])
            self._length += len(rows)
            self._file.write(rows.data)
            for place, seen in texts.items():  # More texts than there are flags tell nothing new.
                seen.update(map(_text, block[place].unique()[: len(delimited.FLAGS)]))
            if "episode" in self.columns:
                runs.append(_without_repeats(rows["episode"]))
        self._file.flush()
        for place, seen in texts.items():
            delimited.refuse_unknown_flags(headings[place], seen)
        if runs and not pd.Index(_without_repeats(np.concatenate(runs))).is_unique:
            episodes = np.memmap(self._file, self._dtype, "r")["episode"]
            self._order = pd.factorize(episodes)[0].argsort(kind="stable")

    def __iter__(self) -> Iterator[Recording]:
        first, is_empty = 0, True
        while first < self._length:
            span = slice(first, first + PIECE + 2)  # The rows after a piece say how it goes on.
            rows = np.memmap(self._file, self._dtype, "r")
            steps = self._link(rows[span if self._order is None else self._order[span]])
            # A piece does not begin with a last step, which may have to be left out.
            size = PIECE + (steps.last[PIECE - 1 : PIECE + 1].tolist() == [False, True])
            first, steps = first + size, steps[:size]
            if "next_state" not in self.columns:  # No row shows where a cut episode went on to.
                steps = steps.without(steps.last & ~steps.terminated)
            if len(steps):
                is_empty = False
                yield steps
        if is_empty:
            raise ValueError(f"{self.origin} holds no steps, only the names of its columns")

    def _read(self, name: str, column: "pd.Series[Any]") -> NDArray[Any]:
        """Reads each distinct value once, which makes a long log quick."""
        if column.dtype in (np.int64, np.float64) and _is_ready(name, column.to_numpy()):
            return column.to_numpy()
        readers: dict[str, Callable[[str, str], float]] = {
            "episode": self._read_episode,
            "state": self._read_state,
            "next_state": self._read_state,
            "action": self._read_action,
            "next_action": self._read_action,
            "reward": delimited.read_number,
            "chance": _read_probability,
            "scouted": lambda text, what: delimited.read_flag(text or "false", what),
        }
        read = readers.get(name, delimited.read_flag)
        (codes, distinct), values = pd.factorize(column, use_na_sentinel=False), []
        try:
            for value in distinct.tolist():
                values.append(read(_text(value), name))
        except ValueError as error:
            place = self.locate(column.index[(codes == len(values)).argmax()])
            raise ValueError(f"{place}: {error}") from None
        return np.array(values)[codes]

    def _read_episode(self, text: str, what: str) -> int:
        if not text:
            raise delimited.invalid(what, text, "must be given on every row")
        if isinstance(label := parse(text), int) and 0 <= label < 2**62:
            return label
        return self._labels.setdefault(label, -1 - len(self._labels))

    def _read_state(self, text: str, what: str) -> int:
        if not text and what == "next_state":
            return MISSING
        state, grid = self.names.read_state(text, what), self.names.grid
        if grid and grid.walls.flat[state]:
            problem = "is a wall in this world; cells are (x, y), from the bottom left"
            raise delimited.invalid(what, text, problem)
        return state

    def _read_action(self, text: str, what: str) -> int:
        try:
            return self.names.read_action(text, what) if text else NO_ACTION
        except ValueError:
            if text.lower() == EXIT:
                return NO_ACTION
            raise

    def _link(self, rows: NDArray[Any]) -> Recording:
        """The rows as steps. The last of them counts as the end of its episode."""

        def column(name: str, kind: type) -> NDArray[Any]:
            return np.full(len(rows), rows[name] if name in self.columns else ABSENT[name], kind)

        states, next_states = column("state", int), column("next_state", int)
        actions, terminated = column("action", int), column("terminated", bool)
        if "next_state" not in self.columns:
            next_states = np.where(terminated, states, np.roll(states, -1))
        if self.ends is not None:
            terminated = self.ends[next_states]
        next_states = np.where(terminated & (next_states == MISSING), states, next_states)
        jumps = np.roll(states, -1) != next_states
        changes = (
            np.diff(rows["episode"], append=0) != 0 if "episode" in self.columns else jumps.copy()
        )
        changes[-1] = False
        truncated = (
            column("truncated", bool) if "truncated" in self.columns else changes & ~terminated
        )
        last = terminated | truncated | changes
        last[-1] = True
        announced = np.where(terminated, NO_ACTION, column("next_action", int))
        next_actions = np.where(last | (announced != NO_ACTION), announced, np.roll(actions, -1))
        steps = Recording(
            *(states, actions, column("reward", float), next_states, terminated, truncated, last),
            *(next_actions, column("chance", float), column("scouted", bool)),
            places=np.array(rows["place"]),
            locate=lambda place: f"{self.origin}: {self.locate(place)}",
        )
        steps.refuse(next_states == MISSING, lambda _: "the next_state is missing")
        name = self.names.state
        steps.refuse(
            np.roll(jumps & ~last, 1),
            lambda step: (
                f"the state is {name(states[step])}, but the episode's previous step led to "
                f"{name(next_states[step - 1])}. Keep an episode's rows in order with none "
                "missing; for separate transitions, leave out the episode column"
            ),
        )
        return steps


def _places(headings: list[str]) -> dict[str, int]:
    """Where each column of the log is."""
    roles = list(map(role, headings))
    ranks = [
        2 * (word(heading) == word(name or "")) + (word(heading) in USUAL)
        for heading, name in zip(headings, roles, strict=True)
    ]
    best = dict(sorted(zip(map(str, roles), ranks, strict=True)))
    roles = [
        name if rank == best[str(name)] else None for name, rank in zip(roles, ranks, strict=True)
    ]
    found, needed = places(headings, roles, list(ABSENT)), ["state", "reward", "next_state"]
    # The next state may be that of the row below, unless an unknown column could be meant for it.
    if "terminated" in found and all(role(heading) for heading in headings if heading):
        needed.pop()
    if missing := [name for name in needed if name not in found]:
        raise ValueError(
            f"there is no column {' or '.join(missing)}; a log has {', '.join(COLUMNS)}"
        )
    return found


def _is_ready(name: str, numbers: NDArray[Any]) -> bool:
    """Whether a column that may have as many values as rows holds only valid ones."""
    if name == "episode":
        return numbers.dtype.kind == "i" and bool(numbers.min() >= 0)
    if name == "chance":
        return bool(numbers.min() >= 0 and numbers.max() <= 1)
    return name == "reward" and bool(np.isfinite(numbers).all())


def _read_probability(text: str, what: str) -> float:
    if text.lower() in ("", "nan"):
        return np.nan
    if not 0 <= (probability := delimited.read_number(text, what)) <= 1 + 1e-6:
        raise delimited.invalid(what, text, "must be from 0 to 1")
    return min(probability, 1.0)


def _text(value: object) -> str:
    return "" if pd.isna(value) is True else str(value).strip()


def _without_repeats(labels: NDArray[Any]) -> NDArray[Any]:
    return labels.compress(np.r_[True, labels[1:] != labels[:-1]])

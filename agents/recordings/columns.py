"""The columns of a log: what they may be called, and how their values become arrays."""

import re
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gridworld_env.mdp import columns as transition_columns
from gridworld_env.mdp.fields import complaint, read_flag, read_number

from ..parts.step import NO_ACTION
from .names import EXIT, whole

COLUMNS = ("episode", "state", "action", "reward", "next_state", "terminated")
NEEDED = ("state", "reward", "next_state")
NUMERIC = ("episode", "reward", "chance")  # These may hold as many values as there are rows.
MISSING = -1
# These come before the many spellings that a list of transitions has too.
SPELLINGS = {
    **dict.fromkeys(("episode", "episodeid", "ep"), "episode"),
    **dict.fromkeys(("observation", "obs", "s"), "state"),
    **dict.fromkeys(("nextobservation", "nextobs", "s'"), "next_state"),
    **dict.fromkeys(("terminal", "done"), "terminated"),
    **dict.fromkeys(("truncated", "truncation"), "truncated"),
    **dict.fromkeys(("chance", "actionprob", "actionprobability", "propensity"), "chance"),
    **{"a": "action", "r": "reward", "nextaction": "next_action", "t": None},
}


class Vocabulary(Protocol):
    """Gives states and actions their indices."""

    def state(self, state: int) -> str: ...
    def read_state(self, text: str) -> int: ...
    def read_action(self, text: str) -> int: ...


def role(heading: object) -> str | None:
    """Our name for the column under `heading`, if a log has a use for it."""
    return SPELLINGS.get(_plain(heading), transition_columns.role(str(heading)))


def positions(headings: Iterable[object], origin: str) -> dict[str, int]:
    """Where each column of the log is."""
    headings = list(headings)
    roles = list(map(role, headings))
    found = {}
    for name in filter(None, dict.fromkeys(roles)):
        # A column's own name comes before its other spellings: `terminated` before `done`.
        spelt = [i for i, meant in enumerate(roles) if meant == name]
        own = [i for i in spelt if _plain(headings[i]) == _plain(name)]
        spelt = own or [i for i in spelt if _plain(headings[i]) in SPELLINGS] or spelt
        if len(spelt) > 1 and name in (*COLUMNS, *SPELLINGS.values()):
            raise ValueError(f"{origin} has {len(spelt)} columns for {name}; keep one")
        found[name] = spelt[0]
    if missing := [name for name in NEEDED if name not in found]:
        raise ValueError(
            f"{origin} has no column {' or '.join(missing)}; a log has {', '.join(COLUMNS)}"
        )
    return found


class ColumnReader:
    """Turns one block of a log after another into numbers of the smallest type that holds them."""

    def __init__(self, names: Vocabulary, locate: Callable[[int], str]) -> None:
        self.names, self.locate = names, locate
        self.labels: dict[str, int] = {}
        self.columns: set[Hashable] = set()

    def __call__(self, block: pd.DataFrame) -> pd.DataFrame:
        self.columns = set(block)
        if block["reward"].dtype.kind not in "iuf" or block["reward"].hasnans:
            # Spreadsheets leave empty rows, and joining two files repeats the header.
            fillers = [self.read(block[name], _is_filler) for name in block]
            block = block[~np.logical_and.reduce(fillers)]
        readers: dict[str, Callable[[str], Any]] = {
            "episode": self.read_episode,
            "state": self.names.read_state,
            "action": self.read_action,
            "reward": read_number,
            "next_state": lambda text: self.names.read_state(text) if text else MISSING,
            "terminated": read_flag,
            "truncated": read_flag,
            "next_action": self.read_action,
            "chance": _read_chance,
        }
        arrays = {
            name: column.to_numpy() if _is_ready(column) else self.read(column, reader)
            for name, reader in readers.items()
            if (column := block.get(name)) is not None
        }
        return pd.DataFrame(arrays, index=block.index, copy=False)

    def read(self, column: "pd.Series[Any]", reader: Callable[[str], Any]) -> NDArray[Any]:
        """Reads each distinct value once, which makes a long log quick."""
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        values = []
        for value in distinct.tolist():
            text = "" if pd.isna(value) is True else str(value).strip()
            try:
                values.append(reader(text))
            except ValueError as error:
                place = self.locate(column.index[(codes == len(values)).argmax()])
                raise ValueError(f"{place}: {complaint(str(column.name), text, error)}") from None
        return np.asarray(pd.to_numeric(np.array(values), downcast=_downcast(values))[codes])

    def read_action(self, text: str) -> int:
        try:
            return self.names.read_action(text) if text else NO_ACTION
        except ValueError:
            if text.lower() == EXIT:
                return NO_ACTION
            raise

    def read_episode(self, text: str) -> int:
        if not text:
            raise ValueError("must be given on every row")
        if (number := whole(text)) is not None and number < 2**62:
            return number
        return self.labels.setdefault(text, -1 - len(self.labels))


def _downcast(values: list[Any]) -> Any:
    return "signed" if values and type(values[0]) is int else None


def _is_ready(column: "pd.Series[Any]") -> bool:
    """Whether the column already holds valid numbers, so that none has to be looked at."""
    if column.name not in NUMERIC or not isinstance(column.dtype, np.dtype):
        return False
    if column.name == "episode":
        return column.dtype.kind == "i" and bool((column >= 0).all())
    if column.dtype.kind not in "iuf":
        return False
    is_valid = np.isfinite(column) if column.name == "reward" else (column >= 0) & (column <= 1)
    return bool(is_valid.all())


def _read_chance(text: str) -> float:
    if text.lower() in ("", "nan"):
        return np.nan
    if not 0 <= (chance := read_number(text)) <= 1 + 1e-6:
        raise ValueError("must be from 0 to 1")
    return min(chance, 1.0)


def _plain(heading: object) -> str:
    return re.sub(r"[^a-z0-9']", "", str(heading).lower())


def _is_filler(text: str) -> bool:
    return not text or text.startswith("```") or (whole(text) is None and role(text) is not None)

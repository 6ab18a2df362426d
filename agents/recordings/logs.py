"""Transition logs: a row for each step, in a CSV file or a frame."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..training.step import NO_ACTION
from .fields import complaint, read_flag, read_reward
from .names import EXIT, Names
from .recording import Recording

COLUMNS = ("episode", "state", "action", "reward", "next_state", "terminated")
NEEDED = ("state", "reward", "next_state", "terminated")
SPELLINGS = {
    **{name.replace("_", ""): name for name in (*COLUMNS, "truncated", "next_action")},
    **dict.fromkeys(("episodeid", "ep"), "episode"),
    **dict.fromkeys(("observation", "obs", "s"), "state"),
    **dict.fromkeys(("nextobservation", "nextobs", "s'"), "next_state"),
    **dict.fromkeys(("terminal", "done"), "terminated"),
    "a": "action",
    "r": "reward",
}
MOST_TITLE_LINES = 20
UNQUOTED_CELL = re.compile(r"\(\s*\d+\s*,\s*\d+\s*\)(?= *(?:,|$))", re.MULTILINE)


class Header(NamedTuple):
    lines_above: int
    delimiter: str


def find_header(text: str) -> Header | None:
    """Where the names of a log's columns stand, below any title. None if `text` is not a log."""
    lines = text.split("\n", MOST_TITLE_LINES)[:MOST_TITLE_LINES]
    known = {
        Header(above, delimiter): sum(
            _spelling(name) in SPELLINGS for name in line.split(delimiter)
        )
        for (above, line), delimiter in itertools.product(enumerate(lines), ",;\t| ")
        if not re.search(r"\(\s*\d|^\s*#.* ", line)  # Episodes and notes may hold such words too.
    }
    best = max(known, key=known.__getitem__, default=None)
    return best if best and known[best] > 1 else None


def read_csv(text: str, header: Header, origin: str, names: Names) -> Recording:
    """The steps in the text of a CSV log."""
    above, delimiter = header
    text = "\n" * above + text.split("\n", above)[-1]  # A title's quotes must not be parsed.
    if delimiter == ",":
        text = UNQUOTED_CELL.sub(r'"\g<0>"', text)
    try:
        table = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=delimiter,
            skiprows=above,
            header=None,
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        )
    except pd.errors.ParserError as error:
        problem = str(error).rpartition("error: ")[2].strip()
        raise ValueError(f"{origin}: {problem}. Put quotes around values with commas") from None

    def where(row: Any) -> str:
        # A quoted value may span lines, so rows have to be counted off.
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        for _ in itertools.islice(reader, above + row):
            pass
        return f"{origin}, line {reader.line_num + 1}"

    heading = table.iloc[0]
    rows = table.iloc[1:].set_axis(heading, axis=1)
    return read_table(rows, origin, where, names)


def read_table(
    table: pd.DataFrame, origin: str, where: Callable[[Any], str], names: Names
) -> Recording:
    """The steps in a frame. `where(label)` names the row with that label in the index."""
    columns = {name: _Column(table.iloc[:, i]) for name, i in _positions(table, origin).items()}
    # Spreadsheets leave empty rows, and joining two files repeats the header.
    blank = np.logical_and.reduce([column.read(_is_filler) for column in columns.values()])
    rows = np.flatnonzero(~blank)
    if not len(rows):
        raise ValueError(f"{origin} holds no steps, only the names of its columns")
    if "episode" in columns:
        episodes = columns["episode"].groups()
        rows = rows[episodes[rows].argsort(kind="stable")]  # Episodes may be interleaved.

    def place(step: int) -> str:
        return where(table.index[rows[step]])

    def read(name: str, reader: Callable[[str], Any], absent: object = None) -> NDArray[Any]:
        if name not in columns:
            return np.full(len(rows), absent)
        try:
            return columns[name].read(reader, rows)
        except _UnreadableError as fault:
            step, text, error = fault.args
            raise ValueError(f"{place(step)}: {complaint(name, text, error)}") from None

    def read_action(text: str) -> int:
        return NO_ACTION if text.lower() in ("", EXIT) else names.read_action(text)

    states, terminated = read("state", names.read_state), read("terminated", read_flag)
    next_states = read("next_state", lambda text: names.read_state(text) if text else -1)
    next_states = np.where(terminated & (next_states < 0), states, next_states)
    ends = terminated | read("truncated", read_flag, False)
    jumps = np.roll(states, -1) != next_states
    if "episode" in columns:
        read("episode", _not_empty)
        last = np.diff(episodes[rows], append=-1) != 0
    else:
        last = jumps | (np.arange(len(rows)) == len(rows) - 1)
    recording = Recording(
        *(states, read("action", read_action, NO_ACTION), read("reward", read_reward)),
        *(next_states, terminated, last | ends, read("next_action", read_action, NO_ACTION)),
        where=place,
    )
    recording.refuse(next_states < 0, lambda _: "the next_state is missing")
    recording.refuse(
        np.roll(jumps & ~recording.last, 1),
        lambda step: (
            f"the state is {names.state(states[step])}, but the episode's previous step led to "
            f"{names.state(next_states[step - 1])}. Keep an episode's rows in order with none "
            "missing; for separate transitions, leave out the episode column"
        ),
    )
    return recording


class _UnreadableError(Exception):
    """Holds the step, its text, and what the reader raised."""


class _Column:
    """Reads each distinct value once, which makes a long log quick."""

    def __init__(self, values: "pd.Series[Any]") -> None:
        self.codes, distinct = pd.factorize(values)  # A missing value gets the code -1.
        self.texts = [*(str(value).strip() for value in distinct.tolist()), ""]

    def read(self, reader: Callable[[str], Any], rows: Any = slice(None)) -> NDArray[Any]:
        codes, used = pd.factorize(self.codes[rows])
        values = []
        for text in map(self.texts.__getitem__, used.tolist()):
            try:
                values.append(reader(text))
            except ValueError as error:
                raise _UnreadableError(int((codes == len(values)).argmax()), text, error) from None
        return np.asarray(np.array(values)[codes])

    def groups(self) -> NDArray[Any]:
        """A number for each row's text, rising in the order of first appearance."""
        return pd.factorize(np.array(self.texts, object))[0][self.codes]


def _positions(table: pd.DataFrame, origin: str) -> dict[str, int]:
    headings = [_spelling(heading) for heading in table.columns]
    positions: dict[str, int] = {}
    for name in dict.fromkeys(SPELLINGS.values()):
        # A column's own name comes before its other spellings: `terminated` before `done`.
        found = _indices(headings, [_spelling(name)]) or _indices(
            headings, [spelling for spelling, meant in SPELLINGS.items() if meant == name]
        )
        if len(found) > 1:
            raise ValueError(f"{origin} has {len(found)} columns for {name}; keep one")
        if found:
            positions[name] = found[0]
    if missing := [name for name in NEEDED if name not in positions]:
        raise ValueError(
            f"{origin} has no column {' or '.join(missing)}; a log has {', '.join(COLUMNS)}"
        )
    return positions


def _indices(headings: list[str], spellings: Iterable[str]) -> list[int]:
    return [i for i, heading in enumerate(headings) if heading in spellings]


def _spelling(heading: object) -> str:
    return re.sub(r"[^a-z0-9']", "", str(heading).lower())


def _is_filler(text: str) -> bool:
    return not text or (not text[-1].isdigit() and _spelling(text) in SPELLINGS)


def _not_empty(text: str) -> bool:
    if not text:
        raise ValueError("must be given on every row")
    return True

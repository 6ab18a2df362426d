"""Telling what kind of file this is, so that one of the wrong kind is named for what it is."""

import csv
import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from .columns import role

HEADER = "state,action,next_state,probability,reward"
MOST_TITLE_LINES = 20
HEAD_BYTES = 65_536
LOG_HEADING = re.compile(r"\W*(ep(isode)?([\W_]*(id|no|number))?|truncated|timestep)\W*", re.I)
EPISODE = re.compile(r"\(\s*\d+\s*,\s*\d+\s*\).*(→|->|\(\s*\d+\s*,\s*\d+\s*\))")
UNQUOTED_TUPLE = re.compile(r'"(?:[^"]|"")*"|(\w*\([^()"\n]*,[^()"\n]*\))')
OTHER_KINDS = {
    "a POMDP, whose states are hidden; only problems that show their state are solved": (
        ".pomdp .pomdpx"
    ),
    "a workbook; save its sheet as CSV UTF-8": ".xlsx .xls .ods .numbers",
    "a file of arrays or a saved agent; load arrays, and pass them to MDP.from_arrays": (
        ".npz .npy .mat"
    ),
    "JSON; load it, and pass it to MDP.from_table or MDP.from_arrays": ".json",
    "a program; run it, and pass what it builds": ".py .ipynb .jl .r .m",
    "a picture; draw the map in text": ".png .jpg .jpeg .gif .pdf",
}


class LogFileError(ValueError):
    """The file holds steps that were taken, where the rules of a problem belong."""


class Header(NamedTuple):
    lines_above: int
    delimiter: str
    headings: list[str]


@contextmanager
def naming_file(path: str | PathLike[str]) -> Iterator[None]:
    """Begins the message of any fault found in this block with the file's path."""
    try:
        yield
    except ValueError as error:
        kind = LogFileError if isinstance(error, LogFileError) else ValueError
        raise kind(f"{path}: {error}") from None


def read_text(path: Path) -> str:
    """The text of a UTF-8 file."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"line {line} is not UTF-8 text; save the file as UTF-8 (in a spreadsheet, CSV UTF-8)"
        ) from None


def quoted(text: str) -> str:
    """People do not put quotes around a cell (1, 2) or a heading P(s, a)."""
    if "(" not in text:
        return text
    return UNQUOTED_TUPLE.sub(lambda match: f'"{match[0]}"' if match[1] else match[0], text)


def find_header(text: str) -> Header | None:
    """The line that names a table's columns, below any title, or None."""
    lines = quoted(text[:HEAD_BYTES]).split("\n", MOST_TITLE_LINES)[:MOST_TITLE_LINES]
    best, most = None, 2
    for (above, line), delimiter in itertools.product(enumerate(lines), ",;\t| "):
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        known = [cell.strip() for cell in cells if role(cell)]
        # A map's row may be S, A and R, and a title may speak of states, actions and rewards.
        is_prose = delimiter == " " and len(known) < len(cells) - 2
        if len(known) > most and max(map(len, known)) > 1 and not is_prose:
            best, most = Header(above, delimiter, cells), len(known)
    return best


def header_of(path: Path) -> Header | None:
    """`find_header`, for a file."""
    return find_header(_head(path))


def _head(path: Path) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(HEAD_BYTES)


def lists_transitions(path: Path) -> bool:
    """Whether the file is a list of transitions. Raises if it is plainly not that, nor a map."""
    suffix = path.suffix.lower()
    if suffix == ".toml" or not path.is_file():  # A pipe can be read only once.
        return False
    head = _head(path)
    declared = set(re.findall(r"^\s*(states|actions|observations)\s*:", head, re.MULTILINE))
    for kind, suffixes in OTHER_KINDS.items():
        if suffix in suffixes.split() or (len(declared) == 3 and ".pomdp" in suffixes):
            raise ValueError(f"this is {kind}")
    if len(declared) > 1:
        raise ValueError(
            f"this is an MDP in Cassandra's format, which is not read; list it as CSV: {HEADER}"
        )
    if header := find_header(head):
        has_chances = "probability" in map(role, header.headings)
        if has_chances and not any(map(LOG_HEADING.fullmatch, header.headings)):
            return True
    elif not EPISODE.search(head) or path.suffix.lower() == ".csv":
        return False
    raise LogFileError(
        "this is a log of steps, not a map or a list of transitions with their probability; "
        "estimate_mdp counts an MDP from it, and replay learns from it"
    )

"""The names of states and actions: their order, their text, and the way back to an index."""

import ast
import contextlib
import difflib
import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import checks
from ..delimited import DASHES, MISSING, invalid

Cell = tuple[int, int]  # (x, y), from 1, from the bottom left

NUMERAL = re.compile(r"[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)", re.ASCII)  # Not codes, such as 007.
WHOLE_NUMBERS = re.compile(r"\( *-?\d+( *, *-?\d+)+ *\)")
GUARD = re.compile(r"^'(?= *[-+=@\t\r\n])")  # What keeps a spreadsheet from running a name.


@dataclass(frozen=True)
class Cells(Sequence[Cell]):
    """The cells (x, y) of a grid in the order of its states: row by row from the top left."""

    height: int
    width: int

    def __len__(self) -> int:
        return self.height * self.width

    def __getitem__(self, state: Any) -> Any:
        states = range(len(self))[state]
        return tuple(map(self.at, states)) if isinstance(states, range) else self.at(states)

    def at(self, states: Any) -> tuple[Any, Any]:
        """x and y, for one state or an array of them."""
        return states % self.width + 1, self.height - states // self.width

    def index(self, cell: Any, *_: Any) -> int:
        if np.shape(cell) != (2,):
            raise TypeError(f"a cell is a pair (x, y), not {cell!r}")
        x, y = checks.whole_number("x", cell[0]), checks.whole_number("y", cell[1])
        if not (1 <= x <= self.width and 1 <= y <= self.height):
            raise ValueError(
                f"({x}, {y}) is off the map: x is 1 to {self.width} and y is 1 to {self.height}"
            )
        return (self.height - y) * self.width + x - 1


class Naming:
    """The names of an MDP's states, or of its actions. Without any, each is named by its index."""

    def __init__(self, kind: str, count: int, names: Iterable[Hashable] | None) -> None:
        self.kind = kind
        self.names: Sequence[Hashable]
        if names is None or isinstance(names, range | Cells):
            self.names = range(count) if names is None else names
        else:
            self.names = tuple(map(plain, names))
            if len(self._by_name) < len(self.names):
                twice = next(n for i, n in enumerate(self.names) if self._by_name[n] != i)
                raise ValueError(f"two {kind}s are named {twice!r}")
        if len(self.names) != count:
            raise ValueError(f"there are {len(self.names)} names for {count} {kind}s")

    def index(self, name: Any) -> int:
        """The index of a name, of its printed text or, if no name is a number, of an index."""
        names, name = self.names, plain(name)
        if isinstance(names, tuple):
            if isinstance(name, Hashable) and name in self._by_name:
                return self._by_name[name]
            if isinstance(name, str) and (bare := GUARD.sub("", name)) in self._by_text:
                return self._by_text[bare]
        if isinstance(name, str) and (parsed := parse(name)) != name:
            return self.index(parsed)
        if isinstance(names, Cells) and isinstance(name, tuple):
            return names.index(name)
        if isinstance(name, Integral) and not isinstance(name, bool):
            numbers = names if isinstance(names, range) else range(self._count_of_indices)
            if int(name) in numbers:
                return numbers.index(int(name))
        raise ValueError(f"there is no {self.kind} {name!r}; {self._hint(name)}")

    def describe(self, index: int) -> str:
        """How a message refers to a state or an action."""
        name = self.names[index]
        if isinstance(self.names, Cells):
            return text(name)
        return f"{self.kind} {name!r}" if isinstance(name, str) else f"{self.kind} {text(name)}"

    @cached_property
    def _by_name(self) -> dict[Hashable, int]:
        return {name: index for index, name in enumerate(self.names)}

    @cached_property
    def _by_text(self) -> dict[str, int]:
        return {text(name): index for index, name in enumerate(self.names)}

    @cached_property
    def _count_of_indices(self) -> int:
        is_numbered = isinstance(self.names, tuple) and any(map(_is_number, self.names))
        return 0 if is_numbered else len(self.names)

    def _hint(self, name: Any) -> str:
        names = self.names
        if not isinstance(names, tuple):
            return f"they are {text(names[0])} to {text(names[-1])}"
        if isinstance(name, str) and (close := difflib.get_close_matches(name, self._by_text, 1)):
            return f"did you mean {close[0]!r}?"
        return f"they are {', '.join(map(text, names[:8]))}{', ...' if len(names) > 8 else ''}"


def ordered(names: Iterable[Hashable]) -> list[Hashable]:
    """The distinct names: numbers in rising order, then the rest as they first appear."""
    distinct = dict.fromkeys(names)
    numbers: list[Any] = [name for name in distinct if _is_number(name)]
    return sorted(numbers) + [name for name in distinct if not _is_number(name)]


def positions(names: Sequence[Hashable], scaled: bool) -> NDArray[np.float64]:
    """A row of numbers for each name."""
    if isinstance(names, Cells):
        table = np.stack(names.at(np.arange(len(names))), axis=1)
    else:
        rows = [name if isinstance(name, tuple) else (name,) for name in names]
        for name, row in zip(names, rows, strict=True):
            if len(row) != len(rows[0]) or not all(map(_is_number, row)):
                raise TypeError(
                    "coordinates needs states that are named by numbers, or by tuples of them "
                    f"that are equally long, not {name!r}"
                )
        table = np.array(rows, float)
    if not scaled:
        return table.astype(float)
    span = np.ptp(table, axis=0)
    return np.asarray((table - table.min(axis=0)) / np.where(span, span, 1))


def text(name: Hashable) -> str:
    """A name as it is printed."""
    return f"({', '.join(map(text, name))})" if type(name) is tuple else str(name)


def parse(written: str) -> Hashable:
    """The name that a file or a flag means: a number, a tuple, or else the text itself."""
    numeral = written = GUARD.sub("", written.strip())
    if not written.isascii():  # What looks the same is the same.
        written = unicodedata.normalize("NFC", written).replace("\N{NO-BREAK SPACE}", " ")
        numeral = re.sub(r"\d", lambda digit: str(int(digit[0])), written).translate(DASHES)
    if NUMERAL.fullmatch(numeral):
        whole, _, decimals = numeral.partition(".")
        return float(numeral) if decimals.strip("0") else int(whole.rstrip("+-") or 0)
    if WHOLE_NUMBERS.fullmatch(written):  # The usual tuple, without the cost of a parser.
        return tuple(map(int, written[1:-1].split(",")))
    if written.startswith("("):
        with contextlib.suppress(SyntaxError, TypeError, ValueError, RecursionError):
            if isinstance(parts := ast.literal_eval(written), tuple):
                hash(parts)  # A tuple that holds a list is no name.
                return parts
    return written


def read_name(written: str, what: str) -> Hashable:
    """`parse`, for a file that brings its own names. `what` names the column in a message."""
    if not written:
        raise invalid(what, written, "must be given on every row")
    if MISSING.fullmatch(written):
        raise invalid(what, written, "stands for a missing value; if it is a name, choose another")
    return parse(written)


def lookalikes(names: Iterable[Hashable]) -> Iterator[tuple[str, str]]:
    """Each name that differs from an earlier one only by case, spaces or a stop, with that one."""
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(names):
        if isinstance(name, str):
            loose = re.sub(r"^# |\s|\.$", "", unicodedata.normalize("NFKC", name).casefold())
            if (other := spellings.setdefault(loose, name)) != name:
                yield name, other


def plain(name: Any) -> Any:
    """`name` with Python's numbers and strings in place of NumPy's, which print differently."""
    if type(name) in (tuple, list):
        return tuple(map(plain, name))
    return name.item() if isinstance(name, np.generic) else name


def _is_number(name: Hashable) -> bool:
    return type(name) is int or (type(name) not in (str, tuple) and isinstance(name, Real))

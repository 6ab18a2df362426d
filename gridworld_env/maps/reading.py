"""Reading a map, as people type it or a spreadsheet saves it, and the file that holds one."""

import itertools
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import delimited
from ..mdp.files import HEADER, lists_transitions
from .faults import faults
from .legend import Tile, meaning

MAX_CELLS = 4_000_000
MAX_BYTES = 16 * MAX_CELLS

Splitter = Callable[[str], list[str]]


class MapError(ValueError):
    """A fault at one place in a map. Columns count cells, from 1."""

    def __init__(self, line: int, column: int, problem: str) -> None:
        super().__init__(line, column, problem)
        self.line, self.column, self.problem = line, column, problem

    def __str__(self) -> str:
        return f"line {self.line}, column {self.column}: {self.problem}"


class Grid(NamedTuple):
    """A map: `index_of` gives each cell's place in the distinct `symbols` and their `tiles`."""

    index_of: NDArray[np.int32]
    symbols: tuple[str, ...]
    tiles: tuple[Tile, ...]

    def spread(self, values: ArrayLike) -> NDArray[Any]:
        """Turn a value for each symbol into a value for each cell."""
        return np.asarray(values)[self.index_of]


def check_size(width: int, height: int) -> None:
    """Refuse a map with too many cells."""
    if width * height > MAX_CELLS:
        raise ValueError(f"a {width:,} x {height:,} map is past the limit of {MAX_CELLS:,} cells")


def as_text(drawn: Any, legend: Mapping[str, Any]) -> str:
    """A map's text with plain line ends, from text or from rows that are text or lists of cells."""
    if not isinstance(drawn, str):
        if not isinstance(drawn, list | tuple | np.ndarray):
            raise TypeError(f"a map must be a string with a line for each row, not {drawn!r}")
        between = "" if " " in legend else "\t"
        rows = (between.join(map(_text, row)) if np.ndim(row) else _text(row) for row in drawn)
        drawn = "\n".join(row.rstrip("\r\n") for row in rows)
    return "\n".join(drawn.removeprefix("\N{BYTE ORDER MARK}").splitlines()) + "\n"


def _text(written: object) -> str:
    return written.decode() if isinstance(written, bytes) else str(written)


def read_map(text: str, legend: Mapping[str, Any]) -> Grid:
    """Split `text` into cells and give each its meaning."""
    first_line, lines = _trimmed_lines(text, legend)
    # Python's csv module, on Windows, is often made to leave a blank line after every row.
    spacing = 2 if len(lines) > 3 and not any(lines[1::2]) else 1
    lines = lines[::spacing]
    delimiter = _delimiter(lines)
    is_plain = delimiter == " "
    split = (
        _plain_splitter(lines, legend)
        if is_plain
        else partial(delimited.split, delimiter=delimiter)
    )
    check_size(len(split(max(lines, key=len))), len(lines))
    rows = list(map(split, lines))
    margin = 0
    if not is_plain and "" not in legend:
        margin, rows = _without_empty_margins(rows)

    counts = Counter(itertools.chain.from_iterable(rows))
    tiles = {symbol: tile for symbol in counts if (tile := meaning(symbol, legend))}
    if fault := next(faults(rows, counts, tiles, legend, delimiter), None):
        row, column, problem = fault
        raise MapError(first_line + spacing * row, margin + column + 1, problem)

    numbers = {symbol: number for number, symbol in enumerate(tiles)}
    index_of = np.fromiter(map(numbers.get, itertools.chain.from_iterable(rows)), np.int32)
    return Grid(index_of.reshape(len(rows), -1), tuple(tiles), tuple(tiles.values()))


def _trimmed_lines(text: str, legend: Mapping[str, Any]) -> tuple[int, list[str]]:
    """The number of the map's first line, and its lines without the blank ones around them."""
    lines = text.splitlines()
    width = max((len(line.rstrip()) for line in lines), default=0) or max(
        map(len, lines), default=0
    )
    empty_row = re.compile(r"[^\S\t]*" if "" in legend else r'[\s,;"]*')
    filled = [
        number
        for number, line in enumerate(lines)
        if not empty_row.fullmatch(line) or (" " in legend and len(line) >= width > 0)
    ]
    if not filled or (text.isspace() and " " not in legend):
        raise ValueError('the map is empty; it needs rows of cells, such as "S . . +1"')
    return filled[0] + 1, lines[filled[0] : filled[-1] + 1]


def _delimiter(lines: list[str]) -> str:
    """A space, unless the map is laid out as a spreadsheet saves it, where an empty cell counts."""
    delimiter = delimited.delimiter_of(lines)
    is_padding = delimiter == "\t" and (
        len({line.count("\t") for line in lines}) > 1 or any(re.search(r"\S +\S", x) for x in lines)
    )
    return " " if is_padding or delimiter == "|" else delimiter  # A bar may be a wall.


def _plain_splitter(lines: list[str], legend: Mapping[str, Any]) -> Splitter:
    if " " in legend:
        width = _width_with_spaces(lines, legend)
        return lambda line: list(line[:width])
    spaced = sum(len(line.split(maxsplit=1)) > 1 for line in lines)
    if 2 * spaced >= len(lines) and not _is_drawing(lines, legend):
        return str.split
    # With one word a line, "+1" above "S" is a column of cells; "10" above "01" is two rows.
    words = {line.strip() for line in lines}
    if any(len(word) == 1 for word in words) and all(meaning(word, legend) for word in words):
        return str.split
    return lambda line: list(line.strip())


def _width_with_spaces(lines: list[str], legend: Mapping[str, Any]) -> int:
    """Spaces at the ends of lines are cells if every line has them and no wall shuts them out."""
    drawn, shortest = max(len(line.rstrip()) for line in lines), min(map(len, lines))
    edge = (meaning(line[drawn - 1 : drawn], legend) for line in lines)
    return drawn if all(tile == Tile("wall") for tile in edge) else max(drawn, shortest)


def _is_drawing(lines: list[str], legend: Mapping[str, Any]) -> bool:
    """Whether each character is a cell, as an unbroken line as long as all the others shows."""
    lines = [line.strip() for line in lines]
    unbroken = (line for line in lines if " " not in line and not meaning(line, legend))
    return len(set(map(len, lines))) == 1 and any(len(set(line)) <= 2 for line in unbroken)


def _without_empty_margins(rows: list[list[str]]) -> tuple[int, list[list[str]]]:
    """The number of empty columns on the left, and the rows without those on either side."""
    used = [any(column) for column in itertools.zip_longest(*rows)]
    if not any(used):
        return 0, rows
    left, right = used.index(True), len(used) - used[::-1].index(True)
    return left, [cells[left:right] for cells in rows]


class WorldFile(NamedTuple):
    map: str
    settings: dict[str, Any]
    lines_before_map: int = 0


def read_world_file(path: Path) -> WorldFile:
    """A TOML file holds `map` and any settings, and any other is a bare map."""
    if lists_transitions(path):
        raise ValueError("this is a list of transitions, not a map; MDP.from_file reads it")
    if (size := path.stat().st_size) > MAX_BYTES:
        raise ValueError(
            f"the file has {size:,} bytes; the limit is {MAX_CELLS:,} cells in {MAX_BYTES:,} bytes"
        )
    text = delimited.read_text(path)
    # Notepad may add .txt to the name.
    if path.suffix.lower() != ".toml" and not re.search(r"""^\s*map\s*=\s*["']""", text, re.M):
        return WorldFile(text, {})

    try:
        settings = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"not valid TOML: {error}") from None
    drawn = settings.pop("map", None)
    if not isinstance(drawn, str):
        raise ValueError('a TOML world needs its rows in map = """...""", above any [legend]')
    return WorldFile(drawn, settings, text.count("\n", 0, max(text.find(drawn), 0)))


def header_advice(path: Path, text: str) -> str:
    """What to add to a map's fault if the file may be a table that lacks its header."""
    cells = re.split(r"[,;\t]", text.strip().partition("\n")[0])
    if path.suffix.lower() == ".toml" or not 4 <= len(cells) <= 8 or {".", "#"} & set(cells):
        return ""
    return f". If this is a list of transitions or a log, it lacks a header, such as {HEADER}"

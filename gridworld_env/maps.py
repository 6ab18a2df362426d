"""Reading a map, as people type it or a spreadsheet saves it. Nothing ambiguous is guessed."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .legend import STANDARD_HELP, Tile, meaning

MAX_CELLS = 4_000_000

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


def read_map(text: str, legend: Mapping[str, Any]) -> Grid:
    """Split `text` into cells and give each its meaning."""
    first_line, lines = _trimmed_lines(text, legend)
    # Python's csv module, on Windows, is often made to leave a blank line after every row.
    spacing = 2 if len(lines) > 3 and not any(lines[1::2]) else 1
    lines = lines[::spacing]
    delimiter = _delimiter(lines)
    split = _csv_splitter(delimiter) if delimiter else _plain_splitter(lines, legend)
    check_size(len(split(max(lines, key=len))), len(lines))
    rows = list(map(split, lines))
    margin = 0
    if delimiter and "" not in legend:
        margin, rows = _without_empty_margins(rows)

    def fault(row: int, column: int, problem: str) -> MapError:
        return MapError(first_line + spacing * row, margin + column + 1, problem)

    counts = Counter(itertools.chain.from_iterable(rows))
    tiles = {}
    for symbol in counts:
        tile = meaning(symbol, legend)
        if tile is None or (symbol not in legend and _may_be_thousands(symbol, delimiter)):
            row = next(number for number, cells in enumerate(rows) if symbol in cells)
            raise fault(row, rows[row].index(symbol), _unreadable(symbol, tile, rows, row))
        tiles[symbol] = tile
    _check_rows(rows, legend, fault)
    if problem := _lack_of_floor(tiles, counts, legend):
        raise fault(0, 0, problem)

    numbers = {symbol: number for number, symbol in enumerate(tiles)}
    index_of = np.fromiter(map(numbers.get, itertools.chain.from_iterable(rows)), np.int32)
    return Grid(index_of.reshape(len(rows), -1), tuple(tiles), tuple(tiles.values()))


def _trimmed_lines(text: str, legend: Mapping[str, Any]) -> tuple[int, list[str]]:
    """The number of the map's first line, and its lines without the blank ones around them."""
    lines = text.splitlines()
    width = max(map(len, lines), default=0)
    empty_row = re.compile(r"[^\S\t]*" if "" in legend else r'[\s,;"]*')
    filled = [
        number
        for number, line in enumerate(lines)
        if not empty_row.fullmatch(line) or (" " in legend and len(line) == width > 0)
    ]
    if not filled or (text.isspace() and " " not in legend):
        raise ValueError('the map is empty; it needs rows of cells, such as "S . . +1"')
    return filled[0] + 1, lines[filled[0] : filled[-1] + 1]


def _most(lines: list[str], test: Callable[[str], object]) -> bool:
    """Most lines decide the format, so that an odd one out is the one reported."""
    return 2 * sum(1 for line in lines if test(line)) >= len(lines)


def _delimiter(lines: list[str]) -> str | None:
    """The character between cells, if the map is laid out as a spreadsheet saves it."""
    if _most(lines, lambda line: ";" in line):
        return ";"
    # Tabs are a spreadsheet's, where an empty cell counts, if all lines have as many. Otherwise,
    # or beside other separators, they are only padding.
    if len({line.count("\t") for line in lines}) == 1 and "\t" in lines[0]:
        mixed = re.compile(r"\S +\S|,\D|\D,")
        if any("\t" in line.strip() for line in lines) and not any(map(mixed.search, lines)):
            return "\t"
    # A comma between digits may be a decimal one: it separates only if no space does.
    separating = re.compile(r"(?<!\d),|,(?!\d)|^\s*\S*,\S*\s*$")
    return "," if _most(lines, lambda line: "," in line and separating.search(line)) else None


def _csv_splitter(delimiter: str) -> Splitter:
    def split(line: str) -> list[str]:
        if line.isspace() and delimiter not in line:
            return []
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:  # No symbol is that long, so it is reported as an unknown one.
            return [line]
        return list(map(str.strip, cells))

    return split


def _plain_splitter(lines: list[str], legend: Mapping[str, Any]) -> Splitter:
    if " " in legend:
        return list
    if _most(lines, lambda line: len(line.split(maxsplit=1)) > 1):
        return str.split
    # With one word a line, "+1" above "S" is a column of cells; "10" above "01" is two rows.
    words = {line.strip() for line in lines}
    if any(len(word) == 1 for word in words) and all(meaning(word, legend) for word in words):
        return str.split
    return lambda line: list(line.strip())


def _without_empty_margins(rows: list[list[str]]) -> tuple[int, list[list[str]]]:
    """The number of empty columns on the left, and the rows without those on either side."""
    used = [any(column) for column in itertools.zip_longest(*rows)]
    if not any(used):
        return 0, rows
    left, right = used.index(True), len(used) - used[::-1].index(True)
    return left, [cells[left:right] for cells in rows]


def _may_be_thousands(symbol: str, delimiter: str | None) -> bool:
    mark = "[.,]" if delimiter == ";" else ","
    return bool(re.fullmatch(rf"\D?[1-9]\d{{0,2}}{mark}\d{{3}}", symbol))


def _unreadable(symbol: str, tile: Tile | None, rows: list[list[str]], row: int) -> str:
    if tile:
        return (
            f"{symbol!r} may be thousands or a decimal; "
            "write it without the separator, or add a 0 after the decimals"
        )
    if not symbol.strip():
        return (
            "the cell is blank; write . for floor or # for a wall, or say what a blank is "
            f'in the legend: {{"{symbol}" = "."}}'
        )
    shown = symbol if len(symbol) <= 20 else symbol[:20] + "..."
    advice = (
        f"unknown symbol {shown!r}; use {STANDARD_HELP}, "
        f'or define it in the legend: {{"{shown}" = "#"}}'
    )
    if row in (0, len(rows) - 1):
        advice += ". If the line is a title or a note, remove it: a map has no comments"
    if re.search(r"[#._]{2}|#\w|\w#", symbol):
        advice += '. If each character is a cell, spaces too, put {" " = "."} in the legend'
    return advice


def _check_rows(
    rows: list[list[str]], legend: Mapping[str, Any], fault: Callable[[int, int, str], MapError]
) -> None:
    width = Counter(filter(None, map(len, rows))).most_common(1)[0][0]
    for row, cells in enumerate(rows):
        if not cells:
            raise fault(row, 0, "a blank line inside the map; remove it")
        if len(cells) != width:
            raise fault(
                row,
                min(len(cells), width),
                f"this row has {len(cells)} cells and others have {width}; make them equal. "
                'If spaces stand for floor, put {" " = "."} in the legend',
            )
    # The numbers along a map's axes would otherwise pass for exits.
    for row, cells, axis in (
        (0, rows[0], "column"),
        (len(rows) - 1, rows[-1], "column"),
        (0, [cells[0] for cells in rows], "row"),
    ):
        if _is_numbering(cells) and "2" not in legend:
            raise fault(
                row, 0, f"these look like {axis} numbers; remove them, or write exits as +1"
            )


def _is_numbering(cells: list[str]) -> bool:
    if len(cells) < 3 or not all(map(str.isdigit, cells)):
        return False
    counts = [list(map(str, range(first, first + len(cells)))) for first in (0, 1)]
    return cells in counts or cells[::-1] in counts


def _lack_of_floor(
    tiles: Mapping[str, Tile], counts: Mapping[str, int], legend: Mapping[str, Any]
) -> str | None:
    kinds = {tile.kind for tile in tiles.values()}
    # A start among nothing but 0s and 1s is a maze in digits far more often than it is exits.
    is_digits = "0" in counts and "0" not in legend and counts["0"] + counts.get("1", 0) > 2
    if kinds & {"floor", "jump"} or ("start" in kinds and not is_digits):
        return None
    return (
        "the map has no floor, and each number is an exit; write floor as . or, if digits "
        'stand for floor and walls, say so in the legend: {"0" = ".", "1" = "#"}'
    )

"""What can be wrong with a map, and how to put it right. Nothing ambiguous is guessed."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from ..delimited import may_be_thousands
from .legend import STANDARD_HELP, Tile, other_cases

CODE = re.compile(r"\d([.,]0+(e\+00)?)?")  # A digit, also as a program writes floats.

Rows = list[list[str]]
Fault = tuple[int, int, str]  # The row and the column, from 0, and the problem with its remedy.


def faults(
    rows: Rows,
    counts: Counter[str],
    tiles: Mapping[str, Tile],
    legend: Mapping[str, Any],
    delimiter: str,
) -> Iterator[Fault]:
    """The map's faults, given how often each symbol occurs and the tiles of the known ones."""
    for symbol in counts:
        doubt = symbol in tiles and _doubt(symbol, counts, legend, delimiter)
        if doubt or symbol not in tiles:
            row = next(number for number, cells in enumerate(rows) if symbol in cells)
            problem = doubt or _unknown(symbol, counts, tiles, row in (0, len(rows) - 1))
            yield row, rows[row].index(symbol), problem
    yield from _uneven_rows(rows)
    if "2" not in legend:
        yield from _numbered_axes(rows)
    yield from _lack_of_floor(tiles, counts, legend)


def _doubt(
    symbol: str, counts: Counter[str], legend: Mapping[str, Any], delimiter: str
) -> str | None:
    """Why a symbol that has a meaning may have been written with another in mind."""
    if symbol in legend:
        return None
    if used := [key for key in other_cases(symbol, legend) if key in counts]:
        return (
            f"the map has both {used[0]!r} and {symbol!r}, and the legend defines only "
            f"{used[0]!r}; define {symbol!r} too, or write them alike"
        )
    if CODE.fullmatch(symbol) and any(map(CODE.fullmatch, legend)):
        left = ", ".join(sorted(s for s in counts if CODE.fullmatch(s) and s not in legend))
        return (
            f"the legend gives some digits a meaning, but not {left}; define each, as "
            f'{{"{symbol}" = "S"}} for a start or {{"{symbol}" = "+{symbol}"}} for an exit'
        )
    if may_be_thousands(symbol, delimiter):
        return (
            f"{symbol!r} may be thousands or a decimal; "
            "write it without the separator, or add a 0 after the decimals"
        )
    return None


def _unknown(symbol: str, counts: Counter[str], tiles: Mapping[str, Tile], outermost: bool) -> str:
    if not symbol.strip():
        return (
            "the cell is blank; write . for floor or # for a wall, or say what a blank is "
            f'in the legend: {{"{symbol}" = "."}}'
        )
    shown = symbol if len(symbol) <= 20 else symbol[:20] + "..."
    advice = f"unknown symbol {shown!r}; use {STANDARD_HELP}"
    is_run_of_cells = re.search(r"[#._]{2}|#\w|\w#|(\W)\1|(\w)\2\2|[%@*]\S|\S[%@*]", symbol)
    if not is_run_of_cells:
        advice += f', or define it in the legend: {{"{shown}" = "#"}}'
    others = [repr(s) for s in counts if s not in tiles and s != symbol and len(s) == 1]
    if len(symbol) == 1 and others:
        advice += f", and likewise {', '.join(others[:8])}"
    if re.fullmatch(r"[-+|=]+", symbol):
        advice += (
            ". If it is a number's sign, put spaces between the cells and none after the sign, "
            "as in S . -1. If it is part of a table's ruled lines, remove them"
        )
    elif set(symbol) & set("[]()'\""):
        advice += ". Write a row on each line, without brackets or quotes"
    elif outermost:
        advice += ". If the line is a title or a note, remove it: a map has no comments"
    if is_run_of_cells:
        advice += '. If each character is a cell, spaces too, put {" " = "."} in the legend'
    return advice


def _uneven_rows(rows: Rows) -> Iterator[Fault]:
    width = Counter(filter(None, map(len, rows))).most_common(1)[0][0]
    for row, cells in enumerate(rows):
        if not cells:
            yield row, 0, "a blank line inside the map; remove it"
        elif len(cells) != width:
            problem = (
                f"this row has {len(cells)} cells and others have {width}; make them equal. "
                'If spaces stand for floor, put {" " = "."} in the legend'
            )
            yield row, min(len(cells), width), problem


def _numbered_axes(rows: Rows) -> Iterator[Fault]:
    """The numbers along a map's axes would otherwise pass for exits."""
    for row, cells, axis in (
        (0, rows[0], "column"),
        (len(rows) - 1, rows[-1], "column"),
        (0, [cells[0] for cells in rows], "row"),
    ):
        if _is_numbering(cells):
            yield row, 0, f"these look like {axis} numbers; remove them, or write exits as +1"


def _is_numbering(cells: list[str]) -> bool:
    if len(cells) < 3 or not all(map(str.isdigit, cells)):
        return False
    counts = [list(map(str, range(first, first + len(cells)))) for first in (0, 1)]
    return cells in counts or cells[::-1] in counts


def _lack_of_floor(
    tiles: Mapping[str, Tile], counts: Counter[str], legend: Mapping[str, Any]
) -> Iterator[Fault]:
    kinds = {tile.kind for tile in tiles.values()}
    if kinds & {"floor", "jump"}:
        return
    # A start amid numbers is a maze in digits, or a table of rewards, far more often than exits.
    numbers = Counter({s: n for s, n in counts.items() if s[-1:].isdigit() and s not in legend})
    is_digits = numbers["0"] > 0 and numbers["0"] + numbers["1"] > 2
    is_rewards = max(numbers.values(), default=0) > max(2, counts.total() / 2)
    if "start" not in kinds or is_digits or is_rewards:
        problem = (
            "the map has no floor, and each number is an exit; write floor as . and give its "
            "reward as step_reward. If digits stand for floor and walls, say so in the legend: "
            '{"0" = ".", "1" = "#"}'
        )
        if others := sorted(set(filter(CODE.fullmatch, numbers)) - {"0", "1"}):
            problem += (
                f", and likewise for {', '.join(others)}, with S for a start and G for a goal"
            )
        yield 0, 0, problem

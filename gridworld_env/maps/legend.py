"""What each symbol of a map means."""

import math
from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any, Literal, NamedTuple

from .. import checks
from ..delimited import DASHES, NUMBER
from ..mdp.names import Cell

Kind = Literal["floor", "start", "wall", "exit", "cliff", "jump"]


class Tile(NamedTuple):
    """A kind of cell. Without a `reward` of its own, the settings give it one."""

    kind: Kind
    reward: float | None = None
    to: tuple[Cell, ...] = ()


STANDARD = {
    ".": Tile("floor"),
    "_": Tile("floor"),
    "F": Tile("floor"),
    "#": Tile("wall"),
    "S": Tile("start"),
    "G": Tile("exit", 1.0),
    "H": Tile("exit", 0.0),
    "C": Tile("cliff"),
}
STANDARD_HELP = ". _ F (floor), # (wall), S (start), G H or a number (exit), C (cliff)"


def meaning(symbol: str, legend: Mapping[str, Any]) -> Tile | None:
    """The tile that `symbol` stands for, or None. Letter case counts only in a tie."""
    if symbol in legend:
        return _defined_tile(legend[symbol])
    keys = other_cases(symbol, legend)
    return _defined_tile(legend[keys[0]]) if len(keys) == 1 else _standard_tile(symbol)


def other_cases(symbol: str, legend: Mapping[str, Any]) -> list[str]:
    """The keys of the legend that `symbol` may stand for, if it is not defined as it is written."""
    if symbol in legend or symbol in STANDARD:
        return []
    return [key for key in legend if key.casefold() == symbol.casefold()]


def checked_legend(legend: object, settings: Collection[str]) -> dict[str, Any]:
    """A validated copy of `legend`, made of what TOML can hold."""
    if not isinstance(legend, Mapping):
        raise TypeError(f'legend must map symbols to meanings, as {{"X": "#"}}, not {legend!r}')
    for name in settings:  # TOML puts every key below [legend] in it, where it would do nothing.
        if name in legend:
            raise ValueError(f"{name} is a setting, not a symbol; move it above [legend]")
    return {str(key): _checked_entry(f"legend {key!r}", entry) for key, entry in legend.items()}


def _standard_tile(symbol: str) -> Tile | None:
    text = symbol.translate(DASHES)
    if NUMBER.fullmatch(text) and math.isfinite(reward := float(text.replace(",", "."))):
        return Tile("exit", reward)
    return STANDARD.get(symbol.upper())


def _defined_tile(entry: str | Mapping[str, Any]) -> Tile | None:
    if isinstance(entry, str):
        return _standard_tile(entry)
    to = tuple((x, y) for x, y in entry.get("to", ()))
    return Tile("jump" if to else "floor", entry.get("reward"), to)


def _checked_entry(name: str, entry: object) -> str | dict[str, Any]:
    if isinstance(entry, str | Real) and _standard_tile(str(entry)):
        return str(entry)
    if not isinstance(entry, Mapping) or not entry or set(entry) - {"reward", "to"}:
        raise ValueError(
            f"{name} is {entry!r}; it must be one of {STANDARD_HELP}, "
            "or a table with `reward`, `to` or both"
        )
    table: dict[str, Any] = {}
    if "reward" in entry:
        table["reward"] = checks.number(f"the reward of {name}", entry["reward"])
    if "to" in entry:
        table["to"] = _checked_cells(f"`to` in {name}", entry["to"])
    return table


def _checked_cells(name: str, given: Any) -> list[list[int]]:
    try:
        cells = [given] if isinstance(given[0], Real) else given
        return [[checks.whole_number("x", x), checks.whole_number("y", y)] for x, y in cells]
    except (LookupError, TypeError, ValueError):
        raise ValueError(f"{name} must be a cell [x, y] or a list of them, not {given!r}") from None

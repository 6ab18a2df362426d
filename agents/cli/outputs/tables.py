"""Tables for people, and JSON for programs."""

import dataclasses
import json
import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import terminal

GAP = "  "
NARROWEST_PROSE = 20
ELSEWHERE = "--all or --json prints everything"


def show_table(
    headings: Sequence[str],
    rows: Iterable[Sequence[str]],
    words: int = 1,
    ends_in_words: bool = False,
) -> None:
    """Print a table. Its first `words` columns are text, and the others numbers.

    If the last column is text, it wraps. A number is never split or cut.
    """
    table = [
        [terminal.printable(" ".join(cell.splitlines())) for cell in row]
        for row in (headings, *rows)
    ]
    sizes = [max(map(len, column)) for column in zip(*table, strict=True)]
    indent = sum(sizes[:-1]) + len(GAP) * (len(sizes) - 1)
    sides = ["<" if column < words else ">" for column in range(len(sizes))]
    if ends_in_words or words == len(headings):
        sides[-1], room = "<", max(terminal.width() - indent, NARROWEST_PROSE)
        sizes[-1] = min(sizes[-1], room)
        for row in table:
            if len(row[-1]) > room:
                row[-1] = ("\n" + " " * indent).join(textwrap.wrap(row[-1], room))
    layout = GAP.join(f"{{:{side}{size}}}" for side, size in zip(sides, sizes, strict=True))
    heading, *lines = (layout.format(*row).rstrip() for row in table)
    terminal.show("\n".join([heading, "─" * (indent + sizes[-1]), *lines]))


def say_left_out(count: int) -> None:
    """Say how many rows a table was cut short by, if any."""
    if count:
        terminal.say(f"... and {count:,} more: {ELSEWHERE}.")


def decimals_for(numbers: ArrayLike, most: int = 4) -> int:
    """The decimals that suit all these numbers: none for whole ones, fewer for large ones."""
    finite = np.asarray(numbers, float)[np.isfinite(numbers)]
    if np.allclose(finite, finite.round(), rtol=0, atol=1e-9) and abs(finite).max(initial=1) >= 1:
        return 0
    magnitude = math.floor(math.log10(abs(finite).max(initial=0) or 1))
    return max(0, most - magnitude) if magnitude > 0 else most + max(0, -magnitude - 2)


def fixed(number: float, decimals: int = 4) -> str:
    """A number with so many decimals. NaN, which stands for no figure, is a dash."""
    if math.isnan(number):
        return "-"
    return f"{number:z.{decimals}f}" if abs(number) < 1e12 else f"{number:.4g}"


def setting(value: object) -> str:
    """A setting's value, as it would be typed."""
    if dataclasses.is_dataclass(value):  # A schedule.
        numbers = ",".join(map(setting, vars(value).values()))
        return f"{type(value).__name__}({numbers})"
    return f"{value:.10g}" if isinstance(value, float) else str(value).replace(" ", "")


def counted(count: int, noun: str) -> str:
    """As in "1 step" and "1,000 steps"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def show_json(data: object) -> None:
    """Print strict JSON, in which infinities are "inf" and "-inf", and NaN is null."""
    terminal.show(json.dumps(_plain(data), allow_nan=False))


def _plain(value: Any) -> Any:
    match value:
        case np.ndarray() | np.generic():
            is_ready = value.dtype.kind in "biuf" and np.isfinite(value).all()
            return value.tolist() if is_ready else _plain(value.tolist())
        case float() if not math.isfinite(value):
            return None if math.isnan(value) else str(value)
        case None | str() | int() | float():
            return value
        case dict():
            return {name: _plain(item) for name, item in value.items()}
        case list() | tuple():
            return list(map(_plain, value))
    return setting(value)

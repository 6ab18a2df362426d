"""Tables for people, and JSON for programs."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from rich import box
from rich.console import Console
from rich.table import Table

from ..training.schedules import Constant, Schedule
from . import terminal

UNLIMITED = 10_000


def show_table(headings: Sequence[str], rows: Iterable[Sequence[str]], words: int = 1) -> None:
    """Print a table. Its first `words` columns are text, and the others numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column, heading in enumerate(headings):
        is_text = column < words
        side: Any = "left" if is_text else "right"
        table.add_column(terminal.printable(heading), justify=side, overflow="fold")
    for row in rows:
        table.add_row(*map(terminal.printable, row))
    console = Console(markup=False, emoji=False, highlight=False, width=terminal.width())
    # Prose may wrap, but a number must never be split or cut.
    if words < len(headings):
        console.width = UNLIMITED
    with console.capture() as captured:
        console.print(table)
    terminal.show("\n".join(line.rstrip() for line in captured.get().splitlines()))


def decimals_for(numbers: ArrayLike, most: int = 4) -> int:
    """The decimals that suit all these numbers: none for whole ones, fewer for large ones."""
    finite = np.asarray(numbers, float)[np.isfinite(numbers)]
    if np.allclose(finite, finite.round(), rtol=0, atol=1e-9) and abs(finite).max(initial=1) >= 1:
        return 0
    magnitude = math.floor(math.log10(abs(finite).max()))
    return max(0, most - magnitude) if magnitude > 0 else most + max(0, -magnitude - 2)


def fixed(number: float, decimals: int = 4) -> str:
    """A number with so many decimals. NaN, which stands for no figure, is a dash."""
    if math.isnan(number):
        return "-"
    return f"{number:z.{decimals}f}" if abs(number) < 1e12 else f"{number:.4g}"


def setting(value: object) -> str:
    """A setting's value, as it would be typed."""
    if isinstance(value, Schedule):
        numbers = ",".join(map(setting, vars(value).values()))
        return numbers if isinstance(value, Constant) else f"{type(value).__name__}({numbers})"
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
        case Constant():
            return value.value
    return setting(value)

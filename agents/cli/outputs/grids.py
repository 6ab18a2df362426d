"""Values, policies and q as text: on the map where there is one and it fits."""

import functools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ...layout import Layout
from ...planning.arrays import Flags, Floats
from ...recordings.names import Names
from . import terminal
from .tables import ELSEWHERE, decimals_for, fixed, say_left_out, show_table

MOST_ROWS = 50
SAMPLE_ROWS = 10
TOO_LARGE = f"The map is too large: --plot draws it, and {ELSEWHERE}."


def grid_lines(grid: Layout, label: Callable[[int], str], gap: int = 2) -> list[str]:
    """The map with `label(state)` in each open cell, and numbered rows and columns."""
    height, width = grid.shape

    def cell(state: int) -> str:
        if grid.walls.flat[state]:
            return "#"
        return "C" if grid.cliffs.flat[state] else terminal.printable(label(state))

    rows = [[cell(row * width + x) for x in range(width)] for row in range(height)]
    sizes = [max(map(len, column)) for column in zip(*rows, strict=True)]
    if gap > 1:
        sizes = [max(*sizes, len(str(width)))] * width
    numbers = [str(x)[-size:] for x, size in enumerate(sizes, 1)]
    names, margin = [*map(str, range(height, 0, -1)), ""], len(str(height))
    return [
        name.rjust(margin) + " " + "".join(map(lambda c, size: c.rjust(size + gap), row, sizes))
        for name, row in zip(names, [*rows, numbers], strict=True)
    ]


def policy_label(grid: Layout, chosen: Flags) -> Callable[[int], str]:
    """Labels a cell with an arrow for each action that is `chosen` there."""

    def label(state: int) -> str:
        if grid.exits.flat[state]:
            return grid.exit_label(state)
        if chosen[state].all():
            return "*"
        arrows = (
            action.arrow for action, on in zip(grid.actions, chosen[state], strict=True) if on
        )
        return "".join(arrows) or "."

    return label


class Printer:
    """Prints tables that are indexed by state, and cuts them short unless `in_full`."""

    def __init__(self, names: Names, in_full: bool = False) -> None:
        self.names, self.grid, self.in_full = names, names.grid, in_full

    def values(self, title: str, values: Floats, known: Flags | None = None) -> None:
        """A number for each state; a dot where it is not `known`."""
        known = np.ones(len(values), bool) if known is None else known

        def label(decimals: int, state: int) -> str:
            return fixed(values[state], decimals) if known[state] else "."

        terminal.heading(title)
        for most in (4, 3, 2):
            if self._map(functools.partial(label, decimals_for(values[known], most))):
                return
        states = self._acting(known)
        if self.grid and len(states):
            low, high = (fixed(x) for x in (values[states].min(), values[states].max()))
            self._too_large(f"They run from {low} to {high}. ")
        else:
            decimals = decimals_for(values)
            self._listing(["value"], states, lambda state: [label(decimals, state)])

    def policy(self, title: str, chosen: Flags) -> None:
        """The actions that are `chosen` in each state."""
        states = self._acting(np.asarray(chosen.any(axis=1)))
        is_starred = self.grid and chosen[states].all(axis=1).any()
        terminal.heading(title + (" (* is every action)" if is_starred else ""))
        if self.grid is None:
            actions = np.array(self.names.actions)
            self._listing(["actions"], states, lambda s: [" ".join(actions[chosen[s]])])
        elif not self._map(policy_label(self.grid, chosen)):
            self._too_large()

    def q(self, title: str, q: Floats, best: Flags, known: Flags | None = None) -> None:
        """A row for each state and a column for each action, with the `best` starred."""
        states = self._acting(np.ones(len(q), bool) if known is None else known)
        decimals = decimals_for(q[states], 4 if q.shape[1] <= 6 else 2)
        terminal.heading(f"{title} (* marks the best)")
        arrows = self.grid and q.shape[1] > 4 and [action.arrow for action in self.grid.actions]

        def row(state: int) -> list[str]:
            marked = zip(q[state], best[state] & np.isfinite(q[state]), strict=True)
            return [("*" if star else "") + fixed(number, decimals) for number, star in marked]

        self._listing(list(arrows or self.names.actions), states, row)

    def _acting(self, wanted: Flags) -> NDArray[np.intp]:
        return np.flatnonzero(wanted & self.grid.floor.ravel() if self.grid else wanted)

    def _map(self, label: Callable[[int], str]) -> bool:
        """Print the map if there is one that fits, and say whether there was."""
        if self.grid is None:
            return False
        height, width = self.grid.shape
        if not self.in_full and (height > MOST_ROWS or 2 * width > terminal.width()):
            return False
        for gap in (2, 1):
            lines = grid_lines(self.grid, label, gap)
            if self.in_full or len(lines[0]) <= terminal.width():
                terminal.show("\n".join(lines))
                return True
        return False

    def _too_large(self, summary: str = "") -> None:
        terminal.say(f"{summary}{TOO_LARGE}")

    def _listing(
        self, headings: list[str], states: NDArray[np.intp], row: Callable[[int], list[str]]
    ) -> None:
        shown = states if self.in_full or len(states) <= MOST_ROWS else states[:SAMPLE_ROWS]
        rows = ([self.names.state(state), *row(state)] for state in shown.tolist())
        show_table(["cell" if self.grid else "state", *headings], rows)
        say_left_out(len(states) - len(shown))

"""Values, policies and q as text: laid out where that fits, and otherwise as a list of states."""

import functools
from collections.abc import Callable

import numpy as np

from ...names import Names
from ...planning.arrays import Flags, Floats, Integers
from ...plots.problems.states import plane_of
from . import terminal
from .grids import grid_lines, plane_lines, policy_label
from .tables import ELSEWHERE, decimals_for, fixed, say_left_out, show_table

MOST_ROWS = 50
MOST_NAMED_ROWS = 120  # Without a map, the list is all that there is.
SAMPLE_ROWS = 10
TOO_LARGE = f"The map is too large: --plot draws it, and {ELSEWHERE}."

Label = Callable[[int], str]


class Printer:
    """Prints tables that are indexed by state, and cuts them short unless `in_full`.

    NaN stands for what is not known, and is printed as a dot.
    """

    def __init__(self, names: Names, in_full: bool = False) -> None:
        self.names, self.grid, self.in_full = names, names.grid, in_full
        self.mdp = None if self.grid else names.mdp
        self.plane = plane_of(self.mdp) if self.mdp and not in_full else None

    def values(self, title: str, values: Floats) -> None:
        """A number for each state."""
        terminal.heading(title)
        for most in (4, 3, 2):
            if self._laid_out(functools.partial(_number, values, decimals_for(values, most))):
                return
        states = self._acting(~np.isnan(values))
        if (self.grid or self.plane) and len(states):
            low, high = (fixed(x) for x in (values[states].min(), values[states].max()))
            terminal.say(f"They run from {low} to {high}. {TOO_LARGE}")
        else:
            decimals = decimals_for(values)
            self._listing(["value"], states, lambda state: [_number(values, decimals, state)])

    def policy(self, title: str, chosen: Flags) -> None:
        """The actions that are `chosen` in each state."""
        states = self._acting(np.asarray(chosen.any(axis=1)))
        is_starred = self.grid and chosen[states].all(axis=1).any()
        terminal.heading(title + (" (* is every action)" if is_starred else ""))
        if self.grid and not self._laid_out(policy_label(self.grid, chosen)):
            terminal.say(TOO_LARGE)
        elif not (self.grid or self._laid_out(lambda state: self._actions(chosen[state], "/"))):
            self._listing(
                ["actions"], states, lambda s: [self._actions(chosen[s])], ends_in_words=True
            )

    def values_and_policy(self, title: str, values: Floats, kind: str, chosen: Flags) -> None:
        """Both, in one list where the states are not laid out."""
        if self.grid or self.plane:
            self.values(title, values)
            self.policy(kind, chosen)
            return
        decimals = decimals_for(values)
        terminal.heading(f"{title}, and the {kind.lower()}")
        self._listing(
            ["value", "actions"],
            self._acting(~np.isnan(values)),
            lambda state: [_number(values, decimals, state), self._actions(chosen[state])],
            most=MOST_NAMED_ROWS,
            ends_in_words=True,
        )

    def q(
        self,
        title: str,
        q: Floats,
        best: Flags,
        counts: Integers | None = None,
        available: Flags | None = None,
    ) -> None:
        """A row for each state and a column for each action, with the `best` starred."""
        if available is None:
            available = self.mdp.available if self.mdp else np.ones(q.shape, bool)
        states = self._acting(np.asarray((available & ~np.isnan(q)).any(axis=1)))
        decimals = decimals_for(q[states], 2 if self.grid and q.shape[1] > 6 else 4)
        notes = ["* marks the best"]
        notes += [". was never tried"] * bool(np.isnan(q[states]).any())
        missing = "is not available" if counts is None else "is not in the log"
        notes += [f"- {missing}"] * (not available[states].all())
        notes += ["in brackets, the steps behind each"] * (counts is not None)
        terminal.heading(f"{title} ({'; '.join(notes)})")

        def entry(state: int, action: int) -> str:
            if not available[state, action]:
                return "-"
            behind = "" if counts is None else f" ({counts[state, action]:,})"
            return "*" * int(best[state, action]) + _number(q[state], decimals, action) + behind

        arrows = self.grid and q.shape[1] > 4 and [action.arrow for action in self.grid.actions]
        headings, most = list(arrows or self.names.actions), MOST_ROWS
        if counts is not None:
            most = MOST_NAMED_ROWS
        if self.grid or q.shape[1] <= 6 or (self.in_full and available.mean() > 0.5):
            self._listing(
                headings, states, lambda s: [entry(s, a) for a in range(q.shape[1])], most
            )
            return
        # A column for each of many actions would be too wide, and mostly empty.
        pairs = np.argwhere(available[states])
        shown = pairs if self.in_full or len(pairs) <= most else pairs[:SAMPLE_ROWS]
        rows = (
            [self.names.state(int(states[row])), headings[action], entry(states[row], action)]
            for row, action in shown
        )
        show_table(["state", "action", ""], rows, words=2)
        say_left_out(len(pairs) - len(shown))

    def _actions(self, chosen: Flags, between: str = ", ") -> str:
        return between.join(self.names.actions[a] for a in np.flatnonzero(chosen)) or "."

    def _acting(self, wanted: Flags) -> Integers:
        if self.mdp:
            wanted = wanted & self.mdp.available.any(axis=1)
        return np.flatnonzero(wanted & self.grid.floor.ravel() if self.grid else wanted)

    def _laid_out(self, label: Label) -> bool:
        """Print the map or the plane if there is one that fits, and say whether there was."""
        if self.grid:
            shape, lay_out = self.grid.shape, functools.partial(grid_lines, self.grid)
        elif self.plane:
            shape, lay_out = self.plane.shape, functools.partial(plane_lines, self.plane)
        else:
            return False
        if not self.in_full and (shape[0] > MOST_ROWS or 2 * shape[1] > terminal.width()):
            return False
        for gap in (2, 1):
            lines = lay_out(label, gap)
            if self.in_full or len(lines[-1]) <= terminal.width():
                terminal.show("\n".join(lines))
                return True
        return False

    def _listing(
        self,
        headings: list[str],
        states: Integers,
        row: Callable[[int], list[str]],
        most: int = MOST_ROWS,
        ends_in_words: bool = False,
    ) -> None:
        if not len(states):
            terminal.say("Nothing is known yet.")
            return
        shown = states if self.in_full or len(states) <= most else states[:SAMPLE_ROWS]
        rows = ([self.names.state(state), *row(state)] for state in shown.tolist())
        show_table(["cell" if self.grid else "state", *headings], rows, 1, ends_in_words)
        say_left_out(len(states) - len(shown))


def _number(numbers: Floats, decimals: int, index: int) -> str:
    return "." if np.isnan(numbers[index]) else fixed(numbers[index], decimals)

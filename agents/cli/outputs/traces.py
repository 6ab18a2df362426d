"""A trace as a table that is printed row by row."""

import math
from typing import Any

from ...names import Names
from ...recordings.traces import Update
from ...training.spaces import Numbering
from . import terminal

# The heading and the width of each number after the step itself.
NUMBERS = ("old", 8), ("target", 8), ("error", 8), ("size", 6), ("new", 8)
ASCENTS = ("old θ", 8), ("new θ", 8), ("old π", 7), ("new π", 7)
SAMPLE = 100  # The states whose names set the width of their columns.


class TracePrinter:
    """Prints a `note`, and then each update that it is called with, under its episode."""

    def __init__(self, agent: Any, note: str | None) -> None:
        names = Names(agent.env, Numbering)
        total = names.mdp.n_states if names.mdp else 0
        states = [names.state(state) for state in range(0, total, total // SAMPLE + 1)]
        state, action = max([7, *map(len, states)]), max([6, *map(len, names.actions)])
        columns = [("step", ">4"), ("cell" if names.grid else "state", f"<{state}")]
        columns += [("action", f"<{action}"), ("reward", ">7"), ("next", f"<{state}")]
        columns += [(heading, f">{width}") for heading, width in NUMBERS + ASCENTS]
        self.headings, self.layouts = zip(*columns, strict=True)
        self.note = note
        self.episode: int | None = None

    def __call__(self, update: Update) -> None:
        row = update._asdict()
        mark = "  scout" if row.pop("scouted", False) else ""
        episode, *fields = row.values()
        if self.episode is None:
            terminal.heading("Updates: error = target - old, and size is the step size")
            if len(fields) == len(self.headings):
                terminal.say("θ is the preference for the action, and π its chance.")
            if self.note:
                terminal.say(self.note)
        if episode != self.episode:
            self.episode = update.episode
            terminal.show(f"\nEpisode {episode}")
            self._show(map(terminal.printable, self.headings[: len(fields)]))
        self._show((_short(x) if isinstance(x, float) else x for x in fields), mark)

    def _show(self, fields: Any, mark: str = "") -> None:
        terminal.show(" ".join(map(format, fields, self.layouts)).rstrip() + mark)


def _short(number: float) -> str:
    """Four decimals at most, and no trailing zeros. NaN, for what does not apply, is blank."""
    if math.isnan(number):
        return ""
    return f"{round(number, 4) if abs(number) >= 0.01 else float(f'{number:.2g}'):z.6g}"

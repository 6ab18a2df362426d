"""A trace as a table that is printed row by row."""

from typing import Any

from ...recordings.names import Names
from ...recordings.watchers import Update
from . import terminal

HEADINGS = ("step", "cell", "action", "reward", "next", "old", "target", "error", "size", "new")
LAYOUT = "{{:>4}} {{:<{0}}} {{:<{1}}} {{:>7}} {{:<{0}}} {{:>8}} {{:>8}} {{:>8}} {{:>6}} {{:>8}}"
SAMPLE = 100  # The states whose names set the width of their columns.


class TracePrinter:
    """Prints each update that it is called with, under the heading of its episode."""

    def __init__(self, agent: Any) -> None:
        names = Names(agent.env)
        total = names.mdp.n_states if names.mdp else 0
        states = [names.state(state) for state in range(0, total, total // SAMPLE + 1)]
        widths = max([7, *map(len, states)]), max([6, *map(len, names.actions)])
        self.layout = LAYOUT.format(*widths)
        self.headings = [name if names.grid else name.replace("cell", "state") for name in HEADINGS]
        self.episode: int | None = None

    def __call__(self, update: Update) -> None:
        if self.episode is None:
            terminal.heading("Updates: error = target - old, and size is the step size")
        if update.episode != self.episode:
            self.episode = update.episode
            terminal.show(f"\nEpisode {update.episode}\n{self.layout.format(*self.headings)}")
        _, *fields = update
        terminal.show(
            self.layout.format(*(_short(x) if isinstance(x, float) else x for x in fields))
        )


def _short(number: float) -> str:
    """Four decimals at most, and no trailing zeros."""
    return f"{round(number, 4) if abs(number) >= 0.01 else float(f'{number:.2g}'):z.6g}"

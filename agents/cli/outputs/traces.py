"""A trace as a table that is printed row by row."""

from ...recordings.watchers import Update
from . import terminal

HEADINGS = ("step", "cell", "action", "reward", "next", "old", "target", "error", "size", "new")
LAYOUT = "{:>4} {:<7} {:<6} {:>7} {:<7} {:>8} {:>8} {:>8} {:>6} {:>8}"


class TracePrinter:
    """Prints each update that it is called with, under the heading of its episode."""

    def __init__(self) -> None:
        self.episode: int | None = None

    def __call__(self, update: Update) -> None:
        if self.episode is None:
            terminal.heading("Updates: error = target - old, and size is the step size")
        if update.episode != self.episode:
            self.episode = update.episode
            terminal.show(f"\nEpisode {update.episode}\n{LAYOUT.format(*HEADINGS)}")
        _, *fields = update
        terminal.show(LAYOUT.format(*(_short(x) if isinstance(x, float) else x for x in fields)))


def _short(number: float) -> str:
    """Four decimals at most, and no trailing zeros."""
    return f"{round(number, 4) if abs(number) >= 0.01 else float(f'{number:.2g}'):z.6g}"

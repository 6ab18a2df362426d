"""The progress bar of a sweep."""

import contextlib
from collections.abc import Iterator

from rich.console import Console
from rich.progress import Progress

from .pausing import Heartbeat


@contextlib.contextmanager
def progress_bar(runs: int, steps: int, shown: bool | None) -> Iterator[Heartbeat]:
    """A bar on standard error. With `shown=None`, only on a terminal, and cleared at the end."""
    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter if shown is None else shown):
        yield lambda steps: None
        return
    with Progress(
        console=console, transient=not shown, redirect_stdout=False, refresh_per_second=4
    ) as bar:
        task = bar.add_task(f"{runs:,} runs of {steps:,} steps", total=runs * steps)
        yield lambda steps: bar.advance(task, steps)

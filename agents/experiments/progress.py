"""The progress bar of a sweep."""

import contextlib
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import Progress

Advance = Callable[[int], object]


@contextlib.contextmanager
def progress_bar(
    title: str, total: int, shown: bool | None, stays: bool = True
) -> Iterator[Advance]:
    """A bar on standard error. With `shown=None`, only on a terminal, and cleared at the end."""
    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter if shown is None else shown):
        yield lambda amount: None
        return
    with Progress(
        console=console,
        transient=not (shown and stays),
        redirect_stdout=False,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task(title, total=total)
        yield lambda amount: bar.advance(task, amount)

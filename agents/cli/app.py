"""Finds the command that was asked for, runs it, and turns bad input into one message."""

import atexit
import contextlib
import gc
import importlib
import os
import re
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence

import typer

from .outputs import terminal

COMMANDS = {
    "compare": "Train agents over many seeds; score each against the optimum.",
    "solve": "Exact values, q and policy.",
    "train": "Train one agent; trace, log, save or resume it.",
    "replay": "Learn from recorded episodes.",
    "grade": "Check a table that your own code learned from a log.",
    "lab": "Draw a world in the browser, and watch it being learned.",
    "exercise": "A problem to do by hand, and its worked solution.",
    "lecture": "The textbook's tables, worked examples and figures, computed.",
    "thresholds": "The step rewards at which the optimal policy changes.",
    "play": "Play a world with the arrow keys.",
    "worlds": "List the built-in problems, or show one.",
}
ABOUT = (
    "Solve and learn gridworlds and other finite MDPs: gridworld COMMAND WORLD, where WORLD is a "
    "built-in name, a file or a Gymnasium id, and 4x3 if it is left out."
)
INTERRUPTED = 130  # The shell's status for Ctrl-C.


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line. It always ends by raising `SystemExit`."""
    if arguments is None:  # The process is ours.
        arguments = sys.argv[1:]
        _collect_garbage_seldom()
    os.environ["MPLBACKEND"] = "agg"  # Figures only go to files.
    try:
        with terminal.streams(), _sigterm_as_ctrl_c(), warnings.catch_warnings():
            warnings.showwarning = _warn
            _app(arguments)(arguments or ["--help"], prog_name="gridworld")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except terminal.REFUSALS as error:
        terminal.note(f"Error: {terminal.message_of(error)}")
        sys.exit(1)


def _collect_garbage_seldom() -> None:
    """Importing and compiling make millions of lasting objects, which each collection walks."""
    gc.set_threshold(100_000, 50)
    atexit.register(gc.freeze)


@contextlib.contextmanager
def _sigterm_as_ctrl_c() -> Iterator[None]:
    """A scheduler sends SIGTERM before it kills a job, which is the moment to save."""
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGTERM, usual)
        yield


def _app(arguments: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        help=ABOUT,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    for name, summary in COMMANDS.items():
        # Only a command that is named gets imported, which keeps `--help` quick.
        app.command(name, short_help=summary)(_load(name) if name in arguments[:2] else _unused)
    return app


def _load(name: str) -> Callable[..., None]:
    command: Callable[..., None] = getattr(importlib.import_module(f".{name}", __package__), name)
    return command


def _unused() -> None:
    """Holds a command's place in the list."""


def _warn(message: Warning | str, *_: object, **__: object) -> None:
    # Gymnasium dresses its own in colour.
    terminal.warn(re.sub(r"\x1b\[\d+m|WARN: ", "", str(message)))

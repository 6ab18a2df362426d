"""Results go to standard output, and all else to standard error. No text is read as markup."""

import contextlib
import errno
import io
import os
import shutil
import sys
import textwrap
from collections.abc import Iterator
from typing import TextIO

ASCII = str.maketrans(
    dict(zip("↑→↓←○−×─", "^>v<o-x-", strict=True))
    | {"↗": "NE", "↘": "SE", "↙": "SW", "↖": "NW", "γ": "gamma", "α": "alpha", "ε": "epsilon"}
    | {"θ": "theta", "π": "pi"}
)

# What bad input or surroundings raise. Anything else is a fault of ours, and keeps its traceback.
REFUSALS = (ValueError, TypeError, OSError, ArithmeticError, MemoryError)
READER_GONE = (errno.EPIPE, errno.EINVAL)  # Windows reports the second.

_failures: dict[TextIO, OSError] = {}


@contextlib.contextmanager
def streams() -> Iterator[None]:
    """While this lasts, printing cannot fail. Results that were lost raise an error at the end."""
    for name in "stdout", "stderr":
        if getattr(sys, name) is None:  # It was closed, and the next file would take its number.
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    _failures.clear()
    try:
        yield
    finally:
        if (error := _failures.get(sys.stdout)) and error.errno not in READER_GONE:
            raise OSError(error.errno, error.strerror, "standard output")


def width() -> int:
    """The terminal's columns, and 80 in a pipe."""
    return shutil.get_terminal_size().columns


def printable(text: str) -> str:
    """`text`, with arrows and Greek spelt in ASCII unless the terminal is UTF-8."""
    is_unicode = (sys.stdout.encoding or "utf-8").lower().startswith("utf")
    return text if is_unicode else text.translate(ASCII)


def show(text: str = "") -> None:
    """Print lines as they are."""
    _write(text, sys.stdout)


def is_unread() -> bool:
    """Whether whoever read the output, such as `head`, has gone."""
    return sys.stdout in _failures


def say(sentence: str, indent: str = "") -> None:
    """Print prose, wrapped to the terminal."""
    options = {"break_long_words": False, "break_on_hyphens": False}
    show(textwrap.fill(printable(sentence), width(), subsequent_indent=indent, **options))  # type: ignore[arg-type]


def heading(title: str) -> None:
    """Start a section."""
    show()
    say(title)


def note(message: str) -> None:
    """Tell the user something that is no part of the result."""
    _write(message, sys.stderr)


def warn(message: object) -> None:
    note(f"Warning: {message}")


@contextlib.contextmanager
def compiling(name: str) -> Iterator[None]:
    """On a terminal, say what is being compiled until it is done."""
    line = f"Compiling {name}; the result is kept for next time"[: width() - 1]
    stream: TextIO = sys.stderr
    if not stream.isatty():
        yield
    elif sys.stderr is not sys.__stderr__:  # A progress bar has the last line.
        note(line)
        yield
    else:
        _write(f"\r{line}", stream, end="")
        try:
            yield
        finally:
            _write(f"\r{' ' * len(line)}\r", stream, end="")  # Old consoles show escape codes.


def message_of(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return "there is not enough memory for this"
    return str(error)


def _write(text: str, stream: TextIO, end: str = "\n") -> None:
    if stream in _failures:
        return
    try:
        print(printable(text), end=end, file=stream, flush=True)
    except OSError as error:  # There may still be files to write.
        _failures[stream] = error
        # Python flushes the stream again as it exits.
        with contextlib.suppress(OSError), open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())

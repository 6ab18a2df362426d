"""Results go to standard output, and all else to standard error. No text is read as markup."""

import os
import shutil
import sys
import textwrap
from typing import TextIO

ASCII = str.maketrans(
    dict(zip("↑→↓←○−×─", "^>v<o-x-", strict=True))
    | {"↗": "NE", "↘": "SE", "↙": "SW", "↖": "NW", "γ": "gamma", "α": "alpha", "ε": "epsilon"}
)

_abandoned: list[TextIO] = []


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
    return sys.stdout in _abandoned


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


def _write(text: str, stream: TextIO) -> None:
    try:
        print(printable(text), file=stream, flush=True)
    except BrokenPipeError:  # This is no error, and there may still be files to write.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        _abandoned.append(stream)

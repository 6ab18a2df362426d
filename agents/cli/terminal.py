"""Results go to standard output, and all else to standard error. No text is read as markup."""

import os
import shutil
import sys
import textwrap
from typing import TextIO

ASCII = str.maketrans(
    dict(zip("↑→↓←○−×", "^>v<o-x", strict=True))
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
    """Print lines as they are. A closed pipe is no error: files are still to be written."""
    try:
        print(printable(text), flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        _abandoned.append(sys.stdout)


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
    print(printable(message), file=sys.stderr)

"""What the code that is to be compiled needs to know about compiling."""

import linecache
from collections.abc import Callable
from pathlib import PurePath
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])
CHOOSERS: dict[object, Callable[..., Any]] = {}


class Compilable:
    """An object whose methods run both as plain Python and compiled.

    Compiled code can change attributes that are numbers, fill those that are arrays, draw from
    NumPy generators, and use other `Compilable` objects. It reads None, strings, tuples, functions
    and class attributes as constants, and never looks at a branch that they rule out. It cannot
    see anything else, or what `python_only` names.
    """

    python_only: ClassVar[frozenset[str]] = frozenset()
    never_changes: ClassVar[frozenset[str]] = frozenset()  # Numbers to compile in as constants.
    counts_from_zero: ClassVar[bool] = False  # Its methods index with no negative variable.
    is_brief: ClassVar[bool] = False  # Its `run` is too short to be worth letting go of the GIL.

    def title_for_progress(self) -> str:
        """What users are told is being compiled."""
        return type(self).__name__


class CompileError(TypeError):
    """Some code cannot be compiled, or would not mean the same if it were.

    `reason` is one line. It names the place in the user's code, if the cause is there.
    """

    def __init__(self, message: str, reason: str | None = None) -> None:
        super().__init__(message)
        self.reason = reason or message.partition("\n")[0]


def blame(file: str, line: int, problem: str) -> str:
    """One line that gives a place in the source, its text, and what is wrong with it."""
    text = linecache.getline(file, line).strip()
    quoted = f" `{text if len(text) <= 80 else text[:77] + '...'}`:" if text else ""
    return f"{PurePath(file).name}, line {line}:{quoted} {problem}"


def compiled_as(choose: Callable[..., Any]) -> Callable[[Function], Function]:
    """Decorates a function to be replaced, in compiled code, by `choose(*argument_types)`.

    The types are Numba's. That of a `Compilable` has its class as `.layout.cls`.
    """

    def register(function: Function) -> Function:
        CHOOSERS[function] = choose
        return function

    return register


@compiled_as(lambda row: lambda row: row)
def numbers(row: NDArray[np.float64]) -> list[float]:
    """An array's items to read: a list in plain Python, where that is faster, or else itself."""
    items: list[float] = row.tolist()
    return items

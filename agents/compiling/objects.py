"""What the code that is to be compiled needs to know about compiling."""

import linecache
from collections.abc import Callable
from pathlib import PurePath
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from gridworld_env.jit import Function

Chooser = Callable[..., object]
CHOOSERS: dict[object, Chooser] = {}


class Compilable:
    """An object whose methods run both as plain Python and compiled.

    Compiled code can change attributes that are numbers, fill those that are arrays, draw from
    NumPy generators, and use other `Compilable` objects. It reads None, strings, tuples, functions
    and class attributes as constants, and never looks at a branch that they rule out. It cannot
    see anything else, or what `_python_only` names.
    """

    _python_only: ClassVar[frozenset[str]] = frozenset()
    _never_changes: ClassVar[frozenset[str]] = frozenset()  # Numbers to compile in as constants.
    _counts_from_zero: ClassVar[bool] = False  # Its methods index with no negative variable.
    _is_brief: ClassVar[bool] = False  # Its `run` is too short to be worth letting go of the GIL.

    def _title(self) -> str:
        """The name that a progress message shows while this object is compiled."""
        return type(self).__name__


def blame(file: str, line: int, problem: str) -> str:
    """One line that gives a place in the source, its text, and what is wrong with it."""
    text = linecache.getline(file, line).strip()
    quoted = f" `{text if len(text) <= 80 else text[:77] + '...'}`:" if text else ""
    return f"{PurePath(file).name}, line {line}:{quoted} {problem}"


def compiled_as(choose: Chooser) -> Callable[[Function], Function]:
    """Decorates a function to be replaced, in compiled code, by `choose(*argument_types)`.

    The types are Numba's. That of a `Compilable` has its class as `.layout.cls`. If `choose`
    returns None, the call does not compile.
    """

    def register(function: Function) -> Function:
        CHOOSERS[function] = choose
        return function

    return register


numbers: Callable[[NDArray[np.float64]], list[float]] = np.ndarray.tolist
"""An array's items to read: a list in plain Python, where that is faster, or else the array."""

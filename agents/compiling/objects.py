"""Takes an object apart into values that Numba accepts, and puts the results back."""

from collections.abc import Hashable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from .constants import frozen_into, is_constant


class Compilable:
    """An object whose methods run both as plain Python and compiled.

    Compiled code can change attributes that are numbers, fill those that are arrays, draw from
    NumPy generators, and use other `Compilable` objects. It reads strings, tuples, functions and
    class attributes as constants. It cannot see anything else, or what `python_only` names.
    """

    python_only: ClassVar[frozenset[str]] = frozenset()
    never_changes: ClassVar[frozenset[str]] = frozenset()  # Numbers to compile in as constants.


class CompileError(TypeError):
    """A function uses something that Numba cannot compile."""


class Layout(NamedTuple):
    """All that the machine code for an object depends on."""

    cls: type[Compilable]
    fields: tuple[tuple[str, Any], ...]  # Each name, with a type, an array's form or a Layout.
    constants: tuple[tuple[str, Any], ...]
    frozen: Hashable  # What a user's code reads from outside the object; None for our own code.


_SCALARS: dict[type, type] = {
    **dict.fromkeys((bool, np.bool), bool),
    **dict.fromkeys((int, np.int64, np.int32), int),
    **dict.fromkeys((float, np.float64, np.float32), float),
    np.random.Generator: np.random.Generator,
}


def pack(thing: Compilable) -> tuple[Layout, tuple[Any, ...]]:
    """The layout of `thing`, and the values of its fields as nested tuples."""
    fields: list[tuple[str, Any]] = []
    values, constants = [], []
    hidden, fixed = thing.python_only, thing.never_changes
    for name, value in vars(thing).items():
        if name in hidden:
            continue
        kind: Any = _SCALARS.get(type(value))
        if type(value) is np.ndarray:
            flags = value.flags
            kind = (value.dtype, value.ndim, flags.c_contiguous, flags.writeable)
        elif kind is None and isinstance(value, Compilable):
            kind, value = pack(value)
        if kind is not None and name not in fixed:
            fields.append((name, kind))
            values.append(value)
        else:
            constants.append((name, value if is_constant(value) else NotImplemented))
    cls = type(thing)
    return Layout(cls, tuple(fields), tuple(constants), frozen_into(cls, constants)), tuple(values)


def unpack(thing: Compilable, layout: Layout, values: tuple[Any, ...]) -> None:
    """Store what compiled code left in the fields of `thing`."""
    attributes = vars(thing)
    for (name, kind), value in zip(layout.fields, values, strict=True):
        if type(kind) is Layout:
            unpack(attributes[name], kind, value)
        else:
            attributes[name] = value

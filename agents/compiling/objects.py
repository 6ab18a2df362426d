"""Takes an object apart into values that Numba accepts, and puts the results back."""

import functools
import inspect
from collections.abc import Callable, Hashable
from types import FunctionType, ModuleType
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridworld_env.jit import is_ours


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


numbers: Callable[[NDArray[Any]], list[float]] = functools.partial(np.ndarray.tolist)
"""An array's items to read: a list in plain Python, where that is faster, and else the array."""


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
        elif is_constant(value):
            constants.append((name, value))
    cls = type(thing)
    return Layout(cls, tuple(fields), tuple(constants), _frozen(cls, constants)), tuple(values)


def unpack(thing: Compilable, layout: Layout, values: tuple[Any, ...]) -> None:
    """Store what compiled code left in the fields of `thing`."""
    attributes = vars(thing)
    for (name, kind), value in zip(layout.fields, values, strict=True):
        if type(kind) is Layout:
            unpack(attributes[name], kind, value)
        else:
            attributes[name] = value


def is_constant(value: object) -> bool:
    """Whether compiled code can read `value` as a constant."""
    if isinstance(value, tuple):
        return all(map(is_constant, value))
    return value is None or isinstance(value, str | int | float | np.number | FunctionType)


def outside_names(function: Callable[..., Any]) -> dict[str, Any]:
    """The global and enclosing variables that `function` reads."""
    variables = inspect.getclosurevars(function)
    return {**variables.globals, **variables.nonlocals}


def _frozen(cls: type, constants: list[tuple[str, Any]]) -> Hashable:
    # Numba bakes globals into machine code, so a change to one must lead to a new compilation.
    functions = [value for _, value in constants if type(value) is FunctionType]
    if is_ours(cls.__module__) and not functions:
        return None
    theirs = [base for base in cls.__mro__[:-1] if not is_ours(base.__module__)]
    members = [value for base in theirs for value in vars(base).values()]
    return id(cls), *(_fingerprint(value, ()) for value in members + functions)


def _fingerprint(value: object, callers: tuple[object, ...]) -> Hashable:
    if isinstance(value, staticmethod):
        value = value.__func__
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    if not isinstance(value, FunctionType):
        return repr(value) if is_constant(value) else None
    if value in callers or is_ours(value.__module__ or ""):
        return value
    read = list(outside_names(value).values())
    modules = [vars(module) for module in read if isinstance(module, ModuleType)]
    members = [module.get(name) for module in modules for name in value.__code__.co_names]
    read += [member for member in members if not callable(member)]
    return value, tuple(_fingerprint(item, (*callers, value)) for item in read)

"""What Numba bakes into machine code, so that a change to any of it can force a new compilation."""

import dis
import functools
from collections.abc import Hashable, Iterable
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from gridworld_env.jit import is_ours


def is_constant(value: object) -> bool:
    """Whether compiled code can read `value` as a constant."""
    if isinstance(value, tuple):
        return all(map(is_constant, value))
    return value is None or isinstance(value, str | int | float | np.generic | FunctionType)


def outside_names(function: FunctionType) -> dict[str, Any]:
    """The global and enclosing variables that `function` reads."""
    code, scope = function.__code__, function.__globals__
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    named = {name: scope[name] for name in _loaded(code, "LOAD_GLOBAL") if name in scope}
    return named | {name: cell.cell_contents for name, cell in cells}


def frozen_into(cls: type, constants: Iterable[tuple[str, Any]]) -> Hashable:
    """A fingerprint of the users' code in a class and its constants; None if it is all ours."""
    theirs = [value for _, value in constants if type(value) is FunctionType]
    for base in cls.__mro__[:-1]:
        members = vars(base).values()
        if is_ours(base.__module__):  # Users may still have replaced a method.
            theirs += [m for m in members if type(m) is FunctionType and not is_ours(m.__module__)]
        else:
            theirs += members
    return (id(cls), _fingerprint(tuple(theirs), ())) if theirs else None


def _fingerprint(value: object, callers: tuple[object, ...]) -> Hashable:
    match value:
        case staticmethod():
            return _fingerprint(value.__func__, callers)
        case np.ndarray():
            return value.shape, value.dtype, value.tobytes()
        case tuple():
            return tuple(_fingerprint(item, callers) for item in value)
        case FunctionType() if value not in callers and not is_ours(value.__module__ or ""):
            read = list(outside_names(value).values())
            modules = [vars(module) for module in read if isinstance(module, ModuleType)]
            attributes = _loaded(value.__code__, "LOAD_ATTR", "LOAD_METHOD")
            members = [module.get(name) for module in modules for name in attributes]
            read += [member for member in members if type(member) is not FunctionType]
            return value, _fingerprint(tuple(read), (*callers, value))
        case _ if callable(value) and isinstance(value, Hashable):
            return value
    return repr(value) if is_constant(value) else None


@functools.cache
def _loaded(code: CodeType, *operations: str) -> tuple[str, ...]:
    """The names that these instructions load, in `code` and its comprehensions and lambdas."""
    own = [step.argval for step in dis.get_instructions(code) if step.opname in operations]
    inner = [_loaded(part, *operations) for part in code.co_consts if isinstance(part, CodeType)]
    return tuple(own) + sum(inner, ())

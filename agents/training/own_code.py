"""What the users' own code in a class mentions, which tells what it needs."""

import contextlib
import dis
import itertools
import sysconfig
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from gridworld_env.jit import is_ours

from ..parts.step import Step

READING = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR")
INSTALLED = tuple(map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))


class Mentions(NamedTuple):
    read: frozenset[str]  # The attributes that it reads or calls.
    assigned: frozenset[str]


def mentions(cls: type) -> Mentions:
    """The attribute names in the users' methods of `cls`, and in the functions that those name."""
    members = (m for base in cls.__mro__ if is_users(base) for m in vars(base).values())
    steps = [step for code in _code_of(members, set()) for step in dis.get_instructions(code)]
    read = set()
    for before, step in itertools.pairwise(steps):
        is_its_own = step.argval == "next_action" and before.argrepr.endswith("self")
        if step.opname in READING and not is_its_own:
            read.add(step.argval)
        elif step.opname == "UNPACK_SEQUENCE" and step.argval == len(Step._fields):
            read.add("chance")
    assigned = (step.argval for step in steps if step.opname == "STORE_ATTR")
    return Mentions(frozenset(read), frozenset(assigned))


def is_users(thing: object) -> bool:
    """Whether a class or function is not one of this project's or Python's."""
    module = getattr(thing, "__module__", None) or ""
    return module not in ("builtins", "typing") and not is_ours(module)


def definer(cls: type, name: str) -> type:
    """The nearest class that defines `name` for `cls`."""
    return next(base for base in cls.__mro__ if name in vars(base))


def _code_of(members: Iterable[object], seen: set[object]) -> Iterator[CodeType]:
    for member in members:
        function = getattr(member, "fget", None) or getattr(member, "__func__", member)
        if isinstance(function, FunctionType) and function not in seen:
            seen.add(function)
            yield from (codes := list(_with_inner(function.__code__)))
            names = [name for code in codes for name in code.co_names]
            near = [*map(function.__globals__.get, names), *_enclosed(function)]
            for module in [m for m in near if isinstance(m, ModuleType) and _is_local(vars(m))]:
                near += map(vars(module).get, names)
            helpers = (f for f in near if isinstance(f, FunctionType) and is_users(f))
            home = function.__globals__
            yield from _code_of(
                (f for f in helpers if f.__globals__ is home or _is_local(f.__globals__)), seen
            )


def _enclosed(function: FunctionType) -> Iterator[object]:
    """Such as the method that a decorator wraps."""
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):
            yield cell.cell_contents


def _is_local(module: dict[str, Any]) -> bool:
    """Whether the module with these globals is not an installed one."""
    return not str(module.get("__file__")).startswith(INSTALLED)


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)

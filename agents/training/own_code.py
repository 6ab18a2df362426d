"""What the users' own code in a class mentions, which tells what it needs."""

import dis
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType
from typing import NamedTuple

from gridworld_env.jit import is_ours


class Mentions(NamedTuple):
    read: frozenset[str]  # The attributes that it reads or calls.
    assigned: frozenset[str]


def mentions(cls: type) -> Mentions:
    """The attribute names in the users' methods of `cls`, and in the functions that those name."""
    members = (m for base in cls.__mro__ if is_users(base) for m in vars(base).values())
    steps = [step for code in _code_of(members, set()) for step in dis.get_instructions(code)]
    reading = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR")
    return Mentions(
        frozenset(step.argval for step in steps if step.opname in reading),
        frozenset(step.argval for step in steps if step.opname == "STORE_ATTR"),
    )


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
            for code in _with_inner(function.__code__):
                yield code
                named = map(function.__globals__.get, code.co_names)
                near = (f for f in named if getattr(f, "__module__", 0) == function.__module__)
                yield from _code_of(filter(is_users, near), seen)


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)

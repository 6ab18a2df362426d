"""The names that a function mentions, read from its bytecode, since it may have no source."""

import dis
import functools
import itertools
from types import CodeType
from typing import NamedTuple

_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "STORE_ATTR")


class Mention(NamedTuple):
    """A dotted name. It starts from a global, an enclosing variable, `self`, or anything else."""

    start: str  # "global", "enclosing", "self" or "other"
    path: tuple[str, ...]
    line: int
    is_assigned: bool = False


@functools.lru_cache(maxsize=4096)
def mentions(code: CodeType) -> tuple[Mention, ...]:
    """The names that `code` and its comprehensions and lambdas mention."""
    first = code.co_varnames[0] if code.co_argcount else None
    return tuple(_mentions(code, first, code.co_freevars))


@functools.lru_cache(maxsize=4096)
def keywords(code: CodeType) -> tuple[tuple[int, str], ...]:
    """The line and the name of each keyword argument that `code` passes."""
    return tuple(
        ((step.positions and step.positions.lineno) or code.co_firstlineno, name)
        for step, following in itertools.pairwise(dis.get_instructions(code))
        if step.opname == "KW_NAMES" or following.opname == "CALL_KW"
        for name in code.co_consts[step.arg or 0]
    )


def raising_lines(code: CodeType) -> set[int]:
    """The lines that `raise` statements cover."""
    spans = [i.positions for i in dis.get_instructions(code) if i.opname == "RAISE_VARARGS"]
    return {n for s in spans if s and s.lineno for n in range(s.lineno, (s.end_lineno or 0) + 1)}


def handling_line(code: CodeType) -> int | None:
    """The line of a `try` or `with` statement, if there is one."""
    steps = list(dis.get_instructions(code))
    first = next((i for i, step in enumerate(steps) if step.opname == "PUSH_EXC_INFO"), len(steps))
    return next(
        (s.positions.lineno for s in steps[first:] if s.positions and s.positions.lineno), None
    )


def _mentions(code: CodeType, first: str | None, enclosing: tuple[str, ...]) -> list[Mention]:
    found: list[Mention] = []
    previous = None  # How the value on top of the stack was named, if that is certain.
    for step in dis.get_instructions(code):
        name, operation = step.argval, step.opname
        line = (step.positions and step.positions.lineno) or code.co_firstlineno
        if step.is_jump_target:
            previous = None
        if operation == "EXTENDED_ARG":
            continue
        if operation == "LOAD_GLOBAL" or (operation == "LOAD_DEREF" and name in enclosing):
            found.append(Mention("global" if "GLOBAL" in operation else "enclosing", (name,), line))
            previous = "outside"
        elif operation in _ATTRIBUTE:
            is_stored = operation == "STORE_ATTR"
            if previous == "outside" and not is_stored:
                found[-1] = found[-1]._replace(path=(*found[-1].path, name))
                continue
            is_own = previous == "self" and operation != "LOAD_SUPER_ATTR"
            found.append(Mention("self" if is_own else "other", (name,), line, is_stored))
            previous = None
        else:
            last = name[-1] if isinstance(name, tuple) and "LOAD_FAST" in operation else name
            is_load = "LOAD_FAST" in operation or operation == "LOAD_DEREF"
            previous = "self" if is_load and last == first else None
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            shared = tuple(name for name in enclosing if name in inner.co_freevars)
            found += _mentions(inner, first if first in inner.co_freevars else None, shared)
    return found

"""The functions that users' code may call and still be compiled, since they give Python's result.

NumPy's `exp`, `log`, `tanh` and `dot` are not among them: they round in ways of their own.
"""

import math
import sys
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from gridworld_env.jit import Kernel

from .bytecode import keywords, mentions, raising_lines
from .objects import Compilable, blame
from .reach import MISSING, is_constant, is_inlined, resolve
from .records import Hidden, Record


def _named(home: object, names: str) -> tuple[Any, ...]:
    return tuple(getattr(home, name) for name in names.split())


ROUNDED = _named(math, "exp expm1 log log1p log2 log10 sqrt sin cos tan atan atan2 sinh cosh tanh")
TO_INTEGER = (int, round, math.floor, math.ceil, math.trunc, np.int64)
ALLOWED = (
    *ROUNDED,
    *TO_INTEGER,
    *(abs, all, any, bool, enumerate, float, isinstance, len, max, min, pow, range, reversed),
    *(slice, sum, super, zip),
    *_named(math, "copysign fabs isfinite isinf isnan pow"),
    *_named(np, "abs all any arange argmax argmin bool clip copy count_nonzero cumsum empty"),
    *_named(np, "empty_like flatnonzero float64 full isfinite isinf isnan max maximum mean min"),
    *_named(np, "minimum nonzero ones ones_like sign sqrt square sum where zeros zeros_like array"),
)
ARRAY_ATTRIBUTES = "all any argmax argmin copy cumsum fill max min ndim shape size T".split()  # noqa: SIM905
LIST_ATTRIBUTES = ["append", "pop"]


def is_among(value: object, functions: tuple[Any, ...]) -> bool:
    """`value in functions`, but safe for arrays."""
    return any(value is function for function in functions)


def objection(value: Any, name: str) -> str | None:
    """Why users' code cannot be compiled if it reads this value from outside; None if it can."""
    if isinstance(value, tuple):
        return next(filter(None, (objection(item, name) for item in value)), None)
    is_tuple_class = isinstance(value, type) and hasattr(value, "_fields")
    is_known_class = isinstance(value, type) and issubclass(value, Compilable | Exception)
    is_compiled = isinstance(value, Kernel) or hasattr(type(value), "_numba_type_")
    if is_constant(value) or type(value) is np.ndarray or is_among(value, ALLOWED):
        return None
    if (
        is_tuple_class
        or is_known_class
        or is_compiled
        or (is_inlined(value) and not _is_stock(value))
    ):
        return None
    if value is MISSING:
        return f"`{name}` is not defined"
    if isinstance(value, np.ufunc) and hasattr(math, value.__name__):
        return f"`{name}` would round differently; `math.{value.__name__}` compiles"
    if callable(value):
        return f"`{name}` is not among the functions that compile"
    return f"`{name}` is a {type(value).__name__}"


def _is_stock(function: FunctionType) -> bool:
    return (function.__module__ or "").partition(".")[0] in sys.stdlib_module_names


def outside_objection(function: FunctionType, only_modules: bool = False) -> tuple[int, str] | None:
    """The first line of `function` that reads from outside what cannot be compiled, and why."""
    raising = raising_lines(function.__code__)
    for mention in mentions(function.__code__):
        if mention.start in ("global", "enclosing") and mention.line not in raising:
            value, rest = resolve(function, mention)
            problem = objection(value, ".".join(mention.path[: len(mention.path) - len(rest)]))
            if problem and (isinstance(value, ModuleType) or not only_modules):
                return mention.line, problem
    return None


def keyword_objection(function: FunctionType) -> tuple[int, str] | None:
    """The first line of `function` with a keyword that only NumPy itself knows, and why."""
    for line, name in keywords(function.__code__):
        if name in ("axis", "keepdims"):
            return line, f"`{name}=` does not compile"
    return None


def obstacle(record: Record) -> str | None:
    """Why it will not compile, if a quick look at users' code can tell. This needs no Numba."""
    for function in record.reach.theirs:
        owner, code = record.reach.methods.get(function), function.__code__
        if isinstance(getattr(owner, function.__name__, None), property):
            continue  # It may have been found only because some other object has a field so named.
        fields = {n: kind for cls, fields in record.layouts if cls is owner for n, kind in fields}
        for start, (name, *_), line, _ in mentions(code):
            kind = fields.get(name)
            if start == "self" and isinstance(kind, Hidden) and line not in raising_lines(code):
                return blame(code.co_filename, line, f"`{name}` is {kind.what}")
        if found := outside_objection(function) or keyword_objection(function):
            return blame(code.co_filename, *found)
    return None

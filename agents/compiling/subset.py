"""The functions that users' code may call in machine code, since they mean the same there."""

import math
import sys
from types import FunctionType, ModuleType

import numpy as np

from .bytecode import keywords, mentions, raising_lines
from .call_graph import MISSING, is_constant, is_inlined, is_jitted, is_tuple_class, resolve
from .objects import Compilable, blame
from .records import Hidden, Record


def _named(home: object, names: str) -> tuple[object, ...]:
    return tuple(getattr(home, name) for name in names.split())


_REDUCTIONS = "all any argmax argmin cumsum max mean min sum"
ROUNDED = _named(math, "exp expm1 log log1p log2 log10 sqrt sin cos tan atan atan2 sinh cosh tanh")
TO_INTEGER = (int, round, math.floor, math.ceil, math.trunc, np.int64)
ALLOWED = (
    *ROUNDED,
    *TO_INTEGER,
    *(abs, all, any, bool, enumerate, float, isinstance, len, max, min, pow, range, reversed),
    *(slice, sum, super, zip),
    *_named(math, "copysign fabs isfinite isinf isnan pow"),
    *_named(np, _REDUCTIONS),
    *_named(np, "arange array copy empty empty_like full ones ones_like zeros zeros_like"),
    *_named(np, "abs bool clip float64 isfinite isinf isnan maximum minimum sign sqrt square"),
    *_named(np, "count_nonzero flatnonzero nonzero where"),
)
ARRAY_ATTRIBUTES = f"{_REDUCTIONS} copy fill ndim shape size T".split()
LIST_ATTRIBUTES = ["append", "pop"]


def is_among(value: object, functions: tuple[object, ...]) -> bool:
    """`value in functions`, but safe for arrays."""
    return any(value is function for function in functions)


def objection(value: object, name: str) -> str | None:
    """Why users' code cannot be compiled if it reads this value from outside; None if it can."""
    if isinstance(value, tuple):
        return next(filter(None, (objection(item, name) for item in value)), None)
    if is_constant(value) or type(value) is np.ndarray or is_among(value, ALLOWED):
        return None
    if is_tuple_class(value) or is_jitted(value):
        return None
    if isinstance(value, type) and issubclass(value, Compilable | Exception):
        return None
    if is_inlined(value) and str(value.__module__).partition(".")[0] not in sys.stdlib_module_names:
        return None
    if value is MISSING:
        return f"`{name}` is not defined"
    if isinstance(value, np.ufunc) and hasattr(math, value.__name__):
        return f"`{name}` does not compile, but `math.{value.__name__}` does"
    if callable(value):
        return f"`{name}` is not among the functions that compile"
    return f"`{name}` is a {type(value).__name__}"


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


def obstacle(record: Record) -> str | None:
    """Why a record will not compile, if a quick look at users' code can tell. It needs no Numba."""
    for function in record.graph.user_functions:
        owner, code = record.graph.methods.get(function), function.__code__
        if isinstance(getattr(owner, function.__name__, None), property):
            continue  # It may have been found only because some other object has a field so named.
        fields = {n: kind for cls, fields in record.layouts if cls is owner for n, kind in fields}
        for start, (name, *_), line, _ in mentions(code):
            kind = fields.get(name)
            if start == "self" and isinstance(kind, Hidden) and line not in raising_lines(code):
                return blame(code.co_filename, line, f"`{name}` is {kind.what}")
        if found := outside_objection(function):
            return blame(code.co_filename, *found)
        for line, name in keywords(code):
            if name in ("axis", "keepdims"):
                return blame(code.co_filename, line, f"`{name}=` does not compile")
    return None

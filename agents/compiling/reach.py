"""The code that an object's `run` can come to, and all that it reads from outside the object.

Machine code has those things baked in, so a change to any of them must lead to other code.
"""

import builtins
import functools
import hashlib
from collections.abc import Callable
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from gridworld_env.jit import Kernel, is_ours

from .bytecode import Mention, mentions
from .objects import CHOOSERS, Compilable

MISSING: Any = type("Missing", (), {})()
Held = tuple[tuple[type, str, FunctionType], ...]  # Functions that objects have as attributes.


class Reach:
    """What `run` of the first of `classes` may use. It goes by names, so it finds too much."""

    def __init__(self, classes: tuple[type, ...], held: Held) -> None:
        self.classes, self.held = classes, held
        self.names: dict[type, dict[str, None]] = {cls: {} for cls in classes}
        self.assigned: set[str] = set()
        self.functions: dict[FunctionType, int] = {}
        self.methods: dict[FunctionType, type] = {}
        self.arrays: list[tuple[Any, bytes]] = []
        self.is_portable = True  # Whether the digest means the same in another process.
        self._watched: dict[tuple[int, str], tuple[Callable[[str, Any], Any], str, Any]] = {}
        self._seen: set[tuple[FunctionType, type | None]] = set()
        self._facts = [repr([_name(base) for base in cls.__mro__]) for cls in classes]
        self._namespaces = [vars(base) for cls in classes for base in cls.__mro__[:-1]]
        self._sizes = list(map(len, self._namespaces))
        self._want(classes[0], "run")
        self.digest = hashlib.sha256("\n".join(self._facts).encode()).hexdigest()
        self.theirs = [function for function in self.functions if is_theirs(function)]

    def is_current(self) -> bool:
        """Whether nothing that it found has been replaced or edited since."""
        return (
            all([get(name, MISSING) is value for get, name, value in self._watched.values()])  # noqa: C419
            and list(map(len, self._namespaces)) == self._sizes
            and all(array.tobytes() == contents for array, contents in self.arrays)
        )

    def _want(self, cls: type, name: str) -> None:
        if name in self.names[cls]:
            return
        self.names[cls][name] = None
        for function in (f for owner, key, f in self.held if owner is cls and key == name):
            self._facts.append(f"{name} {self._describe(function)}")
        self._visit_definitions(cls, name, 1)

    def _visit_definitions(self, cls: type, name: str, how_many: int | None) -> None:
        for base in [base for base in cls.__mro__[:-1] if name in vars(base)][:how_many]:
            described = self._describe(self._watch(base, vars(base).get, name), cls)
            self._facts.append(f"{self.classes.index(cls)} {_name(base)}.{name} {described}")

    def _visit(self, function: FunctionType, owner: type | None) -> str:
        """Follow `function`, whose first argument is an `owner` if that is given."""
        label = f"function {self.functions.setdefault(function, len(self.functions))}"
        if (function, owner) in self._seen:
            return label
        self._seen.add((function, owner))
        if function in CHOOSERS:
            self._facts.append(f"{label} as {self._describe(CHOOSERS[function])}")
            return label
        if owner:
            self.methods[function] = owner
        read = functools.partial(getattr, function)
        code, defaults = (self._watch(function, read, key) for key in ("__code__", "__defaults__"))
        given = self._describe((defaults, *(function.__kwdefaults__ or {}).items()))
        self._facts.append(f"{label} {is_theirs(function)} {_text(code)} {given}")
        for mention in mentions(code):
            names = mention.path
            if mention.start in ("global", "enclosing"):
                value, names = resolve(function, mention, self._watch)
                self._facts.append(f"{label} {mention.path} {self._describe(value)}")
                names = ("__len__",) if value is len else names
            if mention.is_assigned:
                self.assigned.update(names)
            for cls in [owner] if owner and mention.start == "self" else self.classes:
                for name in names:
                    self._want(cls, name)
                    if "super" in code.co_names and mention.start == "other":
                        self._visit_definitions(cls, name, None)
        return label

    def _watch(self, home: object, get: Callable[[str, Any], Any], name: str) -> Any:
        value = get(name, MISSING)
        if get(name, MISSING) is value:  # A bound method is a new object each time.
            self._watched[id(home), name] = get, name, value
        return value

    def _describe(self, value: Any, owner: type | None = None) -> str:
        if is_inlined(value):
            return self._visit(value, owner)
        match value:
            case staticmethod():
                return f"static {self._describe(value.__func__)}"
            case property():
                return f"property {self._describe(value.fget, owner)}"
            case tuple():
                return f"{self._describe(type(value))}{[self._describe(item) for item in value]}"
            case np.ndarray():
                self.arrays.append((value, value.tobytes()))
                contents = hashlib.sha256(self.arrays[-1][1]).hexdigest()
                return f"{value.dtype}{value.shape}{contents}"
            case Kernel():
                return value.name
            case ModuleType():
                return value.__name__
            case type() if hasattr(value, "_fields"):
                defaults = tuple(getattr(value, "_field_defaults", {}).values())
                return f"{_name(value)}{value._fields}{[self._describe(d) for d in defaults]}"
            case _ if is_constant(value):
                return repr(value)
            case _ if hasattr(type(value), "_numba_type_"):  # Compiled by the user.
                self.is_portable = False
                return str(id(value))
        return _name(value if callable(value) else type(value))


def resolve(
    function: FunctionType,
    mention: Mention,
    read: Callable[..., Any] = lambda home, get, name: get(name, MISSING),
) -> tuple[Any, tuple[str, ...]]:
    """The value that an outside name has through modules and classes, and the rest of its path."""
    name, *rest = mention.path
    if mention.start == "global":
        value = read(function.__globals__, function.__globals__.get, name)
        value = getattr(builtins, name, MISSING) if value is MISSING else value
    else:
        cell = (function.__closure__ or ())[function.__code__.co_freevars.index(name)]
        value = read(cell, functools.partial(_contents, cell), name)
    while rest and isinstance(value, ModuleType | type):
        value = read(value, functools.partial(getattr, value), rest.pop(0))
    return value, tuple(rest)


def parts_of(thing: Compilable) -> tuple[list[Compilable], Held]:
    """`thing` and the `Compilable` objects that it leads to, once each, and their functions."""
    parts, seen, held = [thing], {id(thing)}, []
    for part in parts:
        hidden = part.python_only
        for name, value in vars(part).items():
            if isinstance(value, _FOLLOWED) and name not in hidden and id(value) not in seen:
                if isinstance(value, FunctionType):
                    held.append((type(part), name, value))
                else:
                    seen.add(id(value))
                    parts.append(value)
    return parts, tuple(held)


_FOLLOWED = (Compilable, FunctionType)


@functools.lru_cache(maxsize=256)
def _latest(classes: tuple[type, ...], held: Held) -> list[Reach]:
    return [Reach(classes, held)]


def reach_of(parts: list[Compilable], held: Held) -> Reach:
    """The reach of the first of `parts`, as things stand now."""
    classes = tuple(dict.fromkeys(map(type, parts)))
    latest = _latest(classes, held)
    if not latest[0].is_current():
        latest[0] = Reach(classes, held)
    return latest[0]


def is_constant(value: object) -> bool:
    """Whether compiled code can hold `value` as a constant."""
    if isinstance(value, tuple):
        return all(map(is_constant, value))
    if type(value) is int:
        return -(2**63) <= value < 2**64
    return value is None or type(value) in (str, bool, float) or isinstance(value, np.generic)


def is_inlined(value: object) -> bool:
    """Whether `value` is a function that is compiled from its own code, unlike NumPy's."""
    if type(value) is not FunctionType:
        return False
    return (value.__module__ or "").partition(".")[0] not in ("numpy", "numba")


def is_theirs(function: FunctionType) -> bool:
    """Whether a user wrote `function`. `functools.wraps` can fake `__module__`, but not this."""
    return not is_ours(function.__globals__.get("__name__") or "")


def _contents(cell: Any, name: str, default: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return default


def _name(thing: Any) -> str:
    home = getattr(thing, "__module__", None) or type(getattr(thing, "__self__", thing)).__name__
    return f"{home}.{getattr(thing, '__qualname__', None) or getattr(thing, '__name__', '')}"


@functools.lru_cache(maxsize=4096)
def _text(code: CodeType) -> str:
    constants = [_text(c) if isinstance(c, CodeType) else repr(c) for c in code.co_consts]
    names = code.co_names, code.co_varnames, code.co_freevars
    return repr((code.co_code, constants, names, code.co_argcount, code.co_flags))

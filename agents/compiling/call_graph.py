"""The functions that an object's `run` can call, and all that they read from outside the object.

Machine code has those things baked in, so a change to any of them must lead to other code.
"""

import builtins
import functools
import hashlib
from collections.abc import Callable
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, TypeGuard

import numpy as np

from gridworld_env.jit import Kernel, is_ours

from .bytecode import Mention, mentions
from .objects import CHOOSERS, Compilable

MISSING = object()
Held = tuple[tuple[type, str, FunctionType], ...]  # Functions that objects have as attributes.
Getter = Callable[[str, object], Any]  # Takes a name and a default, like `dict.get`.


class CallGraph:
    """What `run` of the first of `classes` may use. It goes by names, so it finds too much.

    `facts` describes what each name stands for now, which the source on disk cannot tell: a user
    may have replaced a method or a constant, even one of ours.
    """

    def __init__(self, classes: tuple[type, ...], held: Held) -> None:
        self.classes, self.held = classes, held
        self.names: dict[type, set[str]] = {cls: set() for cls in classes}
        self.assigned: set[str] = set()
        self.functions: dict[FunctionType, int] = {}
        self.methods: dict[FunctionType, type] = {}
        self.arrays: list[tuple[np.ndarray, bytes]] = []
        self.facts = [repr([_name(base) for base in cls.__mro__]) for cls in classes]
        self._watched: dict[tuple[int, str], tuple[Getter, str, object]] = {}
        self._seen: set[tuple[FunctionType, type | None]] = set()
        self._namespaces = [vars(base) for cls in classes for base in cls.__mro__[:-1]]
        self._sizes = list(map(len, self._namespaces))
        self._want(classes[0], "run")
        for cls in classes:
            for name in "__getitem__", "__setitem__", "__len__":  # These are called unnamed.
                self._want(cls, name)
        self.user_functions = list(filter(is_user_code, self.functions))

    def is_current(self) -> bool:
        """Whether nothing in the graph has been replaced or edited since it was made."""
        return (
            all([get(name, MISSING) is value for get, name, value in self._watched.values()])  # noqa: C419
            and list(map(len, self._namespaces)) == self._sizes
            and all(array.tobytes() == contents for array, contents in self.arrays)
        )

    def _want(self, cls: type, name: str) -> None:
        if name in self.names[cls]:
            return
        self.names[cls].add(name)
        for function in (f for owner, key, f in self.held if owner is cls and key == name):
            self.facts.append(f"{name} {self._describe(function)}")
        self._visit_definitions(cls, name, 1)

    def _visit_definitions(self, cls: type, name: str, how_many: int | None) -> None:
        for base in [base for base in cls.__mro__[:-1] if name in vars(base)][:how_many]:
            described = self._describe(self._watch(base, vars(base).get, name), cls)
            self.facts.append(f"{self.classes.index(cls)} {_name(base)}.{name} {described}")

    def _visit(self, function: FunctionType, owner: type | None) -> str:
        """Follow `function`, whose first argument is an `owner` if that is given."""
        label = f"function {self.functions.setdefault(function, len(self.functions))}"
        if (function, owner) in self._seen:
            return label
        self._seen.add((function, owner))
        if function in CHOOSERS:
            self.facts.append(f"{label} as {self._describe(CHOOSERS[function])}")
            return label
        if owner:
            self.methods[function] = owner
        read = functools.partial(getattr, function)
        code, defaults = (self._watch(function, read, key) for key in ("__code__", "__defaults__"))
        given = self._describe((defaults, *(function.__kwdefaults__ or {}).items()))
        self.facts.append(f"{label} {is_user_code(function)} {_text(code)} {given}")
        for mention in mentions(code):
            names = mention.path
            if mention.start in ("global", "enclosing"):
                value, names = resolve(function, mention, self._watch)
                self.facts.append(f"{label} {mention.path} {self._describe(value)}")
            if mention.is_assigned:
                self.assigned.update(names)
            for cls in [owner] if owner and mention.start == "self" else self.classes:
                for name in names:
                    self._want(cls, name)
                    if "super" in code.co_names and mention.start == "other":
                        self._visit_definitions(cls, name, None)
        return label

    def _watch(self, home: object, get: Getter, name: str) -> Any:
        value = get(name, MISSING)
        if get(name, MISSING) is value:  # A bound method is a new object each time.
            self._watched[id(home), name] = get, name, value
        return value

    def _describe(self, value: object, owner: type | None = None) -> str:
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
                self.arrays.append((value, contents := value.tobytes()))
                return f"{value.dtype}{value.shape}{hashlib.sha256(contents).hexdigest()}"
            case Kernel():
                return value.name
            case ModuleType():
                return value.__name__
        if is_tuple_class(value):
            return (
                f"{_name(value)}{value._fields}{self._describe((*value._field_defaults.values(),))}"
            )
        if is_constant(value):
            return repr(value)
        if is_jitted(value):
            return str(id(value))
        return _name(value if callable(value) else type(value))


def resolve(
    function: FunctionType,
    mention: Mention,
    read: Callable[[object, Getter, str], object] = lambda home, get, name: get(name, MISSING),
) -> tuple[object, tuple[str, ...]]:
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
        hidden = part._python_only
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
def _latest(classes: tuple[type, ...], held: Held) -> list[CallGraph]:
    return [CallGraph(classes, held)]


def call_graph_of(parts: list[Compilable], held: Held) -> CallGraph:
    """The call graph of the first of `parts`, as things stand now."""
    classes = tuple(dict.fromkeys(map(type, parts)))
    latest = _latest(classes, held)
    if not latest[0].is_current():
        latest[0] = CallGraph(classes, held)
    return latest[0]


def is_constant(value: object) -> bool:
    """Whether compiled code can hold `value` as a constant."""
    if isinstance(value, tuple):
        return all(map(is_constant, value))
    if type(value) is int:
        return -(2**63) <= value < 2**64
    return value is None or type(value) in (str, bool, float) or isinstance(value, np.generic)


def is_tuple_class(value: object) -> TypeGuard[Any]:
    """Whether `value` is a class of named tuples, the only objects that compiled code can make."""
    return isinstance(value, type) and hasattr(value, "_field_defaults")


def is_jitted(value: object) -> bool:
    """Whether Numba compiles `value` by itself: it is a kernel, or a user's `njit` function."""
    return hasattr(type(value), "_numba_type_")


def is_inlined(value: object) -> TypeGuard[FunctionType]:
    """Whether `value` is a function that is compiled from its own code, unlike NumPy's."""
    if type(value) is not FunctionType:
        return False
    return (value.__module__ or "").partition(".")[0] not in ("numpy", "numba")


def is_user_code(function: FunctionType) -> bool:
    """Whether a user wrote `function`. `functools.wraps` can fake `__module__`, but not this."""
    return not is_ours(function.__globals__.get("__name__") or "")


def _contents(cell: CellType, name: str, default: object) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return default


def _name(thing: object) -> str:
    home = getattr(thing, "__module__", None) or type(getattr(thing, "__self__", thing)).__name__
    return f"{home}.{getattr(thing, '__qualname__', None) or getattr(thing, '__name__', '')}"


@functools.lru_cache(maxsize=4096)
def _text(code: CodeType) -> str:
    constants = [_text(c) if isinstance(c, CodeType) else repr(c) for c in code.co_consts]
    names = code.co_names, code.co_varnames, code.co_freevars
    return repr((code.co_code, constants, names, code.co_argcount, code.co_flags))

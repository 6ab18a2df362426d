"""Values as JSON, with their arrays set aside."""

import collections
import dataclasses
import enum
import importlib
import random
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridworld_env.jit import is_ours

from ...compiling import Compilable
from ...parts.step import Step
from ..subclasses import is_users

Json = Any
Header = dict[str, Json]
Arrays = dict[str, NDArray[Any]]
FACTORIES = {kind.__name__: kind for kind in (int, float, bool, list, dict, set)}
SEQUENCES = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
MAPPINGS = {kind.__name__: kind for kind in (dict, collections.Counter, collections.OrderedDict)}
BIT_GENERATORS = ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")
LEAVE_OUT = "To leave it out, add its name to the class's `python_only`"


class Writer:
    """What it meets twice is stored once, and is one thing again when it is read."""

    def __init__(self, agent: object, arrays: Arrays) -> None:
        self.arrays, self.classes = arrays, own_classes(type(agent))
        self.seen: dict[int, tuple[Any, str, Any]] = {id(agent): (agent, "agent", {})}
        self.memory: dict[int, str] = {}  # For each block of memory, the array that holds it all.

    def encode(self, value: object, where: str) -> Json:
        if isinstance(value, np.generic) and value.dtype != np.float32:
            value = value.item()
        if value is None or type(value) in (bool, int, float, str):
            return value
        if id(value) in self.seen:
            _, first, stored = self.seen[id(value)]
            if stored is None:
                raise TypeError(f"cannot save {first}, which holds itself at {where}. {LEAVE_OUT}")
            stored["id"] = first
            return {"same": first}
        self.seen[id(value)] = value, where, None
        stored = self._describe(value, where)
        self.seen[id(value)] = value, where, stored
        return stored

    def state(self, value: object, where: str) -> Json:
        """A number, or an array with an entry of its own, of which later ones may be views."""
        if not isinstance(value, np.ndarray):
            return self.encode(value, where)
        self.arrays[where] = value
        if value.flags.c_contiguous and value.nbytes == _owner(value).nbytes:
            self.memory.setdefault(id(_owner(value)), where)
        return {"array": where}

    def _describe(self, value: Any, where: str) -> Json:
        def items(values: Iterable[Any]) -> list[Any]:
            return [self.encode(item, f"{where}.{i}") for i, item in enumerate(values)]

        def named(values: Mapping[str, Any]) -> dict[str, Any]:
            return {name: self.encode(item, f"{where}.{name}") for name, item in values.items()}

        kind = type(value)
        name, is_own = kind.__name__, self.classes.get(kind.__name__) is kind
        match value:
            case np.generic():
                return {"float32": value.item()}
            case np.ndarray() if not value.dtype.hasobject:
                return self._view(value, where)
            case np.random.Generator():
                return {"generator": named(value.bit_generator.state)}
            case np.random.RandomState():
                return {"random_state": items(value.get_state())}
            case random.Random():
                return {"random": items(value.getstate())}
            case Step():
                return {"step": items(value)}
            case tuple() if hasattr(value, "_fields"):
                return {"named": name, "fields": named(value._asdict())}  # type: ignore[attr-defined]
            case collections.deque():
                return {"deque": items(value), "maxlen": value.maxlen}
            case collections.defaultdict(default_factory=factory):
                known = next((name for name, kind in FACTORIES.items() if kind is factory), None)
                return {"defaultdict": items(value.items()), "factory": known}
            case _ if SEQUENCES.get(name) is kind:
                return {name: items(value)}
            case _ if MAPPINGS.get(name) is kind:
                return {name: items(value.items())}
            case enum.Enum() if is_own:
                return {"member": value.name, "of": name}
            case Compilable():
                kept = {n: v for n, v in vars(value).items() if n not in value._python_only}
                return {"class": class_name(kind), "attributes": named(kept)}
            case _ if is_own and _is_plain(kind):
                return {"object": name, "attributes": named(_attributes(value))}
            case _ if callable(value):
                return {"function": where, "name": _function_name(value)}
        raise TypeError(
            f"cannot save {where}, of the type {name}: only numbers, text, arrays, containers and "
            f"plain classes from the agent's own module can be. {LEAVE_OUT}"
        )

    def _view(self, value: NDArray[Any], where: str) -> Json:
        owner = _owner(value)
        if not (owner.flags.c_contiguous and owner.dtype == value.dtype and value.size):
            return self.state(value, where)
        if id(owner) not in self.memory:
            if value is owner:
                return self.state(value, where)
            self.state(owner, where)
        offset = value.ctypes.data - owner.ctypes.data
        return {"view": self.memory[id(owner)], "at": [offset, value.shape, value.strides]}


class Reader:
    """It makes only our classes and the agent's own, and runs none of their code to do so."""

    def __init__(self, cls: type, arrays: Arrays) -> None:
        self.arrays, self.classes = arrays, own_classes(cls)
        self.seen: dict[str, Any] = {}

    def decode(self, stored: Json, fresh: object = None) -> Any:
        """`fresh` is what `setup` made in its place, which supplies the functions."""
        value = self._make(stored, fresh)
        if isinstance(stored, dict) and "id" in stored:
            self.seen[stored["id"]] = value
        return value

    def _make(self, stored: Json, fresh: object) -> Any:
        match stored:
            case list():
                fresh = fresh if isinstance(fresh, list | tuple) else ()
                return [
                    self.decode(x, fresh[i] if i < len(fresh) else None)
                    for i, x in enumerate(stored)
                ]
            case {"same": where}:
                return self.seen[where]
            case {"float32": number}:
                return np.float32(number)
            case {"array": name}:
                return self.arrays[name]
            case {"view": name, "at": [offset, shape, strides]}:
                whole = self.arrays[name]
                if (offset, tuple(shape), tuple(strides)) == (0, whole.shape, whole.strides):
                    return whole
                return np.ndarray(shape, whole.dtype, whole, offset, strides)
            case {"generator": state} if state["bit_generator"] in BIT_GENERATORS:
                bits = getattr(np.random, state["bit_generator"])(0)
                bits.state = self._each(state, None)
                return np.random.Generator(bits)
            case {"random_state": state}:
                legacy = np.random.RandomState(0)
                legacy.set_state(tuple(self.decode(state)))
                return legacy
            case {"random": state}:
                generator = random.Random(0)
                generator.setstate(tuple(self.decode(state)))
                return generator
            case {"function": where}:
                if callable(fresh) and stored.get("name") in (None, _function_name(fresh)):
                    return fresh
                name = where.split(".")[1]
                raise ValueError(
                    f"{name} was a function, which no file holds: pass it to load again"
                )
            case {"step": items}:
                return Step(*self.decode(items))
            case {"named": name, "fields": fields}:
                if getattr(self.classes.get(name), "_fields", None) != tuple(fields):
                    self.classes[name] = collections.namedtuple(name, fields, rename=True)
                return tuple.__new__(self.classes[name], self._each(fields, None).values())
            case {"deque": items, "maxlen": longest}:
                return collections.deque(self.decode(items), longest)
            case {"defaultdict": items, "factory": name}:
                factory = FACTORIES.get(name) or getattr(fresh, "default_factory", None)
                if factory is None:
                    raise ValueError("it holds a defaultdict whose function `setup` does not give")
                return collections.defaultdict(factory, self._pairs(items, fresh))
            case {"member": member, "of": name}:
                return self._own_class(name)[member]
            case {"class": name, "attributes": attributes}:
                return self._fill(find_class(name), attributes, fresh)
            case {"object": name, "attributes": attributes}:
                return self._fill(self._own_class(name), attributes, fresh)
            case dict() if name := next((name for name in stored if name in SEQUENCES), None):
                return SEQUENCES[name](self.decode(stored[name], fresh))
            case dict() if name := next((name for name in stored if name in MAPPINGS), None):
                return MAPPINGS[name](self._pairs(stored[name], fresh))
        return stored

    def _pairs(self, items: list[Any], fresh: object) -> dict[Any, Any]:
        pairs, fresh = {}, fresh if isinstance(fresh, dict) else {}
        for item in items:
            stored_key, stored = item["tuple"]
            key = self.decode(stored_key)
            is_nested = isinstance(stored, dict) and "defaultdict" in stored
            makes_one = is_nested and isinstance(fresh, collections.defaultdict)
            pairs[key] = self.decode(stored, fresh[key] if makes_one else fresh.get(key))
        return pairs

    def _each(self, stored: dict[str, Any], fresh: object) -> dict[str, Any]:
        return {name: self.decode(x, getattr(fresh, name, None)) for name, x in stored.items()}

    def _fill(self, cls: type, attributes: dict[str, Any], fresh: object) -> object:
        thing: object = object.__new__(cls)
        for name, value in self._each(attributes, fresh).items():
            object.__setattr__(thing, name, value)
        return thing

    def _own_class(self, name: str) -> Any:
        if name not in self.classes:
            raise ValueError(f"it holds a {name}, which the agent's module no longer has")
        return self.classes[name]


def own_classes(agent_class: type) -> dict[str, type]:
    """The classes that the modules of a user's agent define, and the records that they import."""
    bases = [base for base in agent_class.__mro__ if is_users(base)]
    modules = [base.__module__ for base in bases]
    homes = [*bases, *(sys.modules[name] for name in modules if name in sys.modules)]
    return {
        cls.__name__: cls
        for home in homes[::-1]
        for cls in list(vars(home).values())
        if isinstance(cls, type) and is_users(cls)
        if cls.__module__ in modules or dataclasses.is_dataclass(cls) or issubclass(cls, enum.Enum)
    }


def class_name(cls: type) -> str:
    # Our classes go by their name alone, so that moving one does not orphan saved files.
    return cls.__qualname__ if is_ours(cls.__module__) else f"{cls.__module__}:{cls.__qualname__}"


def find_class(name: str) -> Any:
    """The class that now has this name. Nothing is imported on a file's say-so."""
    importlib.import_module("gridworld_agents.catalog")
    known = [Compilable]
    for cls in known:
        known.extend(cls.__subclasses__())
    exact = [cls for cls in known if class_name(cls) == name]
    # A class saved from a script is in `__main__` there, and in its own module when imported.
    short = ":" + name.partition(":")[2]
    if matches := exact or [cls for cls in known if class_name(cls).endswith(short)]:
        # A notebook keeps the earlier versions of a class alive.
        named = [c for c in matches if getattr(sys.modules.get(c.__module__), c.__name__, 0) is c]
        return (named or matches)[-1]
    raise ValueError(f"the file holds a {name}: define or import that class before loading")


def _owner(array: NDArray[Any]) -> NDArray[Any]:
    return array.base if isinstance(array.base, np.ndarray) else array


def _is_plain(cls: type) -> bool:
    """Whether its attributes are all that one of its objects holds."""
    return all(base.__module__ in (cls.__module__, "abc", "typing") for base in cls.__mro__[:-1])


def _attributes(thing: object) -> dict[str, Any]:
    state: Any = object.__getstate__(thing) or {}
    return (state[0] or {}) | state[1] if isinstance(state, tuple) else dict(state)  # With slots.


def _function_name(function: object) -> str:
    return str(getattr(function, "__name__", type(function).__name__))

"""Values as JSON, with their arrays set aside."""

import collections
import importlib
import sys
from types import FunctionType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridworld_env.jit import is_ours

from ..compiling import Compilable
from ..parts.step import Step

Arrays = dict[str, NDArray[Any]]
FACTORIES = {kind.__name__: kind for kind in (int, float, bool, list, dict, set)}


def encode(value: Any, where: str, arrays: Arrays) -> Any:
    """An array that is met twice is stored once, and is one array again when it is decoded."""

    def items(values: Any) -> list[Any]:
        return [encode(item, f"{where}.{i}", arrays) for i, item in enumerate(values)]

    match value:
        case np.generic():
            return value.item()
        case None | int() | float() | str():
            return value
        case np.ndarray() if not value.dtype.hasobject:
            name = next((name for name, known in arrays.items() if known is value), where)
            arrays[name] = value
            return {"array": name}
        case np.random.Generator():
            return {"generator": value.bit_generator.state}
        case FunctionType():
            return {"function": where}
        case list():
            return items(value)
        case Step():
            return {"step": items(value)}
        case tuple() if type(value) is tuple:
            return {"tuple": items(value)}
        case set():
            return {"set": items(value)}
        case collections.deque():
            return {"deque": items(value), "maxlen": value.maxlen}
        case collections.Counter():
            return {"counter": items(value.items())}
        case collections.defaultdict(default_factory=factory):
            known = next((name for name, kind in FACTORIES.items() if kind is factory), None)
            return {"defaultdict": items(value.items()), "factory": known}
        case dict():
            return {"dict": items(value.items())}
        case Compilable():
            kept = {n: v for n, v in vars(value).items() if n not in value.python_only}
            attributes = {n: encode(v, f"{where}.{n}", arrays) for n, v in kept.items()}
            return {"class": class_name(type(value)), "attributes": attributes}
    raise TypeError(
        f"cannot save {where}, of the type {type(value).__name__}: only numbers, text, arrays "
        "and containers can be. To leave it out, add its name to the class's `python_only`"
    )


def decode(value: Any, arrays: Arrays, fresh: Any = None) -> Any:
    """`fresh` is what `setup` made in its place, which supplies a defaultdict's function."""
    match value:
        case list():
            return [decode(item, arrays) for item in value]
        case {"array": name}:
            return arrays[name]
        case {"generator": state}:
            generator = np.random.default_rng(0)
            generator.bit_generator.state = state
            return generator
        case {"function": where}:
            name = where.split(".")[1]
            raise ValueError(f"{name} was a function, which no file holds: pass it to load again")
        case {"step": items}:
            return Step(*decode(items, arrays))
        case {"tuple": items}:
            return tuple(decode(items, arrays))
        case {"set": items}:
            return set(decode(items, arrays))
        case {"deque": items, "maxlen": longest}:
            return collections.deque(decode(items, arrays), longest)
        case {"counter": items}:
            return collections.Counter(dict(decode(items, arrays)))
        case {"defaultdict": items, "factory": name}:
            factory = FACTORIES.get(name) or getattr(fresh, "default_factory", None)
            return collections.defaultdict(factory, decode(items, arrays))
        case {"dict": items}:
            return dict(decode(items, arrays))
        case {"class": name, "attributes": attributes}:
            thing = object.__new__(find_class(name))
            vars(thing).update({n: decode(v, arrays) for n, v in attributes.items()})
            return thing
    return value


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

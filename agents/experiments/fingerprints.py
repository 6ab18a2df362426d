"""A digest of all that a run's result can depend on, code included."""

import contextlib
import dis
import functools
import hashlib
import importlib.metadata
import site
import sys
import sysconfig
import types
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from joblib.hashing import NumpyHasher

import gridworld_env
from gridworld_env.mdp import MDP

from .generators import home_of

OURS = Path(gridworld_env.__file__).resolve().parent, Path(__file__).resolve().parents[1]
LIBRARIES = ("numpy", "scipy", "numba", "gymnasium")
# What Python and our compiler note in a class or a module, which is no part of what it does.
NOTES = {"__dict__", "__weakref__", "__doc__", "__firstlineno__", "_abc_impl", "__slotnames__"}


def fingerprint(thing: object) -> str:
    """It changes if `thing` does, or a function, class or global of the user's that it reaches.

    It raises if it reaches what cannot be pickled, such as an open file.
    """
    return str(_Hasher("sha256").hash([_our_source(), thing]))


class _Hasher(NumpyHasher):  # type: ignore[misc]
    """Pickle names a function or a class. This puts what it is made of in its place."""

    def reducer_override(self, thing: Any) -> Any:
        parts = _parts(thing)
        return NotImplemented if parts is None else (list, (), None, iter(parts))


def _parts(thing: Any) -> list[Any] | None:
    if home := home_of(thing):  # Each run seeds it.
        return [home[1]]
    match thing:
        case types.ModuleType():
            if release := _release(thing.__name__):
                return [thing.__name__, release]
            members = [item for item in sorted(vars(thing).items()) if item[0][:2] != "__"]
            # A package's files, since a function may import more of them when it runs.
            return [*members, *_sources(getattr(thing, "__path__", ()))]
        case types.FunctionType():
            cells = [cell.cell_contents for cell in thing.__closure__ or ()]
            if release := _release(thing.__globals__.get("__name__")):
                return [thing.__module__, thing.__qualname__, release, *cells]
            defaults = thing.__defaults__, thing.__kwdefaults__, vars(thing)
            return [thing.__code__, defaults, cells, *_reached(thing.__code__, thing.__globals__)]
        case types.CodeType():
            return [thing.co_code, *thing.co_consts, *thing.co_names, *thing.co_varnames]
        case type() if thing.__module__ != "builtins":
            if release := _release(thing.__module__):
                return [thing.__module__, thing.__qualname__, release]
            members = [item for item in sorted(vars(thing).items()) if item[0] not in NOTES]
            return [thing.__name__, *thing.__bases__, *members]
        case type() if thing is types.NoneType:
            return [thing.__name__]
        case property():
            return [thing.fget, thing.fset]
        case functools.cached_property():
            return [thing.func]
        case types.MappingProxyType():
            return [*thing.items()]
        case types.MemberDescriptorType():
            return [thing.__name__]
        case MDP():  # Without what it works out on first use.
            lazy = {n for n, m in vars(MDP).items() if isinstance(m, functools.cached_property)}
            return [item for item in sorted(vars(thing).items()) if item[0] not in lazy]
    # A static method, a cached function or one that Numba compiles.
    is_wrapper = not isinstance(thing, type) and hasattr(thing, "__wrapped__")
    return [thing.__wrapped__] if is_wrapper else None


def _reached(code: types.CodeType, scope: dict[str, Any]) -> Iterator[Any]:
    """The globals that `code` reads, and the modules that it imports."""
    instructions = [i for i in dis.get_instructions(code) if i.opname != "EXTENDED_ARG"]
    for at, instruction in enumerate(instructions):
        name = instruction.argval
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME") and name in scope:
            yield scope[name]
        elif instruction.opname == "IMPORT_NAME" and instructions[at - 2].argval:  # It is relative.
            yield sys.modules.get((scope.get("__package__") or "").partition(".")[0])
        elif instruction.opname == "IMPORT_NAME":
            with contextlib.suppress(ImportError):
                yield importlib.import_module(name)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _reached(constant, scope)


def _release(module: str | None) -> str | None:
    """What tells one release of an installed module from another. None for the user's own."""
    package = (module or "__main__").partition(".")[0]
    if package in sys.stdlib_module_names and package != "__main__":
        return "Python"
    file = getattr(sys.modules.get(module or ""), "__file__", None)
    return _release_in(package, file) if file else None


@functools.cache
def _release_in(package: str, file: str) -> str | None:
    path = Path(file).resolve()
    if any(map(path.is_relative_to, OURS)):
        return "ours"
    homes = [sysconfig.get_path("purelib"), *site.getsitepackages(), site.getusersitepackages()]
    if not any(path.is_relative_to(Path(home).resolve()) for home in homes):
        return None
    version = getattr(sys.modules.get(package), "__version__", None)
    return f"{version} {hashlib.sha256(path.read_bytes()).hexdigest()}"


@functools.cache
def _our_source() -> str:
    digest = hashlib.sha256(repr(sys.version_info[:2]).encode())
    for name in LIBRARIES:
        digest.update(importlib.metadata.version(name).encode())
    digest.update(b"".join(_sources(OURS)))
    return digest.hexdigest()


def _sources(folders: Iterable[str | Path]) -> list[bytes]:
    return [file.read_bytes() for folder in folders for file in sorted(Path(folder).rglob("*.py"))]

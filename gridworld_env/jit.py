"""Numba compilation with a disk cache that is safe to trust."""

import functools
import hashlib
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, *, also_built_from: Iterable[str] = ()) -> Function:
    """Compile `function` on its first call, without the GIL, and cache the result on disk.

    Numba's cache notices edits to the function's own file only, and is shared by all functions
    of one name. So the name is extended by a digest of the modules that the code can come from:
    the function's own, those named in `also_built_from`, and those of ours that they import.
    """
    modules = _with_imports({function.__module__, *also_built_from})
    digest = hashlib.sha256(b"".join(_source(name) for name in sorted(modules)))
    function.__qualname__ += "_" + digest.hexdigest()[:16]
    try:
        return cast(Function, numba.njit(function, cache=True, nogil=True, error_model="numpy"))
    except RuntimeError:  # There is no writable cache folder.
        return uncached_kernel(function)


def uncached_kernel(function: Function) -> Function:
    """Compile `function` on its first call in each process."""
    return cast(Function, numba.njit(function, nogil=True, error_model="numpy"))


@functools.cache
def is_ours(module: str) -> bool:
    """Whether the named module belongs to this project."""
    return module.partition(".")[0] in ("gridworld_env", "gridworld_agents")


def _with_imports(modules: set[str]) -> set[str]:
    values = [value for name in modules for value in vars(sys.modules[name]).values()]
    # Classes are left out: a kernel can call only functions.
    homes = {
        getattr(value, "__module__", None) or ""
        for value in values
        if callable(value) and not isinstance(value, type)
    }
    found = set(filter(is_ours, homes)) - modules
    return _with_imports(modules | found) if found else modules


@functools.cache
def _source(module: str) -> bytes:
    return module.encode() + Path(str(sys.modules[module].__file__)).read_bytes()

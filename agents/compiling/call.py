"""Calls an object's `run` method as machine code."""

import functools
from typing import Any

from numba import types

from gridworld_env.jit import kernel, uncached_kernel

from .numba_type import ObjectType, entry_for
from .objects import Compilable, pack, unpack


def call_compiled(thing: Compilable, *counts: int) -> None:
    """Do what `thing.run(*counts)` does. The first call for each layout compiles or loads it."""
    layout, values = pack(thing)
    unpack(thing, layout, _machine_code(layout, len(counts))(values, counts))


@functools.cache
def _machine_code(layout: Any, n_counts: int) -> Any:
    root = ObjectType(layout)
    entry = entry_for(root.name)
    layouts = [part.layout for part in root.with_parts()]
    if any(part.frozen is not None for part in layouts):
        compiled: Any = uncached_kernel(entry)  # A notebook has no source file to check a cache by.
    else:
        modules = {base.__module__ for part in layouts for base in part.cls.__mro__[:-1]}
        compiled = kernel(entry, also_built_from=modules)
    # Calling the entry point skips Numba's look at each argument's type, which is slow.
    return compiled.compile((root.storage, types.UniTuple(types.int64, n_counts)))

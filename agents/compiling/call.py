"""Calls an object's `run` method, which takes two integers, as machine code."""

import functools
from collections.abc import Callable
from typing import Any

from numba import types

from gridworld_env.jit import Kernel

from .numba_type import ObjectType, entry_for
from .objects import Compilable, Layout, pack, unpack


def compiled_run(thing: Compilable) -> Callable[[int, int], None]:
    """`thing.run` as machine code, for one call. A new layout is compiled or loaded here."""
    layout, values = pack(thing)
    code = _machine_code(layout)  # type: ignore[arg-type]
    return lambda first, second: unpack(thing, layout, code(values, first, second))


@functools.cache
def _machine_code(layout: Layout) -> Any:
    root = ObjectType(layout)
    entry = entry_for(root.name)
    layouts = [part.layout for part in root.with_parts()]
    if any(part.frozen is not None for part in layouts):
        compiled: Any = Kernel(entry, keep=False)
    else:
        modules = {base.__module__ for part in layouts for base in part.cls.__mro__[:-1]}
        compiled = Kernel(entry, modules)
    # Calling the entry point skips Numba's look at each argument's type, which is slow.
    return compiled.dispatcher.compile((root.storage, types.int64, types.int64))

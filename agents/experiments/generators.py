"""Keeps code that draws from the global random generators reproducible."""

import contextlib
import io
import random
import sys
import threading
from collections.abc import Iterator
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import numpy as np

# Where each is kept. A function such as `random.choice` is one of its methods.
GLOBAL_GENERATORS = (random, "_inst"), (np.random.mtrand, "_rand")
# These use `random` from threads of their own, so each is given a generator to itself.
DRAW_IN_THE_BACKGROUND = (
    *("dask.sizeof", "distributed.comm.core", "distributed.scheduler"),
    *("distributed.utils_comm", "distributed.worker"),
)

_in_use, _thread = threading.Lock(), threading.local()


@contextlib.contextmanager
def own_generators(seed: int) -> Iterator[None]:
    """Seed the global generators, keep other runs off them, and put them back afterwards.

    So plain Python runs take turns within a process, which the GIL would have them do anyway.
    """
    if getattr(_thread, "has_them", False):
        yield
        return
    for module in filter(None, map(sys.modules.get, DRAW_IN_THE_BACKGROUND)):
        if vars(module).get("random") is random:
            vars(module)["random"] = random.Random()
    with _in_use, contextlib.ExitStack() as undo:
        _thread.has_them = True
        undo.callback(delattr, _thread, "has_them")
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed % 2**32)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_rng_state, torch.get_rng_state())
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            torch.default_generator.manual_seed(seed % 2**64)
            torch.set_num_threads(1)  # Its sums depend on the number.
        yield


def home_of(thing: object) -> tuple[Any, str] | None:
    """The module and the name under which `thing` is a global generator, if it is one."""
    return next((home for home in GLOBAL_GENERATORS if getattr(*home) is thing), None)


def pack(thing: object) -> bytes:
    """A pickle in which `from random import choice` means the generator of whoever loads it."""

    class Packer(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, part: Any) -> Any:
            return (getattr, home) if (home := home_of(part)) else super().reducer_override(part)

    Packer(file := io.BytesIO()).dump(thing)
    return file.getvalue()

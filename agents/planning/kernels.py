"""Kernels that stay plain Python until machine code would pay for its wait.

Both ways do the same arithmetic, so the choice never changes a result. It is made between calls,
so a job that may be long begins with short ones.
"""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cached_property
from typing import Any, cast

import numpy as np

from gridworld_env.jit import Function, Kernel, pays_to_compile

MICROSECONDS = 2  # That plain Python takes over one entry of an array.
LIKELY_CALLS = 25  # That a job makes with arrays of one size.

is_eager = ContextVar("is_eager", default=False)


class PatientKernel(Kernel):
    """A call is taken to pass once over its first argument. For more, see `charge`."""

    entries = 0  # That it has passed over as plain Python.
    any_loaded = False
    _machine_code: Any = None

    def __call__(self, *args: object, **keywords: object) -> Any:
        if self._machine_code:
            return self._machine_code(*args)
        longest = _longest(args[0])
        self.entries += longest
        expected = MICROSECONDS * (self.entries + LIKELY_CALLS * longest)
        if not (is_eager.get() or pays_to_compile(expected, self)):
            return self.plain(*args)
        result = super().__call__(*args)
        self._machine_code = self.dispatcher if self.is_loaded else None
        PatientKernel.any_loaded |= self.is_loaded
        return result

    @cached_property
    def is_cached(self) -> bool:
        return super().is_cached  # Once, for a call may take less time than a look at the disk.


def charge(function: object, entries: int) -> None:
    """Count further entries that a call of a `kernel` has passed over."""
    cast(PatientKernel, function).entries += entries


def kernel(function: Function) -> Function:
    return cast(Function, PatientKernel(function))


@contextlib.contextmanager
def eagerly() -> Iterator[None]:
    """In this block and thread, every kernel that is called becomes machine code."""
    token = is_eager.set(True)
    try:
        yield
    finally:
        is_eager.reset(token)


def _longest(value: object) -> int:
    if isinstance(value, tuple):
        return max(map(_longest, value))
    return len(value) if isinstance(value, np.ndarray) else 0

"""Kernels that stay plain Python until machine code would pay for its wait.

Both ways do the same arithmetic, so the choice never changes a result. It is made between calls,
so a job that may be long begins with short ones.
"""

import contextlib
import sys
import time
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cached_property
from typing import Any, cast

import numpy as np

from gridworld_env.jit import Function, Kernel

# The longest array, and the seconds, for which plain Python is the quicker way. Loading is paid for
# once, so those are the seconds of all kernels. Compiling is paid for each, and so counts its own.
BEFORE_LOADING = 5_000, 0.6
BEFORE_COMPILING = 20_000, 0.25

is_eager = ContextVar("is_eager", default=False)


class PatientKernel(Kernel):
    all_seconds = own_seconds = 0.0  # Spent as plain Python.
    any_loaded = False
    _machine_code: Any = None

    def __call__(self, *args: Any) -> Any:
        if self._machine_code:
            return self._machine_code(*args)
        if self.is_loaded or self._pays(args):
            result = super().__call__(*args)
            self._machine_code = self.dispatcher if self.is_loaded else None
            PatientKernel.any_loaded |= self.is_loaded
            return result
        began = time.thread_time()
        result = self.plain(*args)
        seconds = time.thread_time() - began
        PatientKernel.all_seconds += seconds
        self.own_seconds += seconds
        return result

    @cached_property
    def _is_on_disk(self) -> bool:
        return self.is_cached

    def _pays(self, args: tuple[Any, ...]) -> bool:
        if is_eager.get() or (self._is_on_disk and "numba" in sys.modules):
            return True
        size, seconds = BEFORE_LOADING if self._is_on_disk else BEFORE_COMPILING
        spent = self.all_seconds if self._is_on_disk else self.own_seconds
        return spent > seconds or _longest(args) > size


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


def _longest(value: Any) -> int:
    if isinstance(value, tuple):
        return max(map(_longest, value))
    return len(value) if isinstance(value, np.ndarray) else 0

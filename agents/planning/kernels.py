"""Kernels that stay plain Python until machine code would pay for its wait.

Both ways do the same arithmetic, so the choice never changes a result.
"""

import contextlib
import sys
import time
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cached_property
from typing import Any, cast

from gridworld_env.jit import Function, Kernel

# The largest array, and the seconds in all, for which plain Python is the quicker way.
BEFORE_LOADING = 2_000, 0.4
BEFORE_COMPILING = 20_000, 1.0

is_eager = ContextVar("is_eager", default=False)


class PatientKernel(Kernel):
    plain_seconds = 0.0

    def __call__(self, *args: Any) -> Any:
        if self.is_loaded or self._pays(args):
            return super().__call__(*args)
        began = time.thread_time()
        result = self.plain(*args)
        self.plain_seconds += time.thread_time() - began
        return result

    @cached_property
    def _is_on_disk(self) -> bool:
        return self.is_cached

    def _pays(self, args: tuple[Any, ...]) -> bool:
        if is_eager.get() or (self._is_on_disk and "numba" in sys.modules):
            return True
        size, seconds = BEFORE_LOADING if self._is_on_disk else BEFORE_COMPILING
        return self.plain_seconds > seconds or _largest(args) > size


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


def _largest(value: Any) -> int:
    return max(map(_largest, value)) if isinstance(value, tuple) else getattr(value, "size", 0)

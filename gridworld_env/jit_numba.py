"""The side of a `Kernel` that needs Numba: compiling, and a disk cache that is safe to trust."""

import contextlib
import gc
import hashlib
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any, cast

import numba
import numba.cpython.hashing  # It defines symbols that loaded code may need.
import numpy as np
from numba.core import caching, compiler, config, event, registry, runtime, serialize
from numba.core.base import BaseContext
from numba.core.compiler_lock import global_compiler_lock

from . import jit

ArgumentTypes = tuple[numba.types.Type, ...]

MOST_CACHED_BYTES = 100_000_000
_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_SETTINGS_THAT_SHAPE_CODE = ("OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO")


class Dispatcher(registry.CPUDispatcher):  # type: ignore[misc]
    """Numba's dispatcher, but Ctrl-C, the cache and Numba's settings cannot break it."""

    def __init__(self, kernel: jit.Kernel) -> None:
        given = cast(FunctionType, kernel.function)
        function = FunctionType(
            given.__code__, given.__globals__, given.__name__, given.__defaults__, given.__closure__
        )
        function.__qualname__ = kernel.name  # Symbols with one name must have one meaning.
        super().__init__(function, targetoptions=_OPTIONS | {"nogil": kernel.frees_gil})
        self.plain, self._cache = kernel.plain, _DiskCache(kernel)

    def _compile_for_args(self, *args: object) -> Callable[..., Any]:
        if not jit.is_interpreting.get():
            with contextlib.suppress(jit.CompileError), jit.using_numba():
                code: Callable[..., Any] = super()._compile_for_args(*args)
                return code
        return self.plain

    def compile_like(self, *examples: object) -> Callable[..., Any]:
        """The machine code for arguments of these types. It raises only `CompileError`."""
        with jit.using_numba():
            code: Callable[..., Any] = self.compile(tuple(map(numba.typeof, examples)))
        return code

    def compile(self, signature: ArgumentTypes) -> Any:
        with jit.signals_held(), global_compiler_lock, contextlib.ExitStack() as scope:
            self._cache.scope = scope
            return super().compile(signature)


class _DiskCache(caching.NullCache):  # type: ignore[misc]
    """One file for each signature, with a checksum. A file that fails it is made again.

    So it needs no index and no lock, and processes that write at once can do no harm.
    """

    scope: contextlib.ExitStack  # Lasts for one call of `compile`.
    is_compiling = False

    def __init__(self, kernel: jit.Kernel) -> None:
        self.kernel = kernel

    def path(self, signature: ArgumentTypes, context: BaseContext) -> Path:
        versions = numba.__version__, np.__version__, context.codegen().magic_tuple()
        settings = [os.environ.get(f"NUMBA_{name}") for name in _SETTINGS_THAT_SHAPE_CODE]
        key = repr((signature, versions, settings, bool(config.BOUNDSCHECK))).encode()
        name = f"{self.kernel.name}.{sys.implementation.cache_tag}.{_checksum(key).hex()[:16]}.nbc"
        return jit.cache_folder() / name

    def load_overload(
        self, signature: ArgumentTypes, context: BaseContext
    ) -> compiler.CompileResult:
        path = self.path(signature, context)
        with contextlib.suppress(OSError):
            stored = path.read_bytes()
            if stored[:32] == _checksum(stored[32:]):
                with contextlib.suppress(OSError):  # The folder may be read-only.
                    path.touch()
                runtime.rtsys.initialize(context)  # Loading needs no more of Numba than this.
                return compiler.CompileResult._rebuild(context, *pickle.loads(stored[32:]))
        while jit.registrations:
            jit.registrations.pop(0)()
        if not _DiskCache.is_compiling:
            self.begin_compiling()
        return None

    def begin_compiling(self) -> None:
        self.scope.enter_context(patched(_DiskCache, "is_compiling", True))
        for announce in jit.announcers[-1:]:
            self.scope.enter_context(announce(self.kernel.title))
        self.scope.enter_context(event.install_listener("numba:run_pass", _BetweenPasses()))
        if gc.isenabled():  # Compiling makes many objects, and collecting them as it goes is slow.
            gc.disable()
            self.scope.callback(gc.enable)
        config.reload_config()
        if config.BOUNDSCHECK == 0:  # It would switch off the checks that we ask for by name.
            self.scope.enter_context(patched(config, "BOUNDSCHECK", None))

    def save_overload(self, signature: ArgumentTypes, result: compiler.CompileResult) -> None:
        if not self.kernel.keep or result.library.has_dynamic_globals:
            return
        path = self.path(signature, result.target_context)
        stored = serialize.dumps(result._reduce())
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(_checksum(stored) + stored)
            _evict(path.parent)


@contextlib.contextmanager
def patched(owner: object, name: str, value: object) -> Iterator[None]:
    """Set an attribute for one block. Under Numba's compiler lock, its other users never see it."""
    before = vars(owner).copy()
    setattr(owner, name, value)
    try:
        yield
    finally:
        if name in before:
            setattr(owner, name, before[name])
        else:
            delattr(owner, name)


def _evict(folder: Path) -> None:
    """Delete the least recently used files, such as earlier releases', that exceed the limit."""
    total = 0
    for path in sorted(folder.glob("*.nbc"), key=os.path.getmtime, reverse=True):
        total += path.stat().st_size
        if total > MOST_CACHED_BYTES:
            path.unlink()


class _BetweenPasses(event.Listener):  # type: ignore[misc]
    """Lets Ctrl-C through at the places where Numba expects an exception."""

    def on_start(self, _: event.Event) -> None:
        jit.release_signals()

    def on_end(self, _: event.Event) -> None:
        pass


def _checksum(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()

"""Kernels: functions that become machine code, and import Numba, only when they must."""

import contextlib
import functools
import glob
import hashlib
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])
Announcer = Callable[[str], contextlib.AbstractContextManager[Any]]

DISABLED = os.environ.get("NUMBA_DISABLE_JIT", "0").strip() not in ("", "0")
is_interpreting = ContextVar("is_interpreting", default=False)
announcers: list[Announcer] = []
registrations: list[Callable[[], object]] = []  # To run once, before the next compilation.
held_signals: list[Callable[[], object]] = []
_importing = threading.RLock()


class Kernel:
    """A function that is compiled on its first call, runs without the GIL, and is kept on disk.

    Its name on disk has a digest of the modules that its code can come from: its own, those named
    in `also_built_from`, and those of ours that they import functions from.
    """

    frees_gil = True

    def __init__(
        self, function: Callable[..., Any], also_built_from: Iterable[str] = (), keep: bool = True
    ) -> None:
        functools.update_wrapper(self, function)
        self.function, self.keep, self.title = function, keep, function.__name__.strip("_")
        self.plain = np.errstate(all="ignore")(function)  # Machine code does not warn either.
        modules = sorted(_with_imports({function.__module__, *also_built_from}))
        digest = hashlib.sha256(b"".join(map(source_digest, modules))).hexdigest()[:16]
        self.name = f"{function.__name__}_{digest}"
        self._dispatcher: Any = None

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        if DISABLED or (is_interpreting.get() and not self.is_loaded):
            return self.plain(*args, **keywords)
        return (self._dispatcher or self.dispatcher)(*args, **keywords)

    @property
    def dispatcher(self) -> Any:
        """The function as Numba knows it."""
        if self._dispatcher is None:
            with signals_held(), _importing:
                from .jit_numba import Dispatcher

                self._dispatcher = self._dispatcher or Dispatcher(self)
        return self._dispatcher

    @property
    def _numba_type_(self) -> Any:
        return self.dispatcher._numba_type_  # So that compiled code can call it.

    def for_arguments(self, *examples: Any) -> Callable[..., Any]:
        """The machine code for arguments of exactly these types, which it does not check again."""
        if DISABLED:
            return self.plain
        code: Callable[..., Any] = self.dispatcher.compile_like(examples)
        return code

    @property
    def is_loaded(self) -> bool:
        """Whether this process has machine code for it."""
        return self._dispatcher is not None and bool(self._dispatcher.overloads)

    @property
    def is_cached(self) -> bool:
        """Whether there seems to be machine code for it on disk."""
        pattern = f"{self.name}.{sys.implementation.cache_tag}.*"
        return not DISABLED and any(glob.iglob(pattern, root_dir=cache_folder()))


def cache_folder() -> Path:
    """Where machine code is kept. It is outside the package, since pip would leave it behind."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    return Path(chosen, "gridworld") if chosen else platformdirs.user_cache_path("gridworld", False)


def kernel(function: Function) -> Function:
    """Make `function` a `Kernel`. It must also work as plain Python."""
    return cast(Function, Kernel(function))


def inline(function: Function) -> Function:
    """Let kernels call `function`, as a copy inside them. Python still calls it as it is."""

    def register() -> None:
        from numba.extending import register_jitable

        register_jitable(forceinline=True, error_model="numpy")(function)

    registrations.append(register)
    return function


@contextlib.contextmanager
def interpreted(wanted: bool = True) -> Iterator[None]:
    """In this block and thread, a kernel runs as plain Python unless its machine code is loaded."""
    token = is_interpreting.set(wanted)
    try:
        yield
    finally:
        is_interpreting.reset(token)


@contextlib.contextmanager
def announcing(announce: Announcer) -> Iterator[None]:
    """In this block, each compilation happens inside `with announce(name)`, to show progress."""
    announcers.append(announce)
    try:
        yield
    finally:
        announcers.remove(announce)


@contextlib.contextmanager
def signals_held() -> Iterator[None]:
    """Holds back Ctrl-C and SIGTERM until the block ends or calls `release_signals`.

    An exception at a random place leaves Numba half imported or half set up, for good.
    """
    is_main = threading.current_thread() is threading.main_thread()
    found = {n: signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM) if is_main}
    handlers = {n: h for n, h in found.items() if callable(h) and not isinstance(h, _Holder)}
    for number, handler in handlers.items():
        signal.signal(number, _Holder(handler))
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if handlers:
            release_signals()


def release_signals() -> None:
    """Handle the signal that `signals_held` has held back, if there is one."""
    if held_signals and threading.current_thread() is threading.main_thread():
        handle = held_signals[0]
        held_signals.clear()
        handle()


class _Holder:
    def __init__(self, handler: Callable[[int, Any], object]) -> None:
        self.handler = handler

    def __call__(self, number: int, frame: Any) -> None:
        held_signals.append(functools.partial(self.handler, number, None))


@functools.cache
def is_ours(module: str) -> bool:
    """Whether the named module belongs to this project."""
    return module.partition(".")[0] in ("gridworld_env", "gridworld_agents")


@functools.cache
def source_digest(module: str) -> bytes:
    """A digest of a module's name and source. Ask as it is imported, before it can be edited."""
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    return hashlib.sha256(module.encode() + source).digest()


def _with_imports(modules: set[str]) -> set[str]:
    values = [value for name in modules for value in list(vars(sys.modules[name]).values())]
    homes = {getattr(value, "__module__", None) or "" for value in values if _can_be_called(value)}
    found = set(filter(is_ours, homes)) - modules
    return _with_imports(modules | found) if found else modules


def _can_be_called(value: object) -> bool:
    """Of classes, compiled code can call only named tuples."""
    return issubclass(value, tuple) if isinstance(value, type) else callable(value)

"""Kernels: functions that become machine code, and import Numba, only when they must."""

import contextlib
import functools
import glob
import hashlib
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
import platformdirs

if TYPE_CHECKING:
    from .jit_numba import Dispatcher

Function = TypeVar("Function", bound=Callable[..., Any])
Announcer = Callable[[str], contextlib.AbstractContextManager[object]]

MICROSECONDS_TO_LOAD, MICROSECONDS_TO_IMPORT, MICROSECONDS_TO_COMPILE = 10_000, 400_000, 1_300_000

is_interpreting = ContextVar("is_interpreting", default=False)
announcers: list[Announcer] = []
registrations: list[Callable[[], object]] = []  # To run once, before the next compilation.
held_signals: list[Callable[[], object]] = []
_importing = threading.RLock()
_is_disabled = os.environ.get("NUMBA_DISABLE_JIT", "0").strip() not in ("", "0")
_no_compiler = "NUMBA_DISABLE_JIT is set" if _is_disabled else None


class CompileError(TypeError):
    """Some code cannot be compiled, or would not mean the same if it were.

    `reason` is one line. It names the place in the user's code, if the cause is there.
    """

    def __init__(self, message: str, reason: str | None = None) -> None:
        super().__init__(message)
        self.reason = reason or message.partition("\n")[0]


class PlainPythonWarning(UserWarning):
    """Some code cannot be compiled, so it runs as it is."""


def why_no_compiler() -> str | None:
    """The reason why this process can compile nothing, or None.

    Asking does not import Numba, so None lasts only until a first attempt to compile has failed.
    """
    return _no_compiler


@contextlib.contextmanager
def using_numba() -> Iterator[None]:
    """Guards each use of Numba, so that it can fail only with a `CompileError`.

    Any other error means that Numba is missing or has changed. The process then warns once, and
    does without it.
    """
    global _no_compiler
    if _no_compiler:
        raise CompileError(_no_compiler)
    try:
        yield
    except CompileError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".partition("\n")[0]
        if not _no_compiler:  # Another thread may have found out meanwhile.
            _no_compiler = f"Numba is missing or does not work with this package ({cause})"
            note = f"{_no_compiler}, so everything runs as plain Python, which is much slower"
            warnings.warn_explicit(note, PlainPythonWarning, __name__, 0)
        raise CompileError(_no_compiler) from error


class Kernel:
    """A function that is compiled on its first call, runs without the GIL, and is kept on disk.

    Without a compiler it runs as plain Python. Its `name` has a digest of our source and of
    `facts`, which must describe whatever else its machine code depends on.
    """

    frees_gil = True

    def __init__(self, function: Callable[..., Any], facts: str = "", keep: bool = True) -> None:
        functools.update_wrapper(self, function)
        self.function, self.keep, self.title = function, keep, function.__name__.strip("_")
        self.plain = np.errstate(all="ignore")(function)  # Machine code does not warn either.
        module = function.__module__
        sources = [_source_digest(name.partition(".")[0]) for name in (__name__, module)]
        digest = hashlib.sha256(f"{sources} {module} {facts}".encode()).hexdigest()
        self.name = f"{function.__name__}_{digest[:24]}"
        self._dispatcher: Dispatcher | None = None

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        if _no_compiler or (is_interpreting.get() and not self.is_loaded):
            return self.plain(*args, **keywords)
        try:
            code: Callable[..., Any] = self._dispatcher or self.dispatcher
        except CompileError:
            code = self.plain
        return code(*args, **keywords)

    @property
    def dispatcher(self) -> "Dispatcher":
        """The function as Numba knows it."""
        if self._dispatcher is None:
            with signals_held(), _importing, using_numba():
                from .jit_numba import Dispatcher

                self._dispatcher = self._dispatcher or Dispatcher(self)
        return self._dispatcher

    @property
    def _numba_type_(self) -> object:
        return self.dispatcher._numba_type_  # So that compiled code can call it.

    def for_arguments(self, *examples: object) -> Callable[..., Any]:
        """The fastest form for arguments of exactly these types, which it does not check again."""
        try:
            return self.dispatcher.compile_like(*examples)
        except CompileError:
            return self.plain

    @property
    def is_loaded(self) -> bool:
        """Whether this process has machine code for it."""
        return self._dispatcher is not None and bool(self._dispatcher.overloads)

    @property
    def is_cached(self) -> bool:
        """Whether there seems to be machine code for it on disk."""
        pattern = f"{self.name}.{sys.implementation.cache_tag}.*"
        return any(glob.iglob(pattern, root_dir=cache_folder()))


def pays_to_compile(microseconds: float, kernel: Kernel | None = None) -> bool:
    """Whether a job that takes about so long as plain Python is quicker as machine code.

    This is the one place that decides, and it reads no clock. Without the `kernel` that would do
    the job, its code is taken to be on disk.
    """
    if microseconds >= MICROSECONDS_TO_COMPILE or (kernel and kernel.is_loaded):
        return True
    wait = MICROSECONDS_TO_LOAD if "numba" in sys.modules else MICROSECONDS_TO_IMPORT
    return microseconds >= wait and (kernel is None or kernel.is_cached)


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
    def __init__(self, handler: Callable[[int, FrameType | None], object]) -> None:
        self.handler = handler

    def __call__(self, number: int, frame: FrameType | None) -> None:
        held_signals.append(functools.partial(self.handler, number, None))


@functools.cache
def is_ours(module: str) -> bool:
    """Whether the named module belongs to this project."""
    return module.partition(".")[0] in ("gridworld_env", "gridworld_agents")


@functools.cache
def _source_digest(package: str) -> str:
    """A digest of all the source of a package. Kernels ask as they are imported, before any edit.

    Numba's own cache would miss an edit to a function that a kernel calls in another file.
    """
    home = sys.modules[package]
    files = [
        file for folder in getattr(home, "__path__", ()) for file in Path(folder).rglob("*.py")
    ]
    sources = map(Path.read_bytes, sorted(files) or [Path(str(home.__file__))])
    return hashlib.sha256(b"".join(sources)).hexdigest()

"""Calls an object's `run` method, which takes two integers, as machine code."""

import functools
import hashlib
import os
import threading
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from gridworld_env import jit

from .objects import Compilable, CompileError
from .reach import Reach
from .records import GENERATOR, Constant, Layout, Plan, Record

Run = Callable[[int, int], None]
_SOURCES = sorted(Path(__file__).parent.rglob("*.py"))
_OWN_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()


class Program:
    """The machine code for all records with one reach and one set of layouts."""

    def __init__(self, reach: Reach, layouts: tuple[Layout, ...], digest: str) -> None:
        self.plan, self.digest = Plan(layouts, reach.assigned), digest
        self.functions, self.is_theirs = reach.functions, bool(reach.theirs)
        # A user's method can hand any index to ours. A function of numbers cannot.
        self.checks_all = not all(jit.is_ours(layout.cls.__module__) for layout in layouts) or any(
            function in reach.methods for function in reach.theirs
        )
        self.loaded: Callable[[int, int, int], None] | None = None
        self.failure: CompileError | None = None
        self.claim = threading.Lock()  # Held for whichever process is compiling it.
        run = self

        def entry(address: int, first: int, second: int) -> None:
            run(address, first, second)  # type: ignore[operator]

        entry.__name__ = f"{layouts[0].cls.__name__}_{digest[:24]}"
        self.kernel = jit.Kernel(entry, keep=reach.is_portable and not self.is_theirs)
        self.kernel.frees_gil = not layouts[0].cls.is_brief

    @functools.cached_property
    def _numba_type_(self) -> Any:
        from .backend.entry import type_of_run

        return type_of_run(self)

    def load(self) -> Callable[[int, int, int], None]:
        """The code, which takes a record's address and `run`'s arguments. This may compile it."""
        if self.failure:
            raise CompileError(str(self.failure), self.failure.reason)
        if self.loaded is None:
            try:
                with self.claim:
                    self.loaded = self.kernel.for_arguments(0, 0, 0)
            except CompileError as error:
                self.failure = CompileError(str(error), error.reason)
                raise CompileError(str(error), error.reason) from None
            except BaseException:  # As by Ctrl-C. A retry must not find half-made functions.
                vars(self).pop("_numba_type_", None)
                raise
        return self.loaded


_by_digest: dict[str, Program] = {}
_by_reach: weakref.WeakKeyDictionary[Reach, dict[Any, Program]] = weakref.WeakKeyDictionary()
_choosing = threading.Lock()


def _drop_claims() -> None:
    """A forked process has none of the threads that would release them."""
    for program in _by_digest.values():
        program.claim = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_drop_claims)


def program_for(record: Record) -> Program:
    """The program that can run `record`."""
    program = program_of(record.reach, record.layouts)
    program.kernel.title = record.parts[0].title_for_progress()
    return program


def program_of(reach: Reach, layouts: tuple[Layout, ...]) -> Program:
    """The program for records with this reach and these layouts."""
    with _choosing:
        known = _by_reach.setdefault(reach, {})
        if (program := known.get(layouts)) is None:
            forms = [
                (reach.classes.index(cls), [(name, _text(kind)) for name, kind in fields])
                for cls, fields in layouts
            ]
            digest = hashlib.sha256(repr((_OWN_DIGEST, reach.digest, forms)).encode()).hexdigest()
            program = _by_digest.get(digest)
            if program is None or not program.loaded:  # It would compile classes of the past.
                program = _by_digest[digest] = Program(reach, layouts, digest)
            known[layouts] = program
    return program


def _text(kind: Any) -> Any:
    return kind.text if isinstance(kind, Constant) else kind


class Call:
    """`thing.run` as machine code. It keeps up with whatever Python changes between calls."""

    def __init__(self, thing: Compilable) -> None:
        self.thing: Any = thing
        self._record: Record | None = None
        self._words: Any = None

    @property
    def record(self) -> Record:
        if self._record is None or not self._record.is_current():
            record = Record(self.thing)
            self._program, self._words, self._record = program_for(record), None, record
        return self._record

    @property
    def program(self) -> Program:
        _ = self.record
        return self._program

    @property
    def is_ready(self) -> bool:
        """Whether this process has the machine code."""
        return self.program.loaded is not None

    @property
    def is_cached(self) -> bool:
        """Whether the machine code is on disk. This does not import Numba."""
        return self.program.kernel.is_cached

    @property
    def has_users_code(self) -> bool:
        """Whether it may come to a function or a class that a user wrote."""
        return (program := self.program).is_theirs or program.checks_all

    def open(self) -> Run:
        """The code, compiled or loaded if need be. The objects' numbers are stale until `close`."""
        record = self.record
        if self._words is None:
            refuse_shared_constants(record)
            self._words = self._program.plan.pack(record)
        self._opened = record
        return functools.partial(self._program.load(), self._words.ctypes.data)

    def close(self) -> None:
        self._program.plan.unpack(self._words, self._opened)

    def run(self, first: int, second: int, instead: Run | None = None) -> None:
        """Users' code stops wherever Python might act differently, such as on an overflow.

        Then the call is undone, and made to `instead` or else to `thing.run` as plain Python.
        """
        if not jit.DISABLED:
            code = self.open()
            undo = _undoer(self._opened) if self._program.is_theirs else None
            try:
                code(first, second)
            except Exception:
                if undo is None:
                    self.close()
                    raise
            else:
                self.close()
                return
            undo()
            self._words = None
        (instead or self.thing.run)(first, second)


def refuse_shared_constants(record: Record) -> None:
    """Compiled code has its own copy of a global array, so no attribute may write to that array."""
    for constant, _ in record.reach.arrays:
        for array in record.shared:
            if type(array) is not GENERATOR and np.may_share_memory(constant, array):
                raise CompileError("an array is used both as an attribute and as a global")


def _undoer(record: Record) -> Callable[[], None]:
    arrays = [(a, a.copy()) for a in record.shared if type(a) is np.ndarray and a.flags.writeable]
    states = [
        (g.bit_generator, g.bit_generator.state) for g in record.shared if type(g) is GENERATOR
    ]

    def undo() -> None:
        for array, before in arrays:
            array[...] = before
        for generator, state in states:
            generator.state = state

    return undo

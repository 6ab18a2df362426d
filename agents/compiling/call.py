"""Calls an object's `run` method, which takes two integers, as machine code."""

import copy
import functools
import os
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from gridworld_env import jit
from gridworld_env.jit import CompileError

from .call_graph import CallGraph
from .objects import Compilable
from .records import Layout, Plan, Record

Run = Callable[[int, int], None]
MachineCode = Callable[[int, int, int], None]  # Takes a record's address and `run`'s arguments.


class Program:
    """The machine code for all records with one call graph and one set of layouts."""

    def __init__(self, graph: CallGraph, layouts: tuple[Layout, ...]) -> None:
        self.graph, self.plan = graph, Plan(layouts, graph.assigned)
        # A user's method can hand any index to ours. A function of numbers cannot.
        self.checks_all = not all(jit.is_ours(cls.__module__) for cls in graph.classes) or any(
            function in graph.methods for function in graph.user_functions
        )
        self.loaded: MachineCode | None = None
        self.failure: CompileError | None = None
        self.claim = threading.Lock()  # Held for whichever process is compiling it.

        def program(address: int, first: int, second: int) -> None:
            self(address, first, second)  # type: ignore[operator]

        forms = [(graph.classes.index(cls), fields) for cls, fields in layouts]
        self.kernel = jit.Kernel(program, repr((graph.facts, forms)), keep=not graph.user_functions)
        self.kernel.frees_gil = not layouts[0].cls._is_brief
        self.name = self.kernel.name

    @functools.cached_property
    def _numba_type_(self) -> object:
        with jit.using_numba():  # Or Numba would swallow an `AttributeError`.
            from .backend.entry import type_of_run

            return type_of_run(self)

    def load(self) -> MachineCode:
        """The machine code, from memory, from the disk or from the compiler."""
        if self.failure:
            raise copy.copy(self.failure)
        if self.loaded is None:
            try:
                with self.claim:
                    self.loaded = self.kernel.dispatcher.compile_like(0, 0, 0)
            except CompileError as error:
                self.failure = copy.copy(error)  # Without the traceback, which holds the agent.
                raise
            finally:  # After Ctrl-C, a retry must not find half-made functions.
                vars(self).pop("_numba_type_", None)
        return self.loaded


_by_name: dict[str, Program] = {}


def _drop_claims() -> None:
    """A forked process has none of the threads that would release them."""
    for program in _by_name.values():
        program.claim = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_drop_claims)


def program_for(record: Record) -> Program:
    """The program that can run `record`."""
    program = _program_of(record.graph, record.layouts)  # type: ignore[arg-type]
    program.kernel.title = record.parts[0]._title()
    return program


@functools.lru_cache(maxsize=1024)
def _program_of(graph: CallGraph, layouts: tuple[Layout, ...]) -> Program:
    program = Program(graph, layouts)
    known = _by_name.get(program.name)
    if known is None or not known.loaded:  # It would compile classes of the past.
        _by_name[program.name] = known = program
    return known


class Call:
    """`thing.run` as machine code. It keeps up with whatever Python changes between calls."""

    def __init__(self, thing: Compilable) -> None:
        self.thing: Any = thing
        self._record: Record | None = None
        self._words: np.ndarray | None = None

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
        """Whether `run` may call a function or use a class that a user wrote."""
        program = self.program
        return bool(program.graph.user_functions) or program.checks_all

    def open(self) -> Run:
        """The code, compiled or loaded if need be. The objects' numbers are stale until `close`."""
        record = self.record
        if self._words is None:
            refuse_shared_constants(record)
            self._words = self._program.plan.pack(record)
        self._opened = self._words, record
        return functools.partial(self._program.load(), self._words.ctypes.data)

    def close(self) -> None:
        """Give the objects the numbers that the machine code has changed."""
        self._program.plan.unpack(*self._opened)

    def run(self, first: int, second: int, instead: Run | None = None) -> None:
        """Open, run and close.

        Users' code stops wherever Python might act differently, such as on an overflow. Then the
        call is undone, and made to `instead` or else to `thing.run` as plain Python.
        """
        code = self.open()
        _, record = self._opened
        undo = _undoer(record) if record.graph.user_functions else None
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
    for constant, _ in record.graph.arrays:
        if any(np.may_share_memory(constant, array) for array in record.arrays):
            raise CompileError("an array is used both as an attribute and as a global")


def _undoer(record: Record) -> Callable[[], None]:
    arrays = [(array, array.copy()) for array in record.arrays if array.flags.writeable]
    states = [(generator, generator.state) for generator in record.generators]

    def undo() -> None:
        for array, before in arrays:
            array[...] = before
        for generator, state in states:
            generator.state = state

    return undo

"""Many records in one block of memory, so that one call of `run` can work on them all."""

from collections.abc import Collection, Sequence
from typing import Self, TypeVar

import numpy as np
from numpy.lib.array_utils import byte_bounds

from gridworld_env.jit import CompileError

from .call import program_for, refuse_shared_constants
from .objects import Compilable, compiled_as
from .records import Array, Record

Thing = TypeVar("Thing", bound=Compilable)
LINE = 64  # Bytes in a cache line.


def _compiled_copy(*_: object) -> object:
    from .backend.intrinsics import in_record

    return lambda thing, number: in_record(thing, number)


@compiled_as(_compiled_copy)
def in_copy(thing: Thing, number: int) -> Thing:
    """For a part of the first of some `Copies`, the same part of another. It must be compiled."""
    raise NotImplementedError


class Copies:
    """Records with one layout. `run` runs on the first, and finds the others with `in_copy`.

    The numbers in them are not given back to the objects that they were made from.
    """

    def __init__(self, things: Sequence[Compilable]) -> None:
        self.things, self.records = things, list(map(Record, things))
        self.program = program_for(self.records[0])
        for record in self.records:
            refuse_shared_constants(record)
            if program_for(record).name != self.program.name:
                raise CompileError("the objects differ in more than their numbers")
        self.words = np.stack([self.program.plan.pack(record) for record in self.records])

    def repeated(self, count: int, shared: Collection[Compilable]) -> Self:
        """Repeat the first record `count` times. Writable arrays not of `shared` are copied."""
        self.words = self.words[:1].repeat(count, axis=0)
        spans = sorted((*byte_bounds(array), word, array) for word, array in self._own(shared))
        moves, size, end, shift = [], 0, 0, 0
        for low, high, word, array in spans:
            if low >= end:  # Arrays that overlap move together, and so stay views of each other.
                shift = size - low + low % array.itemsize
            end = max(end, high)
            size = -(-(end + shift) // 16) * 16
            moves.append((word, array, array.ctypes.data + shift))
        self.memory = np.empty((count, size // LINE * LINE + LINE), np.uint8)
        starts = self.memory.ctypes.data + self.memory.strides[0] * np.arange(count)
        for word, array, offset in moves:
            np.ndarray(array.shape, array.dtype, self.memory, offset, array.strides)[...] = array
            self.words[:, word] = starts + offset
        self.memory[1:] = self.memory[0]
        return self

    def private_bytes(self, shared: Collection[Compilable]) -> int:
        """About how much memory each copy takes."""
        return int(self.words[0].nbytes + sum(array.nbytes for _, array in self._own(shared)))

    def _own(self, shared: Collection[Compilable]) -> list[tuple[int, np.ndarray]]:
        record, words = self.records[0], self.program.plan.words
        return [
            (words[position, name], vars(part)[name])
            for position, (part, layout) in enumerate(
                zip(record.parts, record.layouts, strict=True)
            )
            if not any(part is other for other in shared)
            for name, kind in layout.fields
            if isinstance(kind, Array) and kind.is_writable
        ]

    def column(self, part: Compilable, name: str) -> np.ndarray:
        """An integer attribute of a part of the first object, in each copy, to read or write."""
        position = next(i for i, each in enumerate(self.records[0].parts) if each is part)
        word = self.program.plan.words.get((position, name))
        return np.zeros(len(self.words), np.int64) if word is None else self.words[:, word]

    def renew(self, parts: Collection[Compilable]) -> None:
        """Take up new numbers and arrays, of the same kinds, in these parts of the first object."""
        self.latest = record = Record(self.things[0])  # It keeps the new arrays alive.
        if program_for(record).name != self.program.name:
            raise CompileError("the code or the kinds of its fields have changed")
        plan = self.program.plan
        words, ends = plan.pack(record), [*plan.starts[1:], plan.size]
        for part, start, end in zip(record.parts, plan.starts, ends, strict=True):
            if any(part is other for other in parts):
                self.words[0, start:end] = words[start:end]

    def run(self, first: int, second: int) -> None:
        self.program.load()(self.words.ctypes.data, first, second)

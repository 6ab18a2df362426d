"""Lays out an object and its parts as one row of 64-bit words, which compiled code works on.

A number takes a word. An array takes its address and its shape, so it is shared and not copied.
"""

import itertools
import operator
import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from .call_graph import call_graph_of, is_constant, is_inlined, parts_of
from .objects import Compilable


class Array(NamedTuple):
    """An array's form. Its words are its address, its shape and, unless contiguous, its strides."""

    dtype: np.dtype
    shape: tuple[int | None, ...]  # The width of its rows is compiled in, if it is a constant.
    is_contiguous: bool
    is_writable: bool


class Part(NamedTuple):
    """Another object in the same record. It takes a word, which holds nothing."""

    position: int


class Constant(NamedTuple):
    """A value that is compiled in. Its text tells 1 from 1.0, and names a function."""

    text: str
    value: Any

    def __repr__(self) -> str:
        return self.text  # That of a function differs between processes.


class Hidden(NamedTuple):
    """An attribute that compiled code cannot use."""

    what: str


Kind = Array | Part | Constant | Hidden | type  # The last is bool, int, float or `Generator`.


class Layout(NamedTuple):
    """An object's class, and the kind of each attribute that the code names."""

    cls: type[Compilable]
    fields: tuple[tuple[str, Kind], ...]


_SCALARS = {bool: bool, np.bool: bool, int: int, np.int64: int, float: float, np.float64: float}


def width(kind: Kind) -> int:
    """How many words a field of this kind takes."""
    if isinstance(kind, Array):
        return 1 + len(kind.shape) * (1 if kind.is_contiguous else 2)
    return 0 if isinstance(kind, Constant | Hidden) else 1


class Record:
    """The present state of `thing`, as compiled code will see it."""

    def __init__(self, thing: Compilable) -> None:
        self.parts, held = parts_of(thing)
        self.graph = call_graph_of(self.parts, held)
        self.values: list[float] = []  # One for each word.
        self.arrays: list[np.ndarray] = []  # These and the generators must stay alive.
        self.generators: list[np.random.BitGenerator] = []
        self._positions = {id(part): position for position, part in enumerate(self.parts)}
        fixed = [vars(part).get(name) for part in self.parts for name in part._never_changes]
        self._fixed_sizes = {size for size in fixed if type(size) is int}
        self.layouts = tuple(map(self._lay_out, self.parts))
        self.seen = self.contents()

    def contents(self) -> list[object]:
        """The parts' classes and attributes."""
        dictionaries = map(dict.values, map(vars, self.parts))
        return [*map(type, self.parts), *itertools.chain.from_iterable(dictionaries)]

    def is_current(self) -> bool:
        """Whether nothing has been assigned since, in the objects or in their code."""
        now = self.contents()
        is_same = len(now) == len(self.seen) and all(map(operator.is_, now, self.seen))
        return is_same and self.graph.is_current()

    def _lay_out(self, part: Compilable) -> Layout:
        attributes, cls, values = vars(part), type(part), self.values
        hidden, fixed, names = part._python_only, part._never_changes, self.graph.names[cls]
        fields = []
        for name in sorted(attributes.keys() & names):
            value = attributes[name]
            scalar = _SCALARS.get(type(value))
            if name in hidden:
                kind: Kind = Hidden("for plain Python only")
            elif scalar and name not in fixed and (scalar is not int or -(2**63) <= value < 2**63):
                kind = scalar
                values.append(scalar(value))
            elif type(value) is np.ndarray and _is_plain(value):
                kind = self._array(value)
            elif id(value) in self._positions:
                kind = Part(self._positions[id(value)])
                values.append(0)
            elif type(value) is Generator:
                kind = Generator
                values.append(value.bit_generator.ctypes.bit_generator.value)
                self.generators.append(value.bit_generator)
            elif is_inlined(value):
                kind = Constant(f"function {self.graph.functions[value]}", value)
            elif is_constant(value):
                kind = Constant(repr(value), value)
            else:
                kind = Hidden(f"a {type(value).__name__}")
            fields.append((name, kind))
        return Layout(cls, tuple(fields))

    def _array(self, array: np.ndarray) -> Array:
        flags, shape = array.flags, array.shape
        self.values += (array.ctypes.data, *shape, *(() if flags.c_contiguous else array.strides))
        self.arrays.append(array)
        width = shape[-1] if len(shape) > 1 and shape[-1] in self._fixed_sizes else None
        known = (None,) * (array.ndim - 1) + (width,)
        return Array(array.dtype, known, flags.c_contiguous, flags.writeable)


class Plan:
    """The position of each field among the words, for all records with these layouts."""

    def __init__(self, layouts: tuple[Layout, ...], assigned: set[str]) -> None:
        self.layouts = layouts
        self.starts: list[int] = []
        self.words: dict[tuple[int, str], int] = {}
        self.changing: list[tuple[int, str, int, type]] = []
        formats = ""
        for position, layout in enumerate(layouts):
            self.starts.append(len(formats))
            for name, kind in layout.fields:
                self.words[position, name] = len(formats)
                if name in assigned and kind in (bool, int, float):
                    self.changing.append((position, name, len(formats), kind))
                formats += "d" if kind is float else "q" * width(kind)
        self.size = len(formats)
        self._struct = struct.Struct(formats)

    def pack(self, record: Record) -> np.ndarray:
        """The words of `record`, as an array."""
        return np.frombuffer(bytearray(self._struct.pack(*record.values)), np.int64)

    def unpack(self, words: np.ndarray, record: Record) -> None:
        """Give the objects of `record` the numbers that compiled code has changed in `words`."""
        values, before = self._struct.unpack(words.data), record.values
        for position, name, word, kind in self.changing:
            if values[word] != before[word] or not values[word]:  # Zero may have changed its sign.
                vars(record.parts[position])[name] = kind(values[word])
        record.values, record.seen = list(values), record.contents()


def _is_plain(array: np.ndarray) -> bool:
    kind = array.dtype
    is_known = kind.kind in "biuV" or kind in (np.float32, np.float64)
    return bool(array.ndim and is_known and kind.isnative and array.flags.aligned)

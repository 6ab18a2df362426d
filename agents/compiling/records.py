"""Lays out an object and its parts as one row of 64-bit words, which compiled code works on.

A number takes a word. An array takes its address and its shape, so it is shared and not copied.
"""

import functools
import itertools
import operator
import struct
from typing import Any, NamedTuple

import numpy as np

from .objects import Compilable
from .reach import Reach, is_constant, is_inlined, parts_of, reach_of


class Array(NamedTuple):
    """An array's form. Its words are its address, its shape and, unless contiguous, its strides."""

    dtype: np.dtype[Any]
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


class Hidden(NamedTuple):
    """An attribute that compiled code cannot use."""

    what: str


class Layout(NamedTuple):
    """An object's class, and the kind of each attribute that the code names."""

    cls: type[Compilable]
    fields: tuple[tuple[str, Any], ...]


GENERATOR = np.random.Generator
_KINDS: dict[type, type] = {
    **dict.fromkeys((bool, np.bool), bool),
    **dict.fromkeys((int, np.int64), int),
    **dict.fromkeys((float, np.float64), float),
    np.uint64: np.uint64,
}
_FORMATS: dict[Any, str] = {float: "d", np.uint64: "Q"}


def width(kind: Any) -> int:
    """How many words a field of this kind takes."""
    if isinstance(kind, Array):
        return 1 + len(kind.shape) * (1 if kind.is_contiguous else 2)
    return 0 if isinstance(kind, Constant | Hidden) else 1


class Record:
    """The present state of `thing`, as compiled code will see it."""

    def __init__(self, thing: Compilable) -> None:
        self.parts, held = parts_of(thing)
        self.reach: Reach = reach_of(self.parts, held)
        self.values: list[Any] = []  # One for each word.
        self.shared: list[Any] = []  # The arrays and generators, which must stay alive.
        self._positions = {id(part): position for position, part in enumerate(self.parts)}
        fixed = [vars(part).get(name) for part in self.parts for name in part.never_changes]
        self._fixed_sizes = {size for size in fixed if type(size) is int}
        self.layouts = tuple(map(self._lay_out, self.parts))
        self.seen = self.contents()

    def contents(self) -> list[Any]:
        """The parts' classes and attributes."""
        dictionaries = map(dict.values, map(vars, self.parts))
        return [*map(type, self.parts), *itertools.chain.from_iterable(dictionaries)]

    def is_current(self) -> bool:
        """Whether nothing has been assigned since, in the objects or in their code."""
        now = self.contents()
        is_same = len(now) == len(self.seen) and all(map(operator.is_, now, self.seen))
        return is_same and self.reach.is_current()

    def _lay_out(self, part: Compilable) -> Layout:
        attributes, cls, values = vars(part), type(part), self.values
        hidden, fixed, names = part.python_only, part.never_changes, self.reach.names[cls]
        fields: list[tuple[str, Any]] = []
        for name in sorted(attributes.keys() & names.keys()):
            value = attributes[name]
            kind: Any = _KINDS.get(type(value))
            if name in hidden:
                kind = Hidden("for plain Python only")
            elif kind and name not in fixed and (kind is not int or -(2**63) <= value < 2**63):
                values.append(value)
            elif type(value) is np.ndarray and _is_plain(value):
                kind = self._array(value)
            elif id(value) in self._positions:
                kind = Part(self._positions[id(value)])
                values.append(0)
            elif type(value) is GENERATOR:
                kind = GENERATOR
                values.append(value.bit_generator.ctypes.bit_generator.value)
                self.shared.append(value)
            elif is_inlined(value):
                kind = Constant(f"function {self.reach.functions[value]}", value)
            elif is_constant(value):
                kind = Constant(repr(value), value)
            else:
                kind = Hidden(f"a {type(value).__name__}")
            fields.append((name, kind))
        return Layout(cls, tuple(fields))

    def _array(self, array: Any) -> Array:
        flags, shape = array.flags, array.shape
        self.values += (array.ctypes.data, *shape, *(() if flags.c_contiguous else array.strides))
        self.shared.append(array)
        width = shape[-1] if len(shape) > 1 and shape[-1] in self._fixed_sizes else None
        return _form(array.dtype, len(shape), width, flags.c_contiguous, flags.writeable)


@functools.lru_cache(maxsize=1024)
def _form(dtype: Any, ndim: int, width: int | None, *flags: bool) -> Array:
    return Array(dtype, (None,) * (ndim - 1) + (width,), *flags)


class Plan:
    """Where each field is among the words, for all records with these layouts."""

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
                if name in assigned and kind in (bool, int, float, np.uint64):
                    self.changing.append((position, name, len(formats), kind))
                formats += (_FORMATS.get(kind, "q") if isinstance(kind, type) else "q") * width(
                    kind
                )
        self.size = len(formats)
        self._struct = struct.Struct(formats)

    def pack(self, record: Record) -> Any:
        """The words of `record`, as an array."""
        values = [int(value) if type(value) is np.bool else value for value in record.values]
        return np.frombuffer(bytearray(self._struct.pack(*values)), np.int64)

    def unpack(self, words: Any, record: Record) -> None:
        """Give the objects of `record` the numbers that compiled code has changed in `words`."""
        values, before = self._struct.unpack(words), record.values
        for position, name, word, kind in self.changing:
            if values[word] != before[word] or not values[word]:
                vars(record.parts[position])[name] = kind(values[word])
        record.values, record.seen = list(values), record.contents()


def _is_plain(array: Any) -> bool:
    kind = array.dtype
    is_known = kind.kind in "biuV" or kind in (np.float32, np.float64)
    return bool(array.ndim and is_known and kind.isnative and array.flags.aligned)

"""Lets a rule write `self.q[s, a]` and `self.adjust(self.q, ...)` whatever keeps its values."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from gridworld_env.jit import inline

from ...compiling import compiled_as
from ..arrays import Floats
from .tables import Entry, Table, Values

if TYPE_CHECKING:
    from numba.types import Type as NumbaType

Version = Callable[..., object]  # What compiled code calls for arguments of some types.


def _is_table(values: "NumbaType") -> bool:
    return issubclass(values.layout.cls, Table)


def _compiled_by_action(values: "NumbaType") -> Version:
    return (lambda values: values.weights) if _is_table(values) else lambda values: values


@compiled_as(_compiled_by_action)
def by_action(values: Values) -> Floats:
    """The (S, A) table. Compiled code gets something that computes only the entries it reads."""
    return values.table()


def _compiled_by_state(values: "NumbaType") -> Version:
    return (lambda values: values.weights[:, 0]) if _is_table(values) else lambda values: values


@compiled_as(_compiled_by_state)
def by_state(values: Values) -> Floats:
    """The same for state values."""
    return values.table()[:, 0]


def _compiled_pair(entry: "NumbaType") -> Version:
    from numba import types

    return (lambda entry: entry) if isinstance(entry, types.BaseTuple) else lambda entry: (entry, 0)


@compiled_as(_compiled_pair)
def as_pair(entry: Entry) -> tuple[int, int]:
    """(state, action) for an index into `by_action` or `by_state`."""
    return entry if isinstance(entry, tuple) else (entry, 0)


def _compiled_move(table: "NumbaType", *_: "NumbaType") -> Version:
    from numba import types

    if isinstance(table, types.Array):
        return lambda table, entry, target, size, values: _move_entry(table, entry, target, size)
    return lambda table, entry, target, size, values: table.move(as_pair(entry), target, size)


@compiled_as(_compiled_move)
def move(
    table: Floats, entry: Entry, target: float, size: float, values: Values | None
) -> tuple[float, float]:
    """Move an entry toward `target`, and return it before and after.

    A table that cannot be written to was computed by `values`, which is moved in its place.
    """
    if table.flags.writeable or values is None:
        return _move_entry(table, entry, target, size)
    return values.move(as_pair(entry), target, size)


@inline
def _move_entry(table: Floats, entry: Entry, target: float, size: float) -> tuple[float, float]:
    old = float(table[entry])
    table[entry] = new = old + size * (target - old)
    return old, new

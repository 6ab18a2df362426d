"""Lets a rule write `self.q[s, a]` and `self.adjust(self.q, ...)` whatever keeps its values."""

from collections.abc import Callable
from typing import Any

from gridworld_env.jit import inline

from ..compiling import compiled_as
from .arrays import Floats
from .values import Table, Values


def _is_table(values: Any) -> bool:
    return issubclass(values.layout.cls, Table)


def _compiled_by_action(values: Any) -> Callable[..., Any]:
    return (lambda values: values.weights) if _is_table(values) else lambda values: values


@compiled_as(_compiled_by_action)
def by_action(values: Values) -> Floats:
    """The (S, A) table. Compiled code gets something that computes only the entries it reads."""
    return values.table()


def _compiled_by_state(values: Any) -> Callable[..., Any]:
    return (lambda values: values.weights[:, 0]) if _is_table(values) else lambda values: values


@compiled_as(_compiled_by_state)
def by_state(values: Values) -> Floats:
    """The same for state values."""
    return values.table()[:, 0]


def _compiled_pair(entry: Any) -> Callable[..., Any]:
    from numba import types

    return (lambda entry: entry) if isinstance(entry, types.BaseTuple) else lambda entry: (entry, 0)


@compiled_as(_compiled_pair)
def as_pair(entry: Any) -> Any:
    """(state, action) for an index into `by_action` or `by_state`."""
    return entry if isinstance(entry, tuple) else (entry, 0)


def _compiled_move(table: Any, entry: Any, target: Any, size: Any, values: Any) -> Any:
    from numba import types

    if isinstance(table, types.Array):
        return lambda table, entry, target, size, values: _move_entry(table, entry, target, size)
    return lambda table, entry, target, size, values: table.move(as_pair(entry), target, size)


@compiled_as(_compiled_move)
def move(table: Floats, entry: Any, target: float, size: float, values: Any) -> tuple[float, float]:
    """Move an entry toward `target`, and return it before and after.

    A table that cannot be written to was computed by `values`, which is moved in its place.
    """
    if table.flags.writeable or values is None:
        return _move_entry(table, entry, target, size)
    moved: tuple[float, float] = values.move(as_pair(entry), target, size)
    return moved


@inline
def _move_entry(table: Floats, entry: Any, target: float, size: float) -> tuple[float, float]:
    old = float(table[entry])
    table[entry] = new = old + size * (target - old)
    return old, new

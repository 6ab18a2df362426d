"""Other people's tables, as arrays, dicts or files, in one form: NaN where an entry is missing."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from gridworld_env.mdp.fields import complaint

from ..planning.arrays import Floats
from ..recordings.names import Names, whole
from .table_files import loaded


def read_tables(table: Any, names: Names, width: int) -> list[Floats] | Floats:
    """One (S, width) array, or a list of them if there is a table for each episode."""
    if table is None:
        raise ValueError("the table is None; the code must return what it has learned")
    table = loaded(table, names, width)
    try:
        return _one(table, names, width)
    except ValueError as error:
        if not isinstance(table, list | tuple | np.ndarray) or not len(table):
            raise
        try:
            _one(loaded(table[0], names, width), names, width)
        except ValueError:
            raise error from None
    try:
        return [_one(loaded(one, names, width), names, width) for one in table]
    except ValueError as error:
        raise ValueError(f"give the table alone, or one for each episode: {error}") from None


def entries(
    table: Any, readers: list[Callable[[Any], int]]
) -> Iterator[tuple[tuple[int, ...], Any]]:
    """Each value with its indices, from nested dicts or lists, or from dicts with tuple keys."""
    if not readers:
        yield (), table
        return
    if not np.iterable(table) or isinstance(table, str):
        raise ValueError(f"the table holds {table!r} where a value for each action belongs")
    for key, value in table.items() if isinstance(table, Mapping) else enumerate(table):
        depth, below = len(readers), value
        while isinstance(below, Mapping | list | tuple) or np.ndim(below):
            below = next(iter(below.values() if isinstance(below, Mapping) else below), None)
            depth -= 1
        if below is None:
            continue
        parts = _parts(key, depth)
        try:
            pairs = zip(readers, parts, strict=False)
            found = [read(part) for read, part in pairs] if isinstance(table, Mapping) else [key]
        except ValueError:
            if not isinstance(value, Mapping) and not np.any(value):
                continue  # A row of zeros for an end that the world has no state for.
            raise
        for rest, number in entries(value, readers[len(parts) :]):
            yield (*found, *rest), number


def state_reader(names: Names) -> Callable[[Any], int]:
    def read(key: Any) -> int:
        if isinstance(key, str) and names.grid and (index := whole(key)) is not None:
            key = index  # Unlike a log, a table has rows for walls.
        if not isinstance(key, str) and not names.own_states:
            try:
                return int(names.observations.encode(key))
            except (ValueError, TypeError):
                pass
        return _read("state", key, names.read_state)

    return read


def action_reader(names: Names) -> Callable[[Any], int]:
    return lambda key: _read("action", key, names.read_action)


def _read(kind: str, key: Any, reader: Callable[[str], int]) -> int:
    with np.printoptions(legacy="1.25"):
        text = str(key).strip()
    try:
        return reader(text)
    except ValueError as error:
        raise ValueError(f"in the table, {complaint(kind, text, error)}") from None


def _parts(key: Any, depth: int) -> tuple[Any, ...]:
    if depth <= 1:
        return (key,)
    parts = key
    if isinstance(key, str):  # As JSON has it: "3,1", or "((1, 2), 'up')".
        inside = key[1:-1] if key[0] + key[-1] in ("()", "[]") else key
        parts = tuple(part.strip("'\" ") for part in inside.rsplit(",", depth - 1))
    if not isinstance(parts, tuple) or len(parts) != depth:
        raise ValueError(f"the table's key {key!r} must be a (state, action) pair, or hold a row")
    return parts


def _one(table: Any, names: Names, width: int) -> Floats:
    n_states = names.n_states
    if isinstance(table, Mapping):
        values = np.full((n_states, width), np.nan)
        readers = [state_reader(names), action_reader(names)][: 1 + (width > 1)]
        for index, value in entries(table, readers):
            if np.ndim(value) or isinstance(value, Mapping) or (index[-1] >= width > 1):
                raise ValueError(f"the table has too many values for {names.state(index[0])}")
            values[index] = value
        return values
    try:
        values = np.array(table, float)
    except (TypeError, ValueError):
        raise ValueError("the table must be an array of numbers, a dict, or a file") from None
    shapes = {(n_states,), names.observations.sizes, *([names.grid.shape] if names.grid else [])}
    if values.shape in {(*shape, width) for shape in shapes} | {(n_states * width,)}:
        return values.reshape(n_states, width)
    if width == 1 and values.shape in shapes:
        return values.reshape(n_states, 1)
    if values.shape == (width, n_states) and width > 1:
        return values.T.copy()
    if values.shape in ((n_states + 1, width), (n_states + 1,) * (width == 1)) and values.ndim:
        return values[:-1].reshape(n_states, width)  # The last row is for "the end".
    wanted = (
        f"({n_states}, {width}): a q for each state and action" if width > 1 else f"({n_states},)"
    )
    raise ValueError(f"the table has the shape {values.shape}, but this rule's has {wanted}")

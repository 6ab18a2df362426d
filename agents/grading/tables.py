"""Other people's tables, as arrays, dicts or files, in one form: NaN where an entry is missing."""

import csv
import json
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gridworld_env.mdp.fields import complaint, read_number

from ..planning.arrays import Floats
from ..recordings.columns import role
from ..recordings.names import Names

KEYS = ("q", "Q", "values", "V", "table")  # Under which a JSON object may hold the table.
NOT_FINITE = {"": np.nan, "nan": np.nan, "na": np.nan, "inf": np.inf, "infinity": np.inf}


def loaded(table: Any, names: Names, width: int) -> Any:
    """An array, a list or a dict, from those or from a frame or a file."""
    if isinstance(table, pd.DataFrame):
        return table.to_dict("index") if width > 1 else table.iloc[:, -1].to_dict()
    if isinstance(table, pd.Series):
        return table.to_dict()
    if not isinstance(table, str | os.PathLike):
        return table
    path = Path(table)
    try:
        if path.suffix.lower() == ".npy":
            return np.load(path, allow_pickle=False)
        text = path.read_text(encoding="utf-8-sig")
        if path.suffix.lower() != ".json" and not text.lstrip().startswith(("{", "[")):
            return _from_csv(text, names, width)
        found = json.loads(text)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; a table is CSV, JSON or .npy") from None
    except (ValueError, EOFError) as error:
        raise ValueError(f"cannot read the table {path}: {error}") from None
    keys = [key for key in KEYS if isinstance(found, dict) and key in found]
    return found[keys[0 if width > 1 else -1]] if keys else found


def read_tables(table: Any, names: Names, width: int) -> list[Floats] | Floats:
    """One (S, width) array, or a list of them if there is a table for each episode."""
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
    return [_one(loaded(one, names, width), names, width) for one in table]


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


def _from_csv(text: str, names: Names, width: int) -> Any:
    """A row for each state, perhaps labelled and under a header; or state, action, value."""
    lines = [
        line.strip(" ") for line in text.splitlines() if line.strip(" ,;\t") and line[0] != "#"
    ]
    if not lines:
        raise ValueError("it is empty")
    mark = next((mark for mark in "\t;," if mark in lines[-1]), " ")
    rows = [
        [cell.strip() for cell in row]
        for row in csv.reader(lines, delimiter=mark, skipinitialspace=True)
    ]
    while all(row and not row[-1] for row in rows):
        rows = [row[:-1] for row in rows]
    while len(rows[0]) < len(rows[-1]) - 1 or sum(map(bool, rows[0])) == 1 < len(rows[-1]) - 1:
        del rows[0]  # A title.
    counting = [str(i) for i in range(width)]
    has_header = not _is_number(rows[0][-1]) or (
        rows[0][-width:] == counting and len(rows) == names.n_states + 1
    )
    header = rows.pop(0) if has_header else []
    if not rows or len(set(map(len, rows))) > 1:
        raise ValueError("its rows must all have the same number of values")
    roles = list(map(role, header))
    if width > 1 and {"state", "action"} <= set(roles) and len(header) == 3:
        state, action = roles.index("state"), roles.index("action")
        return {(row[state], row[action]): _number(row[3 - state - action]) for row in rows}
    is_map = width == 1 and names.grid and names.grid.shape == (len(rows), len(rows[0]))
    labelled = len(rows[0]) == width + 1 and not is_map
    values = [list(map(_number, row[labelled:])) for row in rows]
    if width > 1 and len(header) >= width == len(values[0]):
        try:
            order = np.argsort(list(map(names.read_action, header[-width:])))
            values = np.array(values)[:, order].tolist()
        except ValueError:
            pass  # Such headings as q0 say nothing of the order.
    labels = [row[0] for row in rows]
    if not labelled or labels == [str(i + 1) for i in range(names.n_states)]:
        return values[0] if len(values) == 1 == width else values
    return {label: row if width > 1 else row[0] for label, row in zip(labels, values, strict=True)}


def _number(text: str) -> float:
    if (word := text.lower().lstrip("+-")) in NOT_FINITE:
        return NOT_FINITE[word] * (-1 if text.startswith("-") else 1)
    try:
        return read_number(text)
    except ValueError as error:
        raise ValueError(complaint("value", text, error)) from None


def _is_number(text: str) -> bool:
    try:
        _number(text)
    except ValueError:
        return False
    return True

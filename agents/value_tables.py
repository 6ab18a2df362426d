"""Other people's tables of q, of values or of a model, from arrays, dicts, frames and files."""

import contextlib
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridworld_env import delimited
from gridworld_env.columns import role

from .names import Names, are_indices

Floats = NDArray[np.float64]


def read_table(table: object, names: Names, width: int, missing: float = np.nan) -> Floats:
    """An (S, `width`) array: q for each action or, with a width of 1, each state's value."""
    n_states, table = names.n_states, loaded(table, names, width)
    if isinstance(table, Mapping):
        shape = (n_states, width) if width > 1 else (n_states,)
        return from_dict(table, names, shape, missing).reshape(n_states, width)
    try:
        values = np.array(table, float)
    except (TypeError, ValueError):
        raise ValueError("the table must be an array of numbers, a dict, or a file") from None
    for states in filter(
        None, [(n_states,), names.observations.sizes, names.shape, (n_states + 1,)]
    ):
        if values.shape == (*states, width) or (values.shape == states and width == 1):
            return values.reshape(-1, width)[:n_states]  # A further row is for "the end".
    if values.shape == (n_states * width,):
        return values.reshape(n_states, width)
    if values.shape == (width, n_states) and width > 1:
        return values.T.copy()
    wanted = f"({n_states}, {width}): a q for each state and action" if width > 1 else (n_states,)
    raise ValueError(f"the table has the shape {values.shape}, but should have {wanted}")


def read_tables(table: object, names: Names, width: int) -> list[Floats] | Floats:
    """`read_table`, or a list of them if there is a table for each episode."""
    if table is None:
        raise ValueError("the table is None; the code must return what it has learned")
    given, tables = loaded(table, names, width), []
    try:
        return read_table(given, names, width)
    except ValueError as error:
        fault = error
    if isinstance(given, list | tuple) or np.ndim(given):
        try:
            for one in given:
                tables.append(read_table(one, names, width))
        except ValueError as error:
            if tables:
                fault = ValueError(f"give the table alone, or one for each episode: {error}")
            raise fault from None
    if not tables:
        raise fault
    return tables


def loaded(table: Any, names: Names, width: int) -> Any:
    """A file, a frame or a tensor as an array, a list or a dict. Anything else is itself."""
    if hasattr(table, "columns"):
        if "state" in map(role, map(str, table.columns)):
            return _from_csv(table.to_csv(index=False), names, width)
        return table.to_dict("index") if width > 1 else table.iloc[:, -1].to_dict()
    if hasattr(table, "to_dict"):
        return table.to_dict()
    if not isinstance(table, str | os.PathLike):
        return table.tolist() if hasattr(table, "detach") else table
    with delimited.naming_file(table):
        if (path := Path(table)).suffix.lower() == ".npy":
            try:
                return np.load(path, allow_pickle=False)
            except EOFError as error:
                raise ValueError(error) from None
        text = without_fences(delimited.read_text(path))
        keys = ["q", "Q", "values", "V", "table"]
        found = from_json(text, keys if width > 1 else keys[::-1])
        return _from_csv(text, names, width) if found is None else found


def without_fences(text: str) -> str:
    """`text` without the lines that Markdown puts around code."""
    return re.sub("(?m)^```.*", "", text)


def from_json(text: str, keys: Sequence[str]) -> Any:
    """What JSON holds, under the first of these keys that has a table. None if it is not JSON."""
    if not text.lstrip().startswith(("{", "[")):
        return None
    found = json.loads(text)
    held = (found.get(key) for key in keys if isinstance(found, dict))
    return next((table for table in held if isinstance(table, list | dict)), found)


def from_dict(
    table: Mapping[Any, Any], names: Names, shape: tuple[int, ...], missing: float
) -> Floats:
    """An array by state, action and next state, as far as `shape` goes.

    The table may nest dicts and lists, or have tuples for keys. Code sees only observations, so
    numbers are those, unless some can only be names.
    """
    entries, values = list(_entries(table, len(shape))), np.full(shape, missing, float)
    axes = [(names.read_state, names.own_states), (names.read_action, names.own_actions)]
    readers = [
        (read, are_indices({keys[axis] for keys, _ in entries}, own))
        for axis, (read, own) in enumerate([*axes, axes[0]][: len(shape)])
    ]
    for keys, value in entries:
        index: list[int] = []
        try:
            for key, (read, observed) in zip(keys, readers, strict=True):
                index.append(read(key, observed=observed))
        except ValueError as error:
            if not index and value == 0:
                continue  # A row of zeros for an end that the world has no state for.
            raise ValueError(f"in the table, {error}") from None
        values[tuple(index)] = value
    return values


def _entries(table: Any, depth: int) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Each number with its `depth` keys."""
    if bool(depth) != _is_nested(table):
        raise ValueError(
            f"the table holds {table!r} where {'a row of values' if depth else 'one value'} belongs"
        )
    if not depth:
        yield (), table
        return
    for key, value in table.items() if isinstance(table, Mapping) else enumerate(table):
        n_parts, below = depth, value
        while _is_nested(below):
            below = next(iter(below.values() if isinstance(below, Mapping) else below), None)
            n_parts -= 1
        if below is not None:
            parts = _parts(key, n_parts)
            for rest, number in _entries(value, depth - len(parts)):
                yield (*parts, *rest), number


def _is_nested(value: object) -> bool:
    return isinstance(value, Mapping | list | tuple) or getattr(value, "ndim", 0) > 0


def _parts(key: object, count: int) -> tuple[Any, ...]:
    if count <= 1:
        return (key,)
    parts = key
    if isinstance(key, str):  # As JSON has it: "3,1", or "((1, 2), 'up')".
        inside = key[1:-1] if key[:1] + key[-1:] in ("()", "[]") else key
        parts = tuple(part.strip("'\" ") for part in inside.rsplit(",", count - 1))
    if not isinstance(parts, tuple) or len(parts) != count:
        raise ValueError(f"the table's key {key!r} must be a (state, action) pair, or hold a row")
    return parts


def _from_csv(text: str, names: Names, width: int) -> Any:
    """A row for each state, perhaps labelled and under a header; or state, action, value."""
    table = delimited.Table(text)
    if not (rows := table.rows):
        raise ValueError("the table is empty")
    while all(not row[-1] for row in rows):  # Each line ends with a delimiter.
        for row in rows:
            row.pop()
    first, header = rows[0], []
    numbers = first if first[0] else first[1:]
    is_counted = numbers == list(map(str, range(len(numbers))))  # As pandas heads an array.
    is_headed = role(first[0]) == "state" or not any(map(delimited.is_value, first))
    if is_headed or (is_counted and (not first[0] or len(rows) == names.n_states + 1)):
        header, _ = rows.pop(0), table.lines.pop(0)
    if not rows:
        raise ValueError("the table has a header and no rows")
    for row, line in zip(rows, table.lines, strict=True):
        if len(row) != len(rows[0]) or len(row) < len(header):
            raise ValueError(f"line {line}: every row must have the same number of values")
    header = [""] * (len(rows[0]) - len(header)) + header  # R gives the labels no heading.
    is_map = width == 1 and names.shape == (len(rows), len(header))
    labels, columns = _columns(header, names, width, is_map)
    values = list(zip(*(table.read(i, _read_value, "value") for i in columns), strict=True))
    keys = [tuple(row[i] for i in labels) for row in rows]
    if not labels or keys == [(str(i + 1),) for i in range(names.n_states)]:  # R counts from 1.
        return values[0] if len(values) == 1 == width else values
    if len(columns) != (1 if len(labels) > 1 else width):
        raise ValueError(f"each state has {len(columns)} values, and should have {width}")
    if len(set(keys)) < len(keys):
        twice = next(key for key in keys if keys.count(key) > 1)
        raise ValueError(f"there are several rows for {', '.join(twice)}")
    return {
        key if len(key) > 1 else key[0]: row if len(row) > 1 else row[0]
        for key, row in zip(keys, values, strict=True)
    }


def _columns(
    header: list[str], names: Names, width: int, is_map: bool
) -> tuple[list[int], list[int]]:
    """Where the labels and the values are. Such headings as q0 say nothing of the order."""
    roles, actions = list(map(role, header)), {}
    for place, heading in enumerate(header * (width > 1)):
        with contextlib.suppress(ValueError):
            actions[names.read_action(heading)] = place
    if len(actions) == width:  # These come first, since U, S and R also stand for columns.
        others = [place for place in range(len(header)) if place not in actions.values()]
        labels = [place for place in others if roles[place] == "state"] or [0] * (0 in others)
        return labels[:1], [actions[action] for action in range(width)]
    if 2 * len(actions) > width:
        lacking = min(set(range(width)) - set(actions))
        raise ValueError(f"no column is named for the action {names.actions[lacking]}")
    labels = [roles.index(name) for name in ("state", "action")[:width] if name in roles]
    if len(labels) < min(width, 2):
        labels = labels if "state" in roles else [0] * (len(header) == width + 1 and not is_map)
    others = [place for place in range(len(header)) if place not in labels]
    named = [place for place in others if roles[place] == "value" or header[place].lower() == "u"]
    return labels, named if len(named) == 1 and len(labels) == min(width, 2) else others


def _read_value(text: str, what: str) -> float:
    if text.lower().lstrip("+-") in ("", "nan", "na") and text not in ("+", "-"):
        return np.nan
    return float(text) if delimited.INFINITE.fullmatch(text) else delimited.read_number(text, what)

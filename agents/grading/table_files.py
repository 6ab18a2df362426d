"""A table of values from a file or a frame, as an array, a list or a dict."""

import contextlib
import csv
import json
import os
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gridworld_env.mdp import formats
from gridworld_env.mdp.fields import complaint, read_number

from ..recordings.columns import role
from ..recordings.names import Names

KEYS = ("q", "Q", "values", "V", "table")  # Under which a JSON object may hold the table.
NOT_FINITE = {"": np.nan, "nan": np.nan, "na": np.nan, "inf": np.inf, "infinity": np.inf}
FENCE = re.compile(r"^```.*", re.MULTILINE)
VALUE_HEADING = re.compile(r"([quv]([\W_]*values?|\(.*\))?|values?)", re.IGNORECASE)


def loaded(table: Any, names: Names, width: int) -> Any:
    """`table` itself, unless it is a frame or a file."""
    if isinstance(table, pd.DataFrame):
        if "state" in map(role, table.columns):
            return _from_csv(table.to_csv(index=False), names, width)
        return table.to_dict("index") if width > 1 else table.iloc[:, -1].to_dict()
    if isinstance(table, pd.Series):
        return table.to_dict()
    if not isinstance(table, str | os.PathLike):
        return table
    path = Path(table)
    try:
        if path.suffix.lower() == ".npy":
            return np.load(path, allow_pickle=False)
        text = FENCE.sub("", formats.read_text(path))
        if path.suffix.lower() != ".json" and not text.lstrip().startswith(("{", "[")):
            return _from_csv(text, names, width)
        found = json.loads(text)
    except (ValueError, EOFError) as error:
        raise ValueError(f"cannot read the table {path}: {error}") from None
    keys = [key for key in KEYS if isinstance(found, dict) and key in found]
    return found[keys[0 if width > 1 else -1]] if keys else found


def _from_csv(text: str, names: Names, width: int) -> Any:
    """A row for each state, perhaps labelled and under a header; or state, action, value."""
    rows = _rows(text)
    is_counted = rows[0][-width:] == [str(i) for i in range(width)]  # As pandas heads an array.
    has_header = not any(map(_is_number, filter(None, rows[0])))
    is_corner = not rows[0][0] or role(rows[0][0]) == "state"
    has_header |= is_counted and (is_corner or len(rows) == names.n_states + 1)
    header = rows.pop(0) if has_header else []
    if not rows:
        raise ValueError("it has a header and no rows")
    if len(set(map(len, rows))) > 1:
        raise ValueError("its rows must all have the same number of values")
    header = [""] * (len(rows[0]) - len(header)) + header  # R gives the labels no heading.
    labels, columns = _columns(header, names, width)
    if columns is None:
        is_map = width == 1 and names.grid and names.grid.shape == (len(rows), len(header))
        labels = [0] * (len(header) == width + 1 and not is_map)
        columns = list(range(len(labels), len(header)))
    values = [[_number(row[i]) for i in columns] for row in rows]
    keys = [tuple(row[i] for i in labels) for row in rows]
    if not labels or keys == [(str(i + 1),) for i in range(names.n_states)]:
        return values[0] if len(values) == 1 == width else values
    if len(set(keys)) < len(keys):
        twice = next(key for key in keys if keys.count(key) > 1)
        raise ValueError(f"it has several rows for {', '.join(twice)}")
    return {
        key if len(key) > 1 else key[0]: row if len(row) > 1 else row[0]
        for key, row in zip(keys, values, strict=True)
    }


def _rows(text: str) -> list[list[str]]:
    """The cells, without notes, titles, and empty rows or last columns."""
    lines = formats.quoted(text).splitlines()
    lines = [line.strip(" ") for line in lines if line.strip(" ,;\t") and line[0] != "#"]
    if not lines:
        raise ValueError("it is empty")
    unquoted = re.sub(r'"[^"]*"', "", lines[-1])
    mark = next((mark for mark in "\t;," if mark in unquoted), " ")
    reader = csv.reader(lines, delimiter=mark, skipinitialspace=True)
    rows = [[cell.strip() for cell in row] for row in reader]
    while all(row and not row[-1] for row in rows):
        rows = [row[:-1] for row in rows]
    while len(rows[0]) < len(rows[-1]) - 1 or sum(map(bool, rows[0])) == 1 < len(rows[-1]) - 1:
        del rows[0]
    return rows


def _columns(header: list[str], names: Names, width: int) -> tuple[list[int], list[int] | None]:
    """Where the labels and the values are, as far as the headings say."""
    roles, actions = list(map(role, header)), {}
    labels = [roles.index(name) for name in ("state", "action")[:width] if name in roles]
    others = [i for i in range(len(header)) if i not in labels]
    if len(labels) == min(width, 2):
        named = [i for i in others if VALUE_HEADING.fullmatch(header[i])] or others
        return labels, named if len(named) == 1 else None
    for i in others:
        with contextlib.suppress(ValueError):
            actions[names.read_action(header[i])] = i
    if width == 1 or len(actions) < width:
        return labels, None  # Such headings as q0 say nothing of the order.
    return labels or [0] * (0 not in actions.values()), [actions[a] for a in range(width)]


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

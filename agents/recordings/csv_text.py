"""The text of a CSV log: where its header is, and its rows a block at a time."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TextIO

import numpy as np
import pandas as pd

from .columns import NUMERIC, positions, role

MOST_TITLE_LINES = 20
BLOCK = 4_000_000  # Characters.
# Before 3.1, pandas reads the last digit of a number exactly only if asked to.
IS_EXACT = np.lib.NumpyVersion(pd.__version__) >= "3.1.0"
EXACT: dict[str, Any] = {} if IS_EXACT else {"float_precision": "round_trip"}
DELIMITERS = ",;\t| "
UNQUOTED_CELL = re.compile(r"\(\s*-?\d+\s*(?:,\s*-?\w+\s*)+\)(?= *(?:,|$))", re.MULTILINE)


class Header(NamedTuple):
    lines_above: int
    delimiter: str


def find_header(lines: list[str]) -> Header | None:
    """Where the names of a log's columns stand, below any title. None if there are none."""
    known = {
        Header(above, delimiter): len(set(map(role, line.split(delimiter))) - {None})
        for (above, line), delimiter in itertools.product(enumerate(lines), DELIMITERS)
        if not re.search(r"\(\s*\d|^\s*#.* \S+ ", line)  # Episodes and notes hold such words too.
    }
    best = max(known, key=known.__getitem__, default=None)
    return best if best and known[best] > 1 else None


def are_rows(lines: list[str]) -> bool:
    """Whether these lines seem to be a table's, and not episodes."""
    rows = [UNQUOTED_CELL.sub("", line.strip()) for line in lines if line.strip()][-5:]
    if any(re.search(r'\)(?!")', row) for row in rows):
        return False
    widths = [{len(row) for row in csv.reader(rows, delimiter=mark)} for mark in DELIMITERS]
    return any(len(width) == 1 and min(width) >= 4 for width in widths)


def read_blocks(
    lines: list[str], rest: TextIO, header: Header, origin: str
) -> Iterator[pd.DataFrame]:
    """The columns that a log uses, under our names for them. The index is each row's line."""
    above, delimiter = header
    headings = next(csv.reader([lines[above]], delimiter=delimiter, skipinitialspace=True))
    wanted = positions(headings, origin)
    kinds = {i: "category" for name, i in wanted.items() if name not in NUMERIC}
    # A first row of the header's width makes pandas refuse any longer one.
    ruler = delimiter.join("0" * len(headings)) + "\n"
    text, line = "".join(lines[above + 1 :]), above + 2
    while text := text + rest.read(BLOCK) + rest.readline():
        if text.count('"') % 2:  # A quoted value goes on in the next line.
            text += "".join(_through_a_quote(rest))
        if delimiter == "," and "(" in text:
            text = UNQUOTED_CELL.sub(r'"\g<0>"', text)
        try:
            table = pd.read_csv(
                io.BytesIO((ruler + text).encode()),
                sep=delimiter,
                header=None,
                dtype=kinds,
                na_filter=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=False,
                **EXACT,
            ).iloc[1:]
        except pd.errors.ParserError as error:
            raise ValueError(f"{origin}: {_complaint(error, line)}") from None
        n_lines = text.count("\n") + (not text.endswith("\n"))
        starts = np.arange(n_lines) if len(table) == n_lines else _first_lines(text, delimiter)
        table.index = pd.Index(line + starts[: len(table)])
        yield pd.DataFrame({name: table[i] for name, i in wanted.items()}, copy=False)
        text, line = "", line + n_lines


def _through_a_quote(file: TextIO) -> Iterator[str]:
    for line in file:
        yield line
        if line.count('"') % 2:
            return


def _first_lines(text: str, delimiter: str) -> np.ndarray:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return np.array([0, *(reader.line_num for _ in reader)])


def _complaint(error: Exception, first_line: int) -> str:
    problem = str(error).rpartition("error: ")[2].strip()
    problem = re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) + first_line - 2), problem)
    return f"{problem}. Put quotes around values with commas"

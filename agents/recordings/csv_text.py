"""The text of a CSV log: where its header is, and its rows a block at a time."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any, TextIO

import numpy as np
import pandas as pd

from gridworld_env.mdp import formats

from .columns import NUMERIC, positions

BLOCK = 4_000_000  # Characters.
# Before 3.1, pandas reads the last digit of a number exactly only if asked to.
IS_EXACT = np.lib.NumpyVersion(pd.__version__) >= "3.1.0"
EXACT: dict[str, Any] = {} if IS_EXACT else {"float_precision": "round_trip"}
DELIMITERS = ",;\t| "
NOTE_OR_EPISODE = re.compile(r"\(\s*\d|^\s*#.* \S+ ")  # These may hold a header's words too.


def find_header(lines: list[str]) -> formats.Header | None:
    """Where the names of a log's columns stand, below any title. None if there are none."""
    return formats.find_header("".join("\n" if NOTE_OR_EPISODE.search(x) else x for x in lines))


def are_rows(lines: list[str]) -> bool:
    """Whether these lines seem to be a table's, and not episodes."""
    rows = [line.strip() for line in lines if line.strip()][-5:]
    if any(row.count("(") not in (0, 2) or re.search(r'\)(?!"?([,;\t|]|$))', row) for row in rows):
        return False
    tables = (csv.reader(map(formats.quoted, rows), delimiter=mark) for mark in DELIMITERS)
    widths = (set(map(len, table)) for table in tables)
    return any(len(width) == 1 and min(width) >= 4 for width in widths)


def read_blocks(
    lines: list[str], rest: TextIO, header: formats.Header, origin: str
) -> Iterator[pd.DataFrame]:
    """The columns that a log uses, under our names for them. The index is each row's line."""
    above, delimiter, headings = header
    wanted = positions(headings, origin)
    kinds = {i: "category" for name, i in wanted.items() if name not in NUMERIC}
    # A first row of the header's width makes pandas refuse any longer one.
    ruler = delimiter.join("0" * len(headings)) + "\n"
    text, line = "".join(lines[above + 1 :]), above + 2
    while text := text + rest.read(BLOCK) + rest.readline():
        if text.count('"') % 2:  # A quoted value goes on in the next line.
            text += "".join(_through_a_quote(rest))
        text = formats.quoted(text)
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

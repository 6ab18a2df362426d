"""Tables of text, as people type them and spreadsheets save them.

Every line is a row, is plainly a title or a remark, or is named in an error.
"""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeVar

from .columns import role

Value = TypeVar("Value")

MOST_TITLE_LINES = 20
DASHES = str.maketrans(dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}\N{HYPHEN}", "-"))
NUMBER = re.compile(r"[+-]?(\d+([.,]\d+)?|\.\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
INFINITE = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)
MISSING = re.compile(r"<?NA>?|(?i:nan|#?n/a)|#[A-Z/0]+[!?]")  # From R, pandas and spreadsheets.
# Marks between thousands are beyond doubt when they are followed by another kind of mark.
GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}(?P<mark>[,.' ])\d{3}(?:(?P=mark)\d{3})*(?!(?P=mark))[.,]\d+"
)
FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False),
}
UNQUOTED_TUPLE = re.compile(r'"(?:[^"]|"")*"|(\w*\([^()"\n]*,[^()"\n]*\))')
SEPARATES = {
    ";": ";",
    "\t": r"^(?!.*,\t).*\t",
    # A comma between digits may be a decimal one: it separates only if no space does.
    ",": r"(?<!\d),|,(?!\d)|[.,]\d+,|^\s*[^\s,]*,\S*\s*$",
    "|": r"\|",
}


class Header(NamedTuple):
    line: int  # From 1.
    delimiter: str
    headings: list[str]


class Table:
    """The `rows` of a table, as lists of cells, and the `lines` on which they begin.

    Args:
        text: a file's text or, for a long file, the part that begins at `first_line`.
        header: from `find_header`. Without one, any headings are the first of the rows.
    """

    def __init__(self, text: str, header: Header | None = None, first_line: int = 1) -> None:
        self.header = header or _unnamed_columns(text)
        self.rows: list[list[str]] = []
        self.lines: list[int] = []
        above = max(self.header.line - first_line + 1, 0)
        body = io.StringIO(quoted((text + "\n").split("\n", above)[-1]))
        reader = csv.reader(body, delimiter=self.header.delimiter, skipinitialspace=True)
        line = start = first_line + above
        try:
            for row in reader:
                if self._is_row(cells := list(map(str.strip, row))):
                    self.rows.append(cells)
                    self.lines.append(line)
                line = start + reader.line_num
        except (csv.Error, ValueError) as error:
            raise ValueError(f"line {line}: {error}") from None

    def column(self, place: int) -> list[str]:
        """The cells of a column. A row that ends before it has an empty one."""
        return [row[place] if place < len(row) else "" for row in self.rows]

    def read(self, place: int, reader: Callable[[str, str], Value], what: str) -> list[Value]:
        """`reader(cell, what)` for each cell of a column. Each distinct text is read once."""
        texts, values = self.column(place), {}
        for text in dict.fromkeys(texts):
            try:
                values[text] = reader(text, what)
            except ValueError as error:
                raise ValueError(f"line {self.lines[texts.index(text)]}: {error}") from None
        return list(map(values.__getitem__, texts))

    def _is_row(self, cells: list[str]) -> bool:
        is_named, delimiter, headings = self.header
        width, joined = len(headings), "".join(cells)
        if not joined.strip(" -:") or joined.startswith("```"):  # Empty, ruled, or a fence.
            return False
        if joined.startswith("#") and not (is_named and _is_full(cells, width)):
            return False
        if "\n" in joined and any(_hides_a_row(x, width) for x in joined.split("\n")[1:]):
            raise ValueError("a quote is not closed, and takes in the rows below")
        if joined in cells and not is_value(joined) and re.search(r"[^\W\d]", joined):
            if _hides_a_row(joined, width):
                raise ValueError(
                    f"this line is one value, where others have {width} with {delimiter!r} "
                    "between; write it as they are, or begin it with # if it is a remark"
                )
            return not is_named and role(joined) is not None  # The heading of the only column.
        if is_named and any(cells[width:]):
            raise ValueError(
                f"there are {len(cells)} values for {width} columns; put quotes around those "
                f"that hold {delimiter!r}"
            )
        # Joining two files repeats the header, perhaps with a byte-order mark.
        return not is_named or joined.lstrip("\ufeff").lower() != "".join(headings).lower()


def names_steps(headings: list[str]) -> bool:
    """Whether these head a log or a list of transitions."""
    known = list(filter(role, headings))
    return len(known) > 2 and max(map(len, known)) > 1  # A map's row may be S, A and R.


def find_header(text: str, fits: Callable[[list[str]], bool] = names_steps) -> Header | None:
    """The line below any title that names the most columns, of those whose headings `fit`."""
    lines = text.split("\n", MOST_TITLE_LINES)[:MOST_TITLE_LINES]
    lines = [quoted(line[: csv.field_size_limit() // 2]) for line in lines]
    best, most = None, 0
    for number, line in enumerate(lines, 1):
        cells = split(line, delimiter := delimiter_of([line]))
        known = len(list(filter(role, cells)))
        is_prose = delimiter == " " and known < len(cells) - 2
        if known > most and fits(cells) and not is_prose:
            best, most = Header(number, delimiter, cells), known
    if best:
        for number, line in enumerate(lines[: best.line - 1], 1):
            if not line.startswith("#") and _is_full(split(line, best[1]), len(best.headings)):
                raise ValueError(
                    f"line {number} is like a row, but is above the header; move it below, or "
                    "begin it with # if it is a title"
                )
    return best


def delimiter_of(lines: Sequence[str]) -> str:
    """What most of these lines have between cells, so that an odd one out is the one reported."""
    lines = [re.sub(r'"[^"]*"', "", line) for line in lines]
    for mark, pattern in SEPARATES.items():
        is_padding = not any(mark in line.strip() for line in lines)
        if not is_padding and 2 * sum(bool(re.search(pattern, x)) for x in lines) >= len(lines):
            return mark
    return " "


def split(line: str, delimiter: str) -> list[str]:
    """The cells of one line."""
    try:
        cells = next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # No value is that long, so its reader will refuse it.
        return [line]
    return list(map(str.strip, cells))


def quoted(text: str) -> str:
    """`text` with the quotes that people leave off a cell (1, 2) or a heading P(s, a)."""
    if "(" not in text:
        return text
    return UNQUOTED_TUPLE.sub(lambda match: f'"{match[0]}"' if match[1] else match[0], text)


def _unnamed_columns(text: str) -> Header:
    lines = [quoted(line) for line in text.split("\n") if re.match(r"[^#`]*\d", line)] or [""]
    delimiter = delimiter_of(lines)
    return Header(0, delimiter, [""] * len(split(lines[-1], delimiter)))


def _is_full(cells: list[str], width: int) -> bool:
    filled = list(filter(None, cells))
    return max(width - 1, 2) <= len(filled) <= width and any(map(is_value, filled))


def _hides_a_row(cell: str, width: int) -> bool:
    """Whether `cell` is a whole row that was quoted, or written with another delimiter."""
    delimiter = delimiter_of([cell := quoted(cell)])
    cells = split(cell, delimiter)
    is_prose = cell.startswith("#") or (delimiter == " " and len(cells) != width)
    return _is_full(cells, width) and not is_prose


def read_text(path: Path) -> str:
    """The text of a UTF-8 file."""
    return path.read_text(encoding="utf-8-sig")


@contextmanager
def naming_file(origin: str | PathLike[str]) -> Iterator[None]:
    """Begins the message of any fault found in this block with where the text came from."""
    try:
        yield
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"{origin}: line {line} is not UTF-8 text; save the file as UTF-8 (in a spreadsheet, "
            "CSV UTF-8)"
        ) from None
    except ValueError as error:
        kind = LogFileError if isinstance(error, LogFileError) else ValueError
        raise kind(f"{origin}: {error}") from None


class LogFileError(ValueError):
    """The file holds steps that were taken, where the rules of a problem belong."""


def is_value(text: str) -> bool:
    """Whether `text` is a number, or stands for one that is infinite or missing."""
    return any(kind.fullmatch(text.translate(DASHES)) for kind in (NUMBER, INFINITE, MISSING))


def may_be_thousands(text: str, delimiter: str = ",") -> bool:
    """Whether `text` is like 1,000. Where cells are parted by semicolons, 1.000 is too."""
    mark = "[.,]" if delimiter == ";" else ","
    return bool(re.fullmatch(rf"\D?[1-9]\d{{0,2}}{mark}\d{{3}}", text))


def read_number(text: str, what: str, delimiter: str = ",") -> float:
    """A finite number, with a decimal point or a decimal comma. `what` names it in a message."""
    plain = unicodedata.normalize("NFKC", text).translate(DASHES)
    if grouped := GROUPED.fullmatch(plain):
        plain = plain.replace(grouped["mark"], "")
    if not grouped and may_be_thousands(plain, delimiter):
        raise invalid(what, text, "may be thousands or a decimal; drop the mark, or add a 0")
    if NUMBER.fullmatch(plain) and math.isfinite(number := float(plain.replace(",", "."))):
        return number
    raise invalid(what, text, "must be a finite number, such as -0.04")


def read_flag(text: str, what: str) -> bool:
    """True or false."""
    if text.lower() not in FLAGS:
        raise invalid(what, text, "must be true or false, or 1 or 0")
    return FLAGS[text.lower()]


def refuse_unknown_flags(heading: str, texts: Collection[str]) -> None:
    """With no column for the end of an episode, any other of trues and falses may be meant."""
    values = set(map(str.lower, texts))
    if values <= {*FLAGS, ""} and (len(values) > 1 or values == {"true"}):
        raise ValueError(
            f"the column {heading!r} is true or false; name it terminated if it says that the "
            "episode ends, and otherwise remove it"
        )


def invalid(what: str, value: object, problem: str) -> ValueError:
    """The error for a value that cannot be read. `problem` ends the sentence."""
    text = str(value)
    shown = repr(text if len(text) <= 30 else text[:30] + "...")
    return ValueError(
        f"the {what} {shown} {problem}" if text else f"the {what} is missing; it {problem}"
    )

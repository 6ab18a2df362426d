"""Headings, paragraphs and tables, written as Markdown or LaTeX. No text is ever read as markup."""

import math
import re
import string
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

LINE = 96  # About the characters that fit across a LaTeX page.
PAGE = 36  # The lines of a table that is kept on one page.
PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2.2cm]{geometry}
\usepackage{array,longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\renewcommand{\arraystretch}{1.15}
\setcounter{LTchunksize}{1000} % So that columns line up on the first run.
\begin{document}"""
GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi".split()  # noqa: SIM905
SPELLINGS = (
    {sign: "\\" + sign for sign in "#%&_{}"}
    | {sign: "{" + sign + "}" for sign in "[]*-'"}  # These would join what is before them.
    | {sign: rf"\texttt{{\char{ord(sign)}}}" for sign in '$^~\\"`'}
    | {sign: f"${sign}$" for sign in "<>|"}
    | {chr(ord("α") + n): f"$\\{name}$" for n, name in enumerate(GREEK)}
    | {"π": r"$\pi$", "−": "$-$", "×": r"$\times$"}
    | {"←": r"$\leftarrow$", "→": r"$\rightarrow$", "↑": r"$\uparrow$", "↓": r"$\downarrow$"}
    | {"ß": r"\ss{}", "æ": r"\ae{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}"}
)
ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True),
)


class Heading(NamedTuple):
    """Level 1 is the title, and in LaTeX level 2 begins a page."""

    text: str
    level: int = 2


class Table(NamedTuple):
    """`sides` has l, c or r for each column. A `ruled` one has a box round every cell."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    sides: str
    ruled: bool = False


Block = Heading | Table | str


def markdown(blocks: Sequence[Block]) -> str:
    def written(block: Block) -> str:
        if isinstance(block, Table):
            return _markdown_table(block)
        if isinstance(block, Heading):
            return f"{'#' * block.level} {_as_markdown(block.text)}"
        return _as_markdown(block)

    return "\n\n".join(map(written, blocks)) + "\n"


def latex(blocks: Sequence[Block]) -> str:
    """A whole document, in ASCII, that needs only LaTeX's standard packages."""

    def written(block: Block) -> str:
        if isinstance(block, Table):
            return _latex_table(block)
        if isinstance(block, Heading):
            command = ("section", "newpage\\section", "subsection")[block.level - 1]
            return f"\\{command}*{{{_as_latex(block.text)}}}"
        return _as_latex(block)

    return "\n\n".join([PREAMBLE, *map(written, blocks), r"\end{document}"]) + "\n"


def _one_line(text: str) -> str:
    return "".join(sign if sign.isprintable() else " " for sign in text)


def _as_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$@]|:(?=\S)|(?<=www)\.", r"\\\g<0>", _one_line(text))


def _markdown_table(table: Table) -> str:
    """Padded, so that it can also be read as it is."""
    rows = [list(map(_as_markdown, row)) for row in (table.headings, *table.rows)]
    sizes = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    pads = [{"l": str.ljust, "c": str.center, "r": str.rjust}[side] for side in table.sides]
    lines = [[pads[n](cell, sizes[n]) for n, cell in enumerate(row)] for row in rows]
    rules = [
        (":" if side == "c" else "-") + "-" * (size - 2) + ("-" if side == "l" else ":")
        for side, size in zip(table.sides, sizes, strict=True)
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in (lines[0], rules, *lines[1:]))


def _as_latex(text: str) -> str:
    def spelt(sign: str) -> str:
        if sign in SPELLINGS or sign.isascii():
            return SPELLINGS.get(sign, sign)
        parts = unicodedata.normalize("NFD", sign)
        if parts[0] in string.ascii_letters and parts[1:] in ACCENTS:
            return f"\\{ACCENTS[parts[1:]]}{{{parts[0]}}}"
        return f"{{[}}U+{ord(sign):04X}{{]}}"  # The standard fonts lack it.

    return "".join(map(spelt, unicodedata.normalize("NFC", _one_line(text))))


def _latex_table(table: Table) -> str:
    """Its widest columns wrap if they must, and only a long one goes on over pages."""
    rows = [table.headings, *table.rows]
    sizes = [max(map(len, column)) for column in zip(*rows, strict=True)]
    room = LINE - 2 * len(sizes)
    widest = next((n for n in range(room, 1, -1) if sum(min(n, s) for s in sizes) <= room), 1)
    columns = [
        rf">{{\raggedright\arraybackslash}}p{{{widest / LINE:.2f}\linewidth}}"
        if size > widest
        else side
        for side, size in zip(table.sides, sizes, strict=True)
    ]
    heading, *lines = (" & ".join(map(_as_latex, row)) for row in rows)
    if table.ruled:
        cell = r">{\centering\arraybackslash\rule[-3ex]{0pt}{7ex}}p{3.2em}|"
        columns, rule = ["r|", cell * (len(sizes) - 1)], rf"\\ \cline{{2-{len(sizes)}}}"
        heading = " & ".join(rf"\multicolumn{{1}}{{c}}{{{_as_latex(x)}}}" for x in table.headings)
        body = [f"{line} {rule}" for line in (heading, *lines)]
    else:
        body = [rf"{heading} \\ \hline", *(rf"{line} \\" for line in lines)]
    inside = "\n".join([f"{{{''.join(columns)}}}", *body, ""])
    if len(rows) * math.ceil(max(sizes) / widest) > PAGE:
        return rf"\begin{{longtable}}{inside}\end{{longtable}}"
    return rf"\begin{{center}}\begin{{tabular}}{inside}\end{{tabular}}\end{{center}}"

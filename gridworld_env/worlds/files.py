"""World files: a TOML file holds `map` and any settings, and any other is a bare map."""

import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from ..maps.reading import MAX_CELLS
from ..mdp.formats import HEADER, lists_transitions, read_text

MAX_BYTES = 16 * MAX_CELLS


class WorldFile(NamedTuple):
    map: str
    settings: dict[str, Any]
    lines_before_map: int = 0


def read_world_file(path: Path) -> WorldFile:
    """The parts of a world file, not yet validated."""
    if lists_transitions(path):
        raise ValueError("this is a list of transitions, not a map; MDP.from_file reads it")
    if (size := path.stat().st_size) > MAX_BYTES:
        raise ValueError(
            f"the file has {size:,} bytes; the limit is {MAX_CELLS:,} cells in {MAX_BYTES:,} bytes"
        )
    text = read_text(path)
    # Notepad may add .txt to the name.
    if path.suffix.lower() != ".toml" and not re.search(r"""^\s*map\s*=\s*["']""", text, re.M):
        return WorldFile(text, {})

    try:
        settings = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"not valid TOML: {error}") from None
    drawn = settings.pop("map", None)
    if not isinstance(drawn, str):
        raise ValueError('a TOML world needs its rows in map = """...""", above any [legend]')
    return WorldFile(drawn, settings, text.count("\n", 0, max(text.find(drawn), 0)))


def header_advice(path: Path, text: str) -> str:
    """What to add to a map's fault if the file may be a table that lacks its header."""
    cells = re.split(r"[,;\t]", text.strip().partition("\n")[0])
    if path.suffix.lower() == ".toml" or not 4 <= len(cells) <= 8 or {".", "#"} & set(cells):
        return ""
    return f". If this is a list of transitions or a log, it lacks a header, such as {HEADER}"

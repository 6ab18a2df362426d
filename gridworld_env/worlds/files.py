"""World files: a TOML file holds `map` and any settings, and any other is a bare map."""

import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from .maps import MAX_CELLS

MAX_BYTES = 16 * MAX_CELLS


class WorldFile(NamedTuple):
    map: str
    settings: dict[str, Any]
    lines_before_map: int = 0


def read_world_file(path: Path) -> WorldFile:
    """The parts of a world file, not yet validated."""
    if (size := path.stat().st_size) > MAX_BYTES:
        raise ValueError(
            f"the file has {size:,} bytes; the limit is {MAX_CELLS:,} cells in {MAX_BYTES:,} bytes"
        )
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"line {line} is not UTF-8 text; save the file as UTF-8 (in a spreadsheet, CSV UTF-8)"
        ) from None
    if path.suffix.lower() != ".toml":
        return WorldFile(text, {})

    try:
        settings = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"not valid TOML: {error}") from None
    drawn = settings.pop("map", None)
    if not isinstance(drawn, str):
        raise ValueError('a TOML world needs its rows in map = """...""", above any [legend]')
    return WorldFile(drawn, settings, text.count("\n", 0, max(text.find(drawn), 0)))

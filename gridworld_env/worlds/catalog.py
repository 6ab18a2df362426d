"""The built-in worlds. Each is an ordinary world file, whose first line describes it."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from ..specs import built_in_id
from .world import World

WorldSource = World | str | PathLike[str]

NAMES = (
    "4x3",
    "jumps",
    "corners",
    "random-walk",
    "windy",
    "cliff",
    "dyna-maze",
    "four-rooms",
    "bridge",
    "two-exits",
)


class BuiltIn(NamedTuple):
    name: str
    env_id: str
    description: str
    path: Path


def _built_in(name: str) -> BuiltIn:
    path = Path(__file__).with_name(f"{name}.toml")
    heading = path.read_text(encoding="utf-8").partition("\n")[0]
    return BuiltIn(name, built_in_id(name), heading.removeprefix("# "), path)


BUILT_INS = {name: _built_in(name) for name in NAMES}


def load_world(source: WorldSource | Mapping[str, Any], **settings: Any) -> World:
    """The world that a built-in name, a path or a `World` gives, with `settings` applied."""
    if isinstance(source, World):
        return source.replace(**settings)
    if isinstance(source, Mapping) and "map" in source:  # From an EnvSpec's JSON.
        saved = dict(source)
        return World.from_text(saved.pop("map"), **saved).replace(**settings)
    if not isinstance(source, str | PathLike):
        raise TypeError(f"world must be a World, a path or a built-in name, not {source!r}")
    if isinstance(source, str) and source in BUILT_INS:
        return World.from_file(BUILT_INS[source].path, **settings)
    if "\n" in str(source):
        raise ValueError("world is a map's text, not a name or a path; pass World.from_text(text)")
    if not Path(source).exists():
        raise FileNotFoundError(
            f"there is no file {str(source)!r}, and the built-in worlds are {', '.join(NAMES)}"
        )
    return World.from_file(source, **settings)

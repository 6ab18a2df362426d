"""A gridworld: a map and the settings that say how it behaves."""

from collections.abc import Iterable
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from ..delimited import naming_file
from ..maps.reading import MapError, header_advice, read_world_file
from ..maps.settings import Settings
from ..maps.terrain import Terrain
from ..mdp.process import MDP
from .dynamics import build_mdp


class World(Terrain):
    """A map with its settings, and the MDP that they give. See `from_text` and `from_file`."""

    @classmethod
    def from_text(cls, text: str | Iterable[Any], **settings: Any) -> "World":
        """Read a map, or a list of its rows. The keywords are the fields of `Settings`."""
        return cls(text, Settings().updated(settings))

    @classmethod
    def from_file(cls, path: str | PathLike[str], **settings: Any) -> "World":
        """Read a `.toml` world or a bare map. Keywords override the file's settings."""
        with naming_file(path):
            file = read_world_file(Path(path))
            try:
                saved = Settings().updated(file.settings)
            except TypeError as error:
                raise ValueError(error) from None
        in_force = saved.updated(settings)
        with naming_file(path):
            try:
                return cls(file.map, in_force)
            except MapError as error:
                problem = error.problem + header_advice(Path(path), file.map)
                raise MapError(error.line + file.lines_before_map, error.column, problem) from None

    def replace(self, **settings: Any) -> "World":
        """The same map with some settings changed."""
        return World(self.map, self.settings.updated(settings)) if settings else self

    def to_toml(self) -> str:
        """The text of a `.toml` file that reads back as an equal world."""
        import tomli_w

        return tomli_w.dumps({"map": self.map, **self.settings.as_dict()}, multiline_strings=True)

    @cached_property
    def mdp(self) -> MDP:
        """The dynamics, built on first use."""
        return build_mdp(self)

    def __repr__(self) -> str:
        return f"<World {self.width}x{self.height}: {self.settings}>"

    def _repr_png_(self) -> bytes:
        from ..render.renderer import Renderer

        return Renderer(self).png()

    def __reduce__(self) -> tuple[type["World"], tuple[str, Settings]]:
        # The text is far smaller than the table that it gives.
        return World, (self.map, self.settings)

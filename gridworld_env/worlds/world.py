"""A gridworld: a map and the settings that say how it behaves."""

import dataclasses
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import checks
from ..mdp.names import Cell, Cells
from ..mdp.process import MDP
from ..readonly import ReadOnly, freeze
from .dynamics import build_mdp
from .files import read_world_file
from .legend import Kind
from .maps import Grid, MapError, read_map
from .settings import ACTION_SETS, Move, Settings

Mask = NDArray[np.bool_]


class World(ReadOnly):
    """A map with its settings. Make one with `from_text` or `from_file`.

    People name a cell (x, y), from 1, from the bottom left. A state is the cell's row-major index
    from the top left, and the arrays here have shape (height, width), so they look like the map.

    Attributes:
        map: the text that the world was read from.
        floor: the cells to act in: all but walls, exits and cliffs.
        starts: the `S` cells or, if there are none, all the floor.
        paying: the exits and the floor cells that have a reward of their own, jumps apart.
        cell_rewards: r(s). It is 0 in walls and `cliff_reward` on cliffs.
    """

    map: str
    settings: Settings
    grid: Grid
    cells: Cells
    height: int
    width: int
    walls: Mask
    exits: Mask
    cliffs: Mask
    floor: Mask
    starts: Mask
    paying: Mask
    cell_rewards: NDArray[np.float64]
    action_names: tuple[str, ...]
    arrows: tuple[str, ...]
    moves: tuple[Move, ...]

    def __init__(self, text: str, settings: Settings) -> None:
        if not isinstance(text, str):
            raise TypeError(f"a map must be a string with a line for each row, not {text!r}")
        text = "\n".join(text.removeprefix("\N{BYTE ORDER MARK}").splitlines()) + "\n"
        grid = read_map(text, settings.legend)
        height, width = grid.index_of.shape
        names, arrows, moves = zip(*ACTION_SETS[settings.actions], strict=True)
        self._store(map=text, settings=settings, grid=grid, height=height, width=width)
        self._store(action_names=names, arrows=arrows, moves=moves, cells=Cells(height, width))

        floor, marked = self.cells_of("floor", "start", "jump"), self.cells_of("start")
        usual = {"wall": 0.0, "cliff": settings.cliff_reward}
        rewards = [
            usual.get(tile.kind, settings.step_reward) if tile.reward is None else tile.reward
            for tile in grid.tiles
        ]
        self._store(
            walls=self.cells_of("wall"),
            exits=self.cells_of("exit"),
            cliffs=self.cells_of("cliff"),
            floor=floor,
            starts=marked if marked.any() else floor,
            paying=grid.spread([tile.reward is not None and not tile.to for tile in grid.tiles]),
            cell_rewards=grid.spread(rewards),
        )
        freeze(grid.index_of)
        self._check_fit()

    @classmethod
    def from_text(cls, text: str, **settings: Any) -> "World":
        """Read a map. The keywords are the fields of `Settings`."""
        return cls(text, Settings().updated(settings))

    @classmethod
    def from_file(cls, path: str | PathLike[str], **settings: Any) -> "World":
        """Read a `.toml` world or a bare map. Keywords override the file's settings."""
        try:
            file = read_world_file(Path(path))
            saved = Settings().updated(file.settings)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{path}: {error}") from None
        in_force = saved.updated(settings)
        try:
            return cls(file.map, in_force)
        except MapError as error:
            moved = MapError(error.line + file.lines_before_map, error.column, error.problem)
            raise ValueError(f"{path}: {moved}") from None
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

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

    @property
    def gamma(self) -> float:
        return self.settings.gamma

    @property
    def time_limit(self) -> int:
        """The length at which episodes are cut, unless another is asked for."""
        return max(200, 10 * int(self.floor.sum()))

    @property
    def jumps(self) -> dict[Cell, tuple[Cell, ...]]:
        """For each jump cell, the cells that it leads to."""
        states = np.flatnonzero(self.cells_of("jump")).tolist()
        return {self.cell(s): self.grid.tiles[self.grid.index_of.flat[s]].to for s in states}

    @property
    def goals(self) -> Mask:
        """The exits worth reaching: those that pay, or else the best if they cost just a step."""
        best = self.cell_rewards.max(where=self.exits, initial=-np.inf)
        ends_shortest_path = (self.cell_rewards == best) & (best == self.settings.step_reward < 0)
        return np.asarray(self.exits & ((self.cell_rewards > 0) | ends_shortest_path))

    def cells_of(self, *kinds: Kind) -> Mask:
        """Where the map has a tile of one of these kinds."""
        return self.grid.spread([tile.kind in kinds for tile in self.grid.tiles])

    def state(self, cell: Cell) -> int:
        """The observation that stands for the cell (x, y)."""
        return self.cells.index(cell)

    def cell(self, state: int) -> Cell:
        """The cell (x, y) that an observation stands for."""
        if not 0 <= checks.whole_number("a state", state) < self.walls.size:
            raise ValueError(f"there is no state {state}: they are 0 to {self.walls.size - 1}")
        return self.cells.at(int(state))

    def __eq__(self, other: object) -> bool:
        """Worlds are equal if their cells and settings are, however they were spelt."""
        if not isinstance(other, World):
            return NotImplemented
        arrays = "walls", "exits", "cliffs", "starts", "paying", "cell_rewards"
        return (
            self._rules() == other._rules()
            and all(np.array_equal(getattr(self, name), getattr(other, name)) for name in arrays)
            and self.jumps == other.jumps
        )

    def __hash__(self) -> int:
        return hash((self.height, self.width, self.walls.tobytes()))

    def __repr__(self) -> str:
        return f"<World {self.width}x{self.height}: {self.settings}>"

    def _repr_png_(self) -> bytes:
        from ..render.renderer import Renderer

        return Renderer(self).png()

    def __reduce__(self) -> tuple[type["World"], tuple[str, Settings]]:
        # The text is far smaller than the table that it gives.
        return World, (self.map, self.settings)

    def _rules(self) -> Settings:
        return dataclasses.replace(self.settings, legend={}, slip=self.settings.turn_chances[1:])

    def _check_fit(self) -> None:
        wind = self.settings.wind
        if wind is not None and len(wind) != self.width:
            raise ValueError(f"wind has {len(wind)} numbers; the map has {self.width} columns")
        for symbol, tile in zip(self.grid.symbols, self.grid.tiles, strict=True):
            for cell in tile.to:
                try:
                    state = self.state(cell)
                except ValueError as error:
                    raise ValueError(f"the jump {symbol!r} leads nowhere: {error}") from None
                if self.walls.flat[state] or self.cliffs.flat[state]:
                    raise ValueError(
                        f"the jump {symbol!r} leads to {cell}, a wall or a cliff; "
                        "it must lead to floor or an exit"
                    )

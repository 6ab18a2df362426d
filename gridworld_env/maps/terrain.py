"""What a map and its settings say of each cell: all that the dynamics and the pictures need."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import checks
from ..mdp.names import Cell, Cells
from ..readonly import ReadOnly, freeze
from .legend import Kind
from .reading import Grid, as_text, read_map
from .settings import ACTION_SETS, Move, Settings

Mask = NDArray[np.bool_]


def time_limit_for(n_states: int) -> int:
    """A length of episode that leaves time to wander among this many states."""
    return max(200, 10 * n_states)


class Terrain(ReadOnly):
    """A map with its settings, which `World` completes.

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

    def __init__(self, text: Any, settings: Settings) -> None:
        text = as_text(text, settings.legend)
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

    @property
    def gamma(self) -> float:
        return self.settings.gamma

    @property
    def time_limit(self) -> int:
        """The length at which episodes are cut, unless another is asked for."""
        return time_limit_for(int(self.floor.sum()))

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

    def landing(self, move: Move) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
        """For each cell, the state where `move` and the wind end, and whether the edge was hit."""
        height, width, walls = self.height, self.width, self.walls
        from_row, from_column = np.indices((height, width), dtype=np.int32, sparse=True)
        row, column = from_row - move[1], from_column + move[0]
        hit_edge = (row < 0) | (row >= height) | (column < 0) | (column >= width)
        blocked = hit_edge | walls[row.clip(0, height - 1), column.clip(0, width - 1)]
        row, column = np.where(blocked, from_row, row), np.where(blocked, from_column, column)

        if self.settings.wind is not None:
            push = np.array([max(-height, min(height, p)) for p in self.settings.wind], np.int32)
            wall_above = np.maximum.accumulate(np.where(walls, from_row, -1))
            wall_below = np.minimum.accumulate(np.where(walls, from_row, height)[::-1])[::-1]
            row = (row - push).clip(wall_above[row, column] + 1, wall_below[row, column] - 1)
        return row * width + column, hit_edge

    def __eq__(self, other: object) -> bool:
        """Worlds are equal if their cells and settings are, however they were spelt."""
        if not isinstance(other, Terrain):
            return NotImplemented
        arrays = "walls", "exits", "cliffs", "starts", "paying", "cell_rewards"
        return (
            self._rules() == other._rules()
            and all(np.array_equal(getattr(self, name), getattr(other, name)) for name in arrays)
            and self.jumps == other.jumps
        )

    def __hash__(self) -> int:
        return hash((self.height, self.width, self.walls.tobytes()))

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

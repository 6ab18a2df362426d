"""Showing the agent in its world, as a picture or as text."""

import io
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .. import checks
from ..maps.legend import Tile
from ..maps.terrain import Terrain
from . import background
from .shapes import Pen, Point, sketch

AGENT = (0, 114, 178)
SLIP = (230, 140, 0)
TRAIL = (150, 186, 214)

LastMove = tuple[int, int]  # The state that the agent just left, and the action that it chose.


class Renderer:
    """Draws frames of one world. By default, cells are sized to fit a laptop's screen."""

    def __init__(self, world: Terrain, cell_size: int | None = None) -> None:
        self.world = world
        if cell_size is None:
            fits = min(112, 960 // world.width, 800 // world.height)
            cell_size = max(1, fits - fits % 2)  # Video encoders want even sizes.
        self.cell_size = checks.whole_number("cell_size", cell_size, least=1)
        self._landings: dict[int, NDArray[np.int32]] = {}

    def frame(self, state: int | None = None, last: LastMove | None = None) -> NDArray[np.uint8]:
        """An RGB picture with the agent in `state`, or with no agent.

        After a move, an arrow shows the intended direction and a trail the way that the agent
        really went. The trail is orange if it slipped.
        """
        cells = self._cells.copy()
        if state is not None:
            self.world.cell(state)  # Refuses a state that is off the map.
            self._draw_agent(cells, state, last)
        image, margin = self._axes
        image = image.copy()
        image.paste(cells, (margin, margin))
        return np.array(image)

    def png(self) -> bytes:
        """The world alone, as the contents of a PNG file."""
        file = io.BytesIO()
        Image.fromarray(self.frame()).save(file, "PNG")
        return file.getvalue()

    def text(self, state: int | None = None, last: LastMove | None = None) -> str:
        """The map with numbered rows and columns, and the agent's cell in brackets."""
        world = self.world
        labels = list(map(_label, world.grid.symbols, world.grid.tiles))
        rows = world.grid.spread(np.array(labels, dtype=object)).tolist()
        names = [str(y) for y in range(world.height, 0, -1)] + [""]
        rows.append([str(x) for x in range(1, world.width + 1)])
        if world.settings.wind is not None:
            names.append("wind")
            rows.append(list(map(str, world.settings.wind)))
        width = 2 + max(max(map(len, row)) for row in rows)
        if state is not None:
            x, y = world.cell(state)
            rows[world.height - y][x - 1] = f"[{rows[world.height - y][x - 1]}]"

        margin = max(map(len, names))
        lines = [
            f"{name:>{margin}} {''.join(f'{label:^{width}}' for label in row)}".rstrip()
            for name, row in zip(names, rows, strict=True)
        ]
        if state is not None and last is not None:
            slip = ", slipped" if self.slipped(state, last) else ""
            lines.append(f"({world.action_names[last[1]]}{slip})")
        return "\n".join(lines) + "\n"

    def slipped(self, state: int, last: LastMove) -> bool:
        """Whether the last move ended somewhere other than it would have without slip."""
        world, (previous, action) = self.world, last
        if not self._moves_from(previous):
            return False
        if action not in self._landings:
            self._landings[action] = world.landing(world.moves[action])[0]
        intended = self._landings[action].flat[previous]
        return not (world.starts.flat[state] if world.cliffs.flat[intended] else state == intended)

    def _moves_from(self, state: int) -> bool:
        """Whether the action matters in `state`: it does not in an exit or a jump."""
        grid = self.world.grid
        return grid.tiles[grid.index_of.flat[state]].kind in ("floor", "start")

    @cached_property
    def _cells(self) -> Image.Image:
        return background.paint_cells(self.world, self.cell_size)

    @cached_property
    def _axes(self) -> tuple[Image.Image, int]:
        return background.with_axes(self._cells, self.world, self.cell_size)

    def _draw_agent(self, image: Image.Image, state: int, last: LastMove | None) -> None:
        world, size = self.world, self.cell_size
        here = background.centre(world, state)
        if size < background.SMALLEST_DECORATED:  # A dot the size of a cell would be lost.
            x, y = int(here.real * size), int(here.imag * size)
            image.paste(AGENT, (x - 4, y - 4, x + 4, y + 4))
            return
        before = here if last is None else background.centre(world, last[0])
        with sketch(image, size, [before, here]) as pen:
            colour = SLIP if last is not None and self.slipped(state, last) else TRAIL
            if before != here:
                tail = before + 0.3 * (here - before) / abs(here - before)  # Clear of any label.
                pen.line([tail, here], 0.07, colour)
                pen.disc(tail, 0.06, colour)
            radius = 0.27 if size >= 40 else 0.4
            pen.disc(here, radius + 0.05, SLIP if colour == SLIP else background.WHITE)
            pen.disc(here, radius, AGENT)
            if world.exits.flat[state]:  # The agent hides the exit's reward, so it shows it.
                label = background.reward_label(world.cell_rewards.flat[state])
                pen.text(here, label, min(0.26, 0.8 / len(label)), background.WHITE)
            elif last is not None and self._moves_from(last[0]):
                self._draw_intention(pen, here, last[1])

    def _draw_intention(self, pen: Pen, here: Point, action: int) -> None:
        dx, dy = self.world.moves[action]
        if ahead := complex(dx, -dy):
            ahead /= abs(ahead)
            pen.arrow([here - 0.16 * ahead, here + 0.02 * ahead], 0.055, background.WHITE)
        else:
            pen.disc(here, 0.06, background.WHITE)


def _label(symbol: str, tile: Tile) -> str:
    if tile.kind == "exit":
        return background.reward_label(tile.reward or 0.0)
    if tile.reward is not None or tile.to:
        return symbol
    return {"floor": ".", "start": "S", "wall": "#", "cliff": "C"}[tile.kind]

"""A grid on Matplotlib axes, and the means to colour its cells and to draw and write in them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from gridworld_env.render.background import reward_label

from ...layout import Layout, Mask
from ...planning.arrays import Floats
from .. import style
from ..marks import CIRCLE, CellText, Points, arrow_outlines, as_xy
from ..scales import Scale, add_colour_bar

States = NDArray[np.intp]

# In points.
SMALLEST_SHAPED_CELL = 6.0  # A smaller cell is one colour, with no arrow or outline.
THINNEST = 24.0

CELL_INCHES = 1.15  # At most, on a new figure.


def grid_inches(
    layout: Layout, cell: float, rows: float = 1, columns: float = 1
) -> tuple[float, float]:
    """A size with cells of up to `cell` inches, at which so many grids fit on a slide."""
    height, width = layout.shape
    cell = min(cell, 11 / columns / width, 7.5 / rows / height)
    return max(cell * width, 2.0), max(cell * height, 0.6)


def figure_inches(layout: Layout, cell: float = CELL_INCHES) -> tuple[float, float]:
    width, height = grid_inches(layout, cell)
    return width + 1.5, height + 1.1


class Board:
    """Axes on which the cell (x, y) is the unit square centred on that point.

    With `exit_rewards`, only those exits are known to pay, and the map's own rewards are not shown.
    """

    def __init__(self, layout: Layout, ax: Axes, exit_rewards: dict[int, float] | None) -> None:
        self.layout, self.ax, self.exit_rewards = layout, ax, exit_rewards
        self.floor: States = np.flatnonzero(layout.floor)
        self.moves = np.array([complex(*action.move) for action in layout.actions])
        self.key: dict[str, Any] = {}  # What the cells are too small to say themselves.
        height, width = layout.shape
        self.cell_points = float(min(np.divide(style.points_of(ax), (width, height))))
        self.roomy = self.cell_points >= SMALLEST_SHAPED_CELL
        # A long corridor is stretched sideways, or it would vanish in its own frame.
        self.width_points, self.height_points = (
            max(cells * self.cell_points, 0 if self.roomy else THINNEST)
            for cells in (width, height)
        )
        self.image = ax.imshow(
            self._pixels(to_rgba(style.FLOOR)),
            extent=(0.5, width + 0.5, 0.5, height + 0.5),
            origin="upper",
            aspect=(self.height_points / height) / (self.width_points / width),
            interpolation="none" if self.cell_points > 1 else "antialiased",
        )
        self._draw_frame()

    def centres(self, states: States) -> Points:
        height, width = self.layout.shape
        rows, columns = np.divmod(states, width)
        centres: Points = columns + 1 + 1j * (height - rows)
        return centres

    def fits(self, share: float) -> bool:
        """Whether text of this share of a cell can be read."""
        return share * self.cell_points >= style.SMALLEST

    def paint(self, colours: Floats) -> None:
        """Give each floor cell its RGBA colour."""
        self.image.set_data(self._pixels(colours))

    def shapes(self, outlines: Points, gid: str, **look: Any) -> None:
        """Fill a polygon for each row of corners."""
        look = {"linewidths": 0, "zorder": 2, "in_layout": False, **look}
        if len(outlines):
            corners: Any = as_xy(outlines)
            self.ax.add_collection(PolyCollection(corners, gid=gid, **look), autolim=False)

    def write(self, places: Points, texts: list[str], share: float, gid: str, **look: Any) -> None:
        """Write a text at each place, unless they would be too small to read."""
        if self.fits(share):
            for place, text in zip(places, texts, strict=True):
                if text:
                    self.ax.add_artist(
                        CellText(place, text.replace("-", "−"), share, gid=gid, zorder=4, **look)
                    )

    def arrows(self, lengths: Floats, offset: complex, centred: bool) -> None:
        """An arrow of each positive length in (floor cells, actions), or a ring for staying.

        They point away from the cell's centre plus `offset`. If `centred`, a lone one crosses it.
        """
        cells, actions = np.nonzero(lengths)
        hubs, moves = self.centres(self.floor[cells]) + offset, self.moves[actions]
        length, stays = lengths[cells, actions], moves == 0
        reach = length * moves / np.maximum(abs(moves), 1)
        crosses = centred & (np.count_nonzero(lengths, axis=1) == 1)[cells]
        tails = np.where(crosses, hubs - 0.8 * reach, hubs - 0.06 * reach)
        tips = np.where(crosses, hubs + 0.8 * reach, hubs + reach)
        self.shapes(
            arrow_outlines(tails[~stays], tips[~stays]), "arrows", color=style.INK, zorder=3
        )
        rings = hubs[stays, None] + 0.4 * length[stays, None] * np.r_[CIRCLE, 0.6 * CIRCLE[::-1]]
        self.shapes(rings, "stays", color=style.INK, zorder=3)

    def finish(self, scale: Scale | None = None) -> Axes:
        """Add a colour bar beside the grid, and the key below it."""
        if scale:
            height, width = self.height_points, self.width_points
            tall = max(1.0, 60 / height)
            place = self.ax.inset_axes((1 + 10 / width, (1 - tall) / 2, 9 / width, tall))
            add_colour_bar(scale, place)
            if scale.off_scale:
                self.key[scale.off_scale] = Patch(color=style.OFF_SCALE)
        if self.key:
            below = -36 / self.height_points
            style.add_legend(
                self.ax,
                list(self.key.values()),
                list(self.key),
                loc="upper center",
                bbox_to_anchor=(0.5, below),
                ncols=min(len(self.key), 8),
                handlelength=1.0,
                columnspacing=1.4,
            )
        return self.ax

    def kinds(self) -> dict[str, tuple[Mask, str]]:
        """The cells and the colour of each kind of cell that is not floor."""
        layout = self.layout
        goals, others = layout.goals, layout.exits & ~layout.goals
        bad = others if layout.world is None else others & (layout.world.cell_rewards < 0)
        if self.exit_rewards is not None and layout.world:
            paid = np.zeros(layout.shape)
            paid.flat[list(self.exit_rewards)] = list(self.exit_rewards.values())
            goals, others, bad = (layout.exits & cells for cells in (paid > 0, paid <= 0, paid < 0))
        return {
            "wall": (layout.walls, style.WALL),
            "cliff": (layout.cliffs, style.CLIFF),
            "goal": (goals, style.GOOD),
            "pit" if layout.world else "hole": (bad, style.BAD),
            "exit": (others & ~bad, style.NEUTRAL),
        }

    def exit_label(self, state: int) -> str:
        if self.exit_rewards is None or self.layout.world is None:
            return self.layout.exit_label(state)
        return reward_label(self.exit_rewards[state]) if state in self.exit_rewards else ""

    def _pixels(self, floor_colours: Any) -> NDArray[np.uint8]:
        pixels = np.empty((*self.layout.shape, 4), np.uint8)
        pixels[self.layout.floor] = np.rint(np.multiply(floor_colours, 255))
        for cells, colour in self.kinds().values():
            pixels[cells] = np.rint(np.multiply(to_rgba(colour), 255))
        return pixels

    def _draw_frame(self) -> None:
        ax, (height, width) = self.ax, self.layout.shape
        for axis, name, cells in (ax.xaxis, "x", width), (ax.yaxis, "y", height):
            room = max(1, int(cells * self.cell_points / max(22, 13 * len(str(cells)))))
            ticks = MaxNLocator(min(room, 20), integer=True, steps=[1, 2, 5, 10])
            numbers = np.asarray(ticks.tick_values(0, cells))
            axis.set_ticks(numbers[(numbers >= 1) & (numbers <= cells)] if cells > 1 else [1])
            axis.set_label_text(
                name, color=style.FAINT, rotation=0, style="italic", size=style.TEXT
            )
        ax.yaxis.label.set(ha="right", va="center")
        ax.grid(False)
        ax.tick_params(length=0, labelcolor=style.FAINT, labelsize=style.SMALL, pad=5)
        ax.spines[:].set(visible=True, color=style.WALL, linewidth=1.2, zorder=5)
        if self.cell_points >= 2 * SMALLEST_SHAPED_CELL:
            look: dict[str, Any] = {"color": "white", "linewidth": self.cell_points / 45}
            ax.vlines(np.arange(1.5, width), 0.5, height + 0.5, zorder=2.2, **look)
            ax.hlines(np.arange(1.5, height), 0.5, width + 0.5, zorder=2.2, **look)

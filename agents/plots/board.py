"""A grid on Matplotlib axes: its cells, walls, exits and starts, and what is drawn over them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from gridworld_env import World
from gridworld_env.scenery import MOST_JUMP_ARROWS, reward_label

from ..planning.arrays import Floats
from . import style
from .layout import Layout, Mask
from .marks import SQUARE, CellText, Points, arrow_outlines, as_xy, fitting_share

States = NDArray[np.intp]

# In points.
SMALLEST_TEXT = 5.0
SMALLEST_SHAPED_CELL = 6.0  # A smaller cell is one colour, with no arrow or outline.

MARGINS = 1.5, 1.0  # The inches beside a grid, and above and below it.
MOST_PINS = 50
TEETH = np.array([n / 6 - 0.5 + (0.2j if n % 2 else 0.5j) for n in range(7)])


def grid_inches(layout: Layout, cell: float = 1.15, room: float = 1.0) -> tuple[float, float]:
    """A size for the grid, with cells of up to `cell` inches, in a share `room` of a slide."""
    height, width = layout.shape
    cell = min(cell, room * 11 / width, room * 7.5 / height)
    return max(cell * width, 2.0), max(cell * height, 0.6)


def grid_figure_size(layout: Layout, cell: float = 1.15) -> tuple[float, float]:
    width, height = grid_inches(layout, cell)
    return width + MARGINS[0], height + MARGINS[1]


class Board:
    """Axes on which the cell (x, y) is the unit square centred on that point."""

    def __init__(self, layout: Layout, ax: Axes | None, cell: float = 1.15) -> None:
        if ax is None:
            ax = style.new_figure(*grid_figure_size(layout, cell)).add_subplot()
        self.layout, self.ax = layout, ax
        self.floor: States = np.flatnonzero(layout.floor)
        self.moves = np.array([complex(*action.move) for action in layout.actions])
        self.key: dict[str, Any] = {}  # What the cells are too small to say themselves.
        height, width = layout.shape
        self.cell_points = _cell_points(ax, layout)
        self.roomy = self.cell_points >= SMALLEST_SHAPED_CELL
        self.image = ax.imshow(
            self._pixels(to_rgba(style.FLOOR)),
            extent=(0.5, width + 0.5, 0.5, height + 0.5),
            origin="upper",
            aspect="equal",
            interpolation="none" if self.cell_points > 1 else "antialiased",
        )
        self._draw_frame()
        self._draw_scenery()
        if layout.world is not None:
            self._draw_rules(layout.world)

    def centres(self, states: States) -> Points:
        height, width = self.layout.shape
        rows, columns = np.divmod(states, width)
        centres: Points = columns + 1 + 1j * (height - rows)
        return centres

    def fits(self, share: float) -> bool:
        """Whether text of this share of a cell can be read."""
        return share * self.cell_points >= SMALLEST_TEXT

    def paint(self, colours: Floats) -> None:
        """Give each floor cell its RGBA colour."""
        self.image.set_data(self._pixels(colours))

    def shapes(self, outlines: Points, gid: str, **look: Any) -> None:
        look = {"linewidths": 0, "zorder": 2, **look}
        shapes = PolyCollection(list(as_xy(outlines)), gid=gid, **look)
        self.ax.add_collection(shapes, autolim=False)

    def write(self, places: Points, texts: list[str], share: float, gid: str, **look: Any) -> None:
        """Write a text at each place, unless they would be too small to read."""
        if self.fits(share):
            for place, text in zip(places, texts, strict=True):
                self.ax.add_artist(CellText(place, text, share, gid=gid, zorder=4, **look))

    def arrows(self, lengths: Floats, offset: complex, head: float, centred: bool) -> None:
        """An arrow of each positive length in (floor cells, actions), or a ring for staying.

        They point away from the cell's centre plus `offset`. If `centred`, a lone one crosses it.
        """
        cells, actions = np.nonzero(lengths)
        hubs, moves = self.centres(self.floor[cells]) + offset, self.moves[actions]
        length, stays = lengths[cells, actions], moves == 0
        reach = length * moves / np.maximum(abs(moves), 1)
        crosses = centred & (np.count_nonzero(lengths, axis=1) == 1)[cells]
        tails, tips = (hubs - crosses * reach)[~stays], (hubs + reach)[~stays]
        heads = np.where(crosses, head, 0.6 * head)[~stays, None]
        self.shapes(arrow_outlines(tails, tips, heads), "arrows", color=style.INK, zorder=3)
        if stays.any():
            circle = np.exp(2j * np.pi * np.linspace(0, 1, 24))
            rings = hubs[stays, None] + 0.45 * length[stays, None] * np.r_[circle, circle[::-1] / 2]
            self.shapes(rings, "stays", color=style.INK, zorder=3)

    def colour_bar(self, scale: ScalarMappable, label: str, **options: Any) -> None:
        height, width = (cells * self.cell_points for cells in self.layout.shape)
        tall = max(1.0, 60 / height)
        place = self.ax.inset_axes((1 + 10 / width, (1 - tall) / 2, 9 / width, tall))
        bar = self.ax.figure.colorbar(scale, cax=place, **options)
        bar.set_label(label, color=style.FAINT)
        bar.outline.set_visible(False)  # type: ignore[operator]
        place.tick_params(which="both", length=0, labelcolor=style.FAINT, labelsize="small")

    def add_key(self) -> None:
        """Explain, below the grid, the colours and pins of cells that are too small for labels."""
        if self.key:
            below = -34 / (self.layout.shape[0] * self.cell_points)
            style.add_legend(
                self.ax,
                list(self.key.values()),
                list(self.key),
                loc="upper center",
                bbox_to_anchor=(0.5, below),
                ncols=min(len(self.key), 8),
                fontsize="small",
                handlelength=1.0,
                columnspacing=1.4,
            )

    def _kinds(self) -> dict[str, tuple[Mask, str]]:
        layout = self.layout
        others = layout.exits & ~layout.goals
        bad = others if layout.world is None else others & (layout.world.cell_rewards < 0)
        return {
            "wall": (layout.walls, style.WALL),
            "cliff": (layout.cliffs, style.CLIFF),
            "goal": (layout.goals, style.GOOD),
            "pit" if layout.world else "hole": (bad, style.BAD),
            "exit": (others & ~bad, style.NEUTRAL),
        }

    def _pixels(self, floor_colours: Any) -> NDArray[np.uint8]:
        pixels = np.empty((*self.layout.shape, 4), np.uint8)
        pixels[self.layout.floor] = np.rint(np.multiply(floor_colours, 255))
        for cells, colour in self._kinds().values():
            pixels[cells] = np.rint(np.multiply(to_rgba(colour), 255))
        return pixels

    def _draw_frame(self) -> None:
        ax, (height, width) = self.ax, self.layout.shape
        for axis, name, cells in (ax.xaxis, "x", width), (ax.yaxis, "y", height):
            room = max(1, int(cells * self.cell_points / 22))
            ticks = MaxNLocator(min(room, 20), integer=True, steps=[1, 2, 5, 10])
            numbers = np.asarray(ticks.tick_values(0, cells))
            axis.set_ticks(numbers[(numbers >= 1) & (numbers <= cells)] if cells > 1 else [1])
            axis.set_label_text(name, color=style.FAINT, rotation=0, style="italic")
        ax.yaxis.label.set(ha="right", va="center")
        ax.grid(False)
        ax.tick_params(length=0, labelcolor=style.FAINT, pad=5)
        ax.spines[:].set(visible=True, color=style.WALL, linewidth=1.2, zorder=5)
        if self.cell_points >= 2 * SMALLEST_SHAPED_CELL:
            look: dict[str, Any] = {"color": "white", "linewidth": self.cell_points / 45}
            ax.vlines(np.arange(1.5, width), 0.5, height + 0.5, zorder=2.2, **look)
            ax.hlines(np.arange(1.5, height), 0.5, width + 0.5, zorder=2.2, **look)

    def _draw_scenery(self) -> None:
        layout = self.layout
        if not self.fits(0.3):
            self._draw_pins()
        if not self.roomy:
            return
        cliffs = self.centres(np.flatnonzero(layout.cliffs))
        self.shapes(cliffs[:, None] + TEETH, "cliffs", color=style.BAD)
        exits = np.flatnonzero(layout.exits)
        self._outline(exits, "exits", "white", inset=0.09, thickness=0.018)
        labels = [layout.exit_label(state).replace("-", "−") for state in exits]
        share = fitting_share(labels, 0.62, 0.3)
        self.write(self.centres(exits), labels, share, "exit", color="white", weight="bold")
        starts = np.flatnonzero(layout.starts)
        self._outline(starts, "starts", style.START, inset=0.01, thickness=0.04)
        corners = self.centres(starts) + (-0.49 + 0.49j)
        if self.fits(0.11):
            tabs = corners[:, None] + np.array([0, 0.3, -0.3j])
            self.shapes(tabs, "start tabs", color=style.START, zorder=2.5)
            self.write(corners + (0.09 - 0.095j), ["S"] * len(starts), 0.11, "start", weight="bold")

    def _outline(self, states: States, gid: str, colour: str, inset: float, thickness: float) -> None:
        square = np.r_[SQUARE, SQUARE[0]]
        ring = np.r_[square * (1 - 2 * inset), square[::-1] * (1 - 2 * (inset + thickness))]
        self.shapes(self.centres(states)[:, None] + ring, gid, color=colour, zorder=2.5)

    def _draw_pins(self) -> None:
        """Markers that show starts and exits however small their cells are."""
        markers = {"start": "o", "goal": "s", "pit": "X", "hole": "X", "exit": "D"}
        kinds = {"start": (self.layout.starts, style.START), **self._kinds()}
        for name, (cells, colour) in kinds.items():
            states = np.flatnonzero(cells)
            if name in markers and 0 < len(states) <= MOST_PINS:
                pins = Line2D(*as_xy(self.centres(states)).T, linestyle="", marker=markers[name])
                pins.set(color=colour, markeredgecolor=style.INK, markersize=8, gid=name)
                pins.set(zorder=6, clip_on=False)
                self.key[name] = self.ax.add_line(pins)
            elif len(states):
                self.key[name] = Patch(color=colour)

    def _draw_rules(self, world: World) -> None:
        """Wind, jumps and the cells that pay."""
        if world.settings.wind is not None and self.cell_points >= 14:
            pushes = [f"{'↑' if n > 0 else '↓'}{abs(n)}" if n else "" for n in world.settings.wind]
            top = self.ax.secondary_xaxis("top")
            top.set_xticks(range(1, world.width + 1), pushes)
            top.set_xlabel("wind", color=style.SERIES[0], size="small")
            top.tick_params(length=0, labelcolor=style.SERIES[0])
            top.spines[:].set_visible(False)
        if not self.roomy:
            return
        jumps = np.flatnonzero(world.cells_of("jump"))
        self._outline(jumps, "jumps", style.JUMP, inset=0.01, thickness=0.03)
        own = np.flatnonzero(world.floor & (world.cell_rewards != world.settings.step_reward))
        labels = [reward_label(reward).replace("-", "−") for reward in world.cell_rewards.flat[own]]
        corners, share = self.centres(own) + (0.43 + 0.37j), fitting_share(labels, 0.3, 0.12)
        self.write(corners, labels, share, "reward", color=style.JUMP, weight="bold", ha="right")
        links = [(cell, to) for cell, cells in world.jumps.items() for to in cells if to != cell]
        for (x, y), (to_x, to_y) in links if len(links) <= MOST_JUMP_ARROWS else []:
            arrow = FancyArrowPatch(
                (x + 0.36, y), (to_x + 0.36, to_y), arrowstyle="-|>", connectionstyle="arc3,rad=-.1"
            )
            arrow.set(color=style.JUMP, mutation_scale=12, linewidth=1.3, zorder=2.8, gid="jump")
            self.ax.add_artist(arrow)


def _cell_points(ax: Axes, layout: Layout) -> float:
    """About how many points wide a cell will be, once the figure has been laid out."""
    height, width = layout.shape
    box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    return float(min(box.width / width, box.height / height)) * 72 / ax.figure.dpi

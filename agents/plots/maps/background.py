"""What every picture of a world shows: starts, exits, cliffs, wind, jumps and cells that pay."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Patch

from gridworld_env import World
from gridworld_env.render.background import MOST_JUMP_ARROWS, reward_label

from ...layout import Layout
from .. import style
from ..marks import SQUARE, as_xy, fitting_share
from .board import Board, States

MOST_PINS = 50
PINS = {"start": "o", "goal": "s", "pit": "X", "hole": "X", "exit": "D"}
TEETH = np.array([-0.5 + 0.5j, *(n / 6 - 0.5 + (0.2j if n % 2 else 0.48j) for n in range(7))])


def draw_map(layout: Layout, ax: Axes, exit_rewards: dict[int, float] | None = None) -> Board:
    """A board with all that stands on the map."""
    board = Board(layout, ax, exit_rewards)
    if not board.fits(0.3):
        _draw_key_and_pins(board)
    if board.roomy:
        cliffs = board.centres(np.flatnonzero(layout.cliffs))
        board.shapes(cliffs[:, None] + np.r_[TEETH, 0.5 + 0.5j], "cliffs", color=style.BAD)
        _draw_exits(board)
        _draw_starts(board)
        if layout.world is not None:
            _draw_wind(board, layout.world)
            _draw_jumps(board, layout.world)
        if layout.world is not None and exit_rewards is None:
            _draw_rewards(board, layout.world)
    return board


def _draw_exits(board: Board) -> None:
    exits = np.flatnonzero(board.layout.exits)
    _outline(board, exits, "exits", "white", inset=0.09, thickness=0.018)
    labels = [board.exit_label(state) for state in exits.tolist()]
    share = fitting_share(labels, 0.6, 0.3)
    board.write(board.centres(exits), labels, share, "exit", color="white", weight="bold")


def _draw_starts(board: Board) -> None:
    starts = np.flatnonzero(board.layout.starts)
    _outline(
        board, starts, "starts", style.START, inset=0, thickness=0.04 if board.fits(0.3) else 0.15
    )
    corners = board.centres(starts) + (-0.5 + 0.5j)
    share = 0.11 if board.fits(0.11) else 0.17
    tabs = corners[:, None] + 2.7 * share * np.array([0, 1, -1j])
    board.shapes(tabs, "start tabs", color=style.START, zorder=2.5)
    board.write(corners + share * (0.85 - 0.9j), ["S"] * len(starts), share, "start", weight="bold")


def _draw_key_and_pins(board: Board) -> None:
    """Markers that show starts and exits however small their cells are."""
    kinds = {"start": (board.layout.starts, style.START), **board.kinds()}
    for name, (cells, colour) in kinds.items():
        states = np.flatnonzero(cells)
        if name in PINS and 0 < len(states) <= MOST_PINS:
            x, y = as_xy(board.centres(states)).T
            pins = Line2D(x, y, linestyle="", marker=PINS[name], markersize=9, color=colour)
            pins.set(markeredgecolor=style.INK, gid=name, zorder=6, clip_on=False)
            board.key[name] = board.ax.add_line(pins)
        elif len(states) and (name != "start" or board.roomy):
            board.key[name] = Patch(color=colour)


def _draw_wind(board: Board, world: World) -> None:
    if world.settings.wind is not None and board.fits(0.3):
        pushes = [f"{'↑' if n > 0 else '↓'}{abs(n)}" if n else "" for n in world.settings.wind]
        top = board.ax.secondary_xaxis("top")
        top.set_xticks(range(1, world.width + 1), pushes)
        top.set_xlabel("wind", color=style.ACCENT, size=style.SMALL)
        top.tick_params(length=0, labelcolor=style.ACCENT, labelsize=style.SMALL)
        top.spines[:].set_visible(False)


def _draw_rewards(board: Board, world: World) -> None:
    paying = np.flatnonzero(world.floor & (world.cell_rewards != world.settings.step_reward))
    _outline(board, paying, "paying", style.JUMP, inset=0, thickness=0.03)
    labels = [reward_label(reward) for reward in world.cell_rewards.flat[paying]]
    corners, share = board.centres(paying) + (0.46 + 0.4j), fitting_share(labels, 0.26, 0.12)
    tab = {"boxstyle": "square,pad=0.25", "color": style.JUMP}
    board.write(corners, labels, share, "reward", color="white", ha="right", bbox=tab)


def _draw_jumps(board: Board, world: World) -> None:
    jumps = np.flatnonzero(world.cells_of("jump"))
    _outline(board, jumps, "jumps", style.JUMP, inset=0, thickness=0.03)
    links = [(cell, to) for cell, cells in world.jumps.items() for to in cells if to != cell]
    if len(links) <= MOST_JUMP_ARROWS:
        for link in links:
            tail, tip = np.add(link, (0.38, 0))  # Clear of what is written in the cells.
            arrow = FancyArrowPatch(tail, tip, arrowstyle="-|>", connectionstyle="arc3,rad=-0.06")
            arrow.set(color=style.JUMP, mutation_scale=14, linewidth=1.5, zorder=2.8, gid="jump")
            board.ax.add_artist(arrow)


def _outline(
    board: Board, states: States, gid: str, colour: str, inset: float, thickness: float
) -> None:
    square = np.r_[SQUARE, SQUARE[0]]
    ring = np.r_[square * (1 - 2 * inset), square[::-1] * (1 - 2 * (inset + thickness))]
    board.shapes(board.centres(states)[:, None] + ring, gid, color=colour, zorder=2.5)

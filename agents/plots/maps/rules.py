"""A world as a lecture introduces it: the map, what each cell pays, and how a move may slip."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from gridworld_env import World
from gridworld_env.render.background import reward_label

from ...layout import Layout
from .. import style
from ..marks import CellText, arrow_outlines, as_xy, fitting_share
from .background import draw_map
from .board import figure_inches

PANEL_INCHES = 3.3
TURNS = np.array([1j, -1, 1, -1j])  # Ahead, left, right and back, for a move up.


def draw_world(layout: Layout, ax: Axes | None) -> Axes:
    """The map and, on a new figure of one of our worlds, its rules beside it."""
    world, (width, height) = layout.world, figure_inches(layout)
    if ax is None and world is not None:
        figure = style.new_figure(width - 0.7 + PANEL_INCHES, max(height, 4.0))
        ax, panel = figure.subplots(1, 2, width_ratios=[width - 0.7, PANEL_INCHES])
        _draw_rules(panel, world)
    board = draw_map(layout, ax or style.new_figure(width, height).add_subplot())
    if world is not None and board.roomy:
        usual = board.floor[world.cell_rewards.flat[board.floor] == world.settings.step_reward]
        labels = [reward_label(world.settings.step_reward)] * len(usual)
        size = fitting_share(labels, 0.75, 0.22 if board.fits(0.12) else 0.3)
        board.write(board.centres(usual), labels, size, "step reward", color=style.FAINT)
    return board.finish()


def _draw_rules(ax: Axes, world: World) -> None:
    rules = world.settings
    ax.set(xlim=(-1.6, 1.6), ylim=(-2.3, 1.8), aspect="equal")
    ax.set_axis_off()
    chances = np.array(rules.turn_chances)
    ways, chances = TURNS[chances > 0], chances[chances > 0]
    if "up" not in world.action_names:
        ways = ways / 1j
    hub = -0.15j
    reach = 0.45 + 0.6 * chances
    outlines = arrow_outlines(hub + 0.2 * ways, hub + (0.2 + 0.85 * reach) * ways)
    colours = [style.ACCENT if chance == chances.max() else style.NEUTRAL for chance in chances]
    ax.add_collection(PolyCollection(list(as_xy(outlines)), facecolors=colours))
    ax.plot(hub.real, hub.imag, "o", color=style.START, markersize=17, markeredgecolor=style.INK)
    for way, length, chance in zip(ways, reach, chances, strict=True):
        beside = hub + (0.85 * length + (0.42 if abs(way.imag) > 0.5 else 0.62)) * way
        ax.add_artist(CellText(beside, f"{chance:.3g}", 0.27, gid="slip", weight="bold"))
    move = "up" if "up" in world.action_names else "right"
    ax.add_artist(CellText(1.65j, f"Where “{move}” leads", 0.22))
    lines = [f"Each step pays {reward_label(rules.step_reward)}"]
    lines += [f"A fall pays {reward_label(rules.cliff_reward)}"] * bool(world.cliffs.any())
    lines += [f"A bump adds {reward_label(rules.bump_reward)}"] * bool(rules.bump_reward)
    lines += [f"Discount γ = {rules.gamma:g}"]
    text = "\n".join(lines).replace("-", "−")
    ax.add_artist(
        CellText(
            hub - (0.75j if ways.imag.min() > -0.5 else 1.4j), text, 0.22, va="top", linespacing=1.6
        )
    )

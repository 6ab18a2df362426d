"""Figures that set several maps side by side. Their `ax` is one axes for each map."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from numpy.typing import NDArray

from gridworld_env import load_world
from gridworld_env.worlds.catalog import WorldSource

from .. import planning
from ..layout import Layout
from ..planning import PolicyRange, evaluate_policy, value_iteration
from ..training.agent import Agent
from . import style
from .board import grid_inches
from .overlays import ValueScale, draw_choices, draw_values
from .scenery import draw_map
from .subjects import choices_of, layout_of, share, table_of

Panels = Sequence[Axes] | NDArray[Any]

MOST_PANELS = 12


def learned_and_exact(agent: Agent, *, ax: Panels | None = None) -> NDArray[Any]:
    """An agent's values and policy beside the exact ones, in the same colours.

    Exact means optimal or, for an agent that evaluates a policy, that policy's true values.
    """
    if not isinstance(agent, Agent):
        raise TypeError(f"expected an agent, not {agent!r}")
    layout = layout_of(agent)
    floor = layout.floor.ravel()
    learned = table_of(agent, "values", None, (floor.size,))[floor]
    choices = exact_choices = choices_of(agent, layout)
    if agent.predicts:
        exact = evaluate_policy(agent.env, agent.policy, agent.gamma)[floor]
    else:
        best = value_iteration(agent.env, agent.gamma)
        exact, exact_choices = best.values[floor], choices_of(best, layout)
    assert choices is not None
    assert exact_choices is not None

    height, width = layout.shape
    columns = 1 if width > 2 * height else 2
    axes = _panels(ax, 2, columns, grid_inches(layout, 1.0, 2 // columns, columns), (1.1, 0.9))
    left, right = (draw_map(layout, panel) for panel in axes)
    scale = ValueScale(learned, exact)
    draw_values(left, learned, choices[floor], scale)
    draw_values(right, exact, exact_choices[floor], scale)
    scale.add_to(right, "value")
    left.key.clear()
    left.finish(None, f"{type(agent).__name__} after {agent.steps:,} steps")
    right.finish(None, "Exact, for the same policy" if agent.predicts else "Exact optimum")
    return axes


def thresholds(
    world: WorldSource, ranges: Sequence[PolicyRange] | None = None, *, ax: Panels | None = None
) -> NDArray[Any]:
    """The optimal policy in each range of the step reward r, with the cells that changed tinted.

    `ranges` are those of `planning.thresholds(world)`, or some of them. A new figure shows at most
    twelve, evenly spread, and says so.
    """
    world = load_world(world)
    layout = layout_of(world)
    every = planning.thresholds(world) if ranges is None else ranges
    if not every:
        raise ValueError("there are no ranges to draw")
    count = len(every) if ax is not None else min(len(every), MOST_PANELS)
    shown = [every[round(index)] for index in np.linspace(0, len(every) - 1, count)]
    columns = _columns(layout, count)
    inches = grid_inches(layout, 0.6, math.ceil(count / columns) / 1.2, columns)
    axes = _panels(ax, count, columns, inches, (0.4, 0.8))

    decimals = _decimals([end for part in shown for end in (part.low, part.high)])
    before = shown[0].optimal_actions
    for panel, part in zip(axes, shown, strict=True):
        board = draw_map(layout, panel)
        changed = (part.optimal_actions != before).any(axis=1)[board.floor]
        board.paint(to_rgba_array([style.FLOOR, style.CHANGED])[changed.astype(int)])
        draw_choices(board, share(part.optimal_actions)[board.floor])
        panel.set(xlabel="", ylabel="")
        panel.set_title(_range_name(part, decimals), color=style.INK, size="medium")
        before = part.optimal_actions
    if ax is None:
        heading = "The optimal policy for each step reward r"
        heading += f": {count} of {len(every)} ranges" * (count < len(every))
        heading += ", with changes in blue" * (count > 1)
        axes[0].figure.suptitle(heading, color=style.INK)
    return axes


def _panels(
    given: Panels | None,
    count: int,
    columns: int,
    grid: tuple[float, float],
    margins: tuple[float, float],
) -> NDArray[Any]:
    if given is None:
        rows = math.ceil(count / columns)
        width, height = np.add(grid, margins)
        figure = style.new_figure(columns * width + 0.4, rows * height + 0.3)
        given = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
    axes = np.ravel(np.array(given, object))
    if len(axes) != count:
        raise ValueError(f"this figure has {count} panels; ax holds {len(axes)} axes")
    return axes


def _columns(layout: Layout, count: int) -> int:
    """As many as make the whole a little wider than it is tall."""
    height, width = layout.shape
    rows = max(1, round(math.sqrt(count * width / height / 1.5)))
    return math.ceil(count / rows)


def _decimals(ends: list[float]) -> int:
    """The decimals, from 4, that tell these numbers apart."""
    return next(n for n in itertools.count(4) if len({round(e, n) for e in ends}) == len(set(ends)))


def _range_name(part: PolicyRange, decimals: int) -> str:
    low = f"{round(part.low, decimals):z.15g} < " if part.low > -np.inf else ""
    high = f" < {round(part.high, decimals):z.15g}" if part.high < np.inf else ""
    return f"{low}r{high}".replace("-", "−") if low or high else "any r"

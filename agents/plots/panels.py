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
from . import style
from .maps.background import draw_map
from .maps.board import grid_inches
from .maps.overlays import draw_choices
from .scales import ValueScale
from .subjects import Known, is_agent, known_of, share
from .tables import draw_values, inches_for
from .views import view_of

Panels = Sequence[Axes] | NDArray[Any]

MOST_PANELS = 12


def learned_and_exact(agent: Any, *, ax: Panels | None = None) -> NDArray[Any]:
    """An agent's values and policy beside the exact ones, on one scale.

    Exact means optimal or, for an agent that evaluates a policy, that policy's true values.
    """
    subject, agent = agent, getattr(agent, "agent", agent)  # It may have been replayed.
    if not is_agent(agent):
        raise TypeError(f"expected an agent, not {agent!r}")
    learned = known_of(subject).with_table("values", None)
    if agent.predicts:
        truth = evaluate_policy(agent.env, agent.policy, agent.gamma)
        exact = Known(agent.env, truth).with_policy(agent.policy)
    else:
        exact = known_of(value_iteration(agent.env, agent.gamma))
    view = view_of(exact)
    width, height = inches_for(exact, view)
    columns = 1 if width > 2 * height else 2
    if exact.layout:
        inches = grid_inches(exact.layout, 1.0, 2 // columns, columns)
        places = _panels(ax, 2, columns, inches, (1.1, 0.9))
    elif ax is None:
        width = width if len(view.shown) < 20 or width > 10 else 0.7 * width
        figure = style.new_figure(columns * width, 2 // columns * height)
        places = np.ravel(figure.subfigures(2 // columns, columns))  # type: ignore[arg-type]
    else:
        places = _panels(ax, 2, columns, (width, height), (0, 0))
    scale = ValueScale(*(np.asarray(known.values)[view.shown] for known in (learned, exact)))
    title = "Exact, for the same policy" if agent.predicts else "Exact optimum"
    left = draw_values(learned, view_of(learned), places[0], learned.heading, False, scale)
    return np.array([left, draw_values(exact, view, places[1], title, True, scale)])


def thresholds(
    world: WorldSource, ranges: Sequence[PolicyRange] | None = None, *, ax: Panels | None = None
) -> NDArray[Any]:
    """The optimal policy in each range of the step reward r, with the cells that changed tinted.

    `ranges` are those of `planning.thresholds(world)`, or some of them. A new figure shows at most
    twelve, evenly spread, and says so.
    """
    world = load_world(world)
    layout = Known(world).layout
    assert layout is not None
    every = planning.thresholds(world) if ranges is None else ranges
    if not every:
        raise ValueError("there are no ranges to draw")
    count = len(every) if ax is not None else min(len(every), MOST_PANELS)
    shown = [every[round(index)] for index in np.linspace(0, len(every) - 1, count)]
    columns = _columns(layout, count)
    inches = grid_inches(layout, 0.6, math.ceil(count / columns) / 1.2, columns)
    axes = _panels(ax, count, columns, inches, (0.25, 0.55))

    decimals = _decimals([end for part in shown for end in (part.low, part.high)])
    before = shown[0].optimal_actions
    for panel, part in zip(axes, shown, strict=True):
        board = draw_map(layout, panel)
        changed = (part.optimal_actions != before).any(axis=1)[board.floor]
        board.paint(to_rgba_array([style.FLOOR, style.CHANGED])[changed.astype(int)])
        draw_choices(board, share(part.optimal_actions)[board.floor])
        panel.set(xlabel="", ylabel="", xticks=[], yticks=[])
        style.set_heading(panel, _range_name(part, decimals))
        before = part.optimal_actions
    if ax is None:
        heading = "The optimal policy for each step reward r"
        heading += f": {count} of {len(every)} ranges" * (count < len(every))
        heading += ", with changes in blue" * (count > 1)
        axes[0].figure.suptitle(heading, color=style.INK, size=style.TITLE)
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

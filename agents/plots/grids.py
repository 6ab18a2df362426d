"""Values, q, policies and visits, drawn on the map.

Each figure takes a `Solution` or an agent, or else a source followed by arrays.
"""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, LogLocator, NullLocator
from numpy.typing import ArrayLike

from ..layout import grid_layout
from ..planning import Solution
from ..planning.arrays import Flags, Floats
from . import style
from .board import Board, figure_inches
from .marks import CIRCLE, action_region, fitting_share, number_labels
from .overlays import ValueScale, draw_chances, draw_choices, draw_values
from .scenery import draw_map
from .subjects import Subject, best_of, choices_of, describe, layout_of, table_of

# For each number of actions, in cells: a label's width, its height, and its way from the centre.
Q_LABELS = {2: (0.4, 0.15, 0.25), 4: (0.36, 0.14, 0.28), 8: (0.28, 0.1, 0.32), 9: (0.28, 0.1, 0.32)}


def values(
    subject: Subject,
    values: ArrayLike | None = None,
    policy: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    title: str | None = None,
    colorbar: bool = True,
) -> Axes:
    """The value of each cell, with an arrow for each of its best actions."""
    layout = layout_of(subject)
    table = table_of(subject, "values", values, (layout.walls.size,), layout.shape).ravel()
    choices = choices_of(subject, layout, policy)
    board = draw_map(layout, ax)
    scale = ValueScale(table[board.floor])
    draw_values(board, table[board.floor], None if choices is None else choices[board.floor], scale)
    if colorbar:
        scale.add_to(board, "value")
    what = "values" if choices is None else "values and policy"
    return board.finish(title, describe(subject, what, values))


def q_values(
    subject: Subject,
    q: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    title: str | None = None,
    colorbar: bool = True,
) -> Axes:
    """q(s, a) as a triangle for each action, the best in bold.

    Two actions get half a cell each, and eight or nine a ninth. Cells too small to divide show
    their best q.
    """
    layout = layout_of(subject)
    table = table_of(subject, "q", q, (layout.walls.size, len(layout.actions)))
    board = draw_map(layout, ax, cell=1.5)
    table = table[board.floor]
    if board.roomy:
        best = best_of(table)
        if q is None and isinstance(subject, Solution):
            best |= subject.optimal_actions[board.floor] & np.isfinite(table)
        scale = ValueScale(table, least=_least_ordinary(table, best))
        _draw_regions(board, table, best.ravel(), scale)
    else:
        scale = ValueScale(highest := table.max(axis=1))
        board.paint(scale.colours(highest))
    if colorbar:
        scale.add_to(board, "q-value" if board.roomy else "best q-value")
    return board.finish(title, describe(subject, "q-values", q))


def policy(
    subject: Subject,
    policy: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """An arrow for each action taken. A stochastic policy's have areas that go by their chances.

    Cells too small for arrows are coloured by their likeliest action.
    """
    layout = layout_of(subject)
    given = getattr(subject, "probabilities", None) if policy is None else policy
    chances = choices_of(subject, layout, given)
    if chances is None:
        raise TypeError(f"{subject!r} has no `policy` to draw; pass an array as well")
    greedy = given is None and not getattr(subject, "predicts", False)  # Its chances are ties.
    stochastic = not greedy and not np.isin(chances, (0, 1)).all()
    board = draw_map(layout, ax)
    (draw_chances if stochastic else draw_choices)(board, chances[board.floor])
    in_percent = any(text.get_gid() == "chance" for text in board.ax.texts)
    return board.finish(title, describe(subject, "policy" + ", in percent" * in_percent, policy))


def visits(
    subject: Subject,
    counts: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    title: str | None = None,
    colorbar: bool = True,
) -> Axes:
    """How many steps were taken from each cell, on a logarithmic scale."""
    layout = layout_of(subject)
    n_states = layout.walls.size
    shapes = (n_states,), (n_states, len(layout.actions)), layout.shape
    table = table_of(subject, "visit_counts", counts, *shapes)
    if not (valid := np.isfinite(table) & (table >= 0)).all():
        raise ValueError(f"visit counts must be finite and 0 or more, not {table[~valid][0]}")
    board = draw_map(layout, ax)
    totals = table.reshape(n_states, -1).sum(axis=1)[board.floor]
    most = totals.max(initial=10)
    least = 10 ** np.floor(np.log10(totals.min(where=totals > 0, initial=most / 10)))
    scale = ScalarMappable(LogNorm(least, most), style.COUNTS)
    board.paint(np.asarray(scale.to_rgba(totals)))
    if board.roomy:
        labels = [f"{count:,.0f}" if count >= 100 else f"{count:.3g}" for count in totals]
        board.write(board.centres(board.floor), labels, fitting_share(labels, 0.8, 0.2), "count")
    if not totals.all():
        board.key["never visited"] = Patch(facecolor=style.NOTHING, edgecolor=style.FAINT)
    if colorbar:
        ticks = LogLocator(subs=(1, 2, 5) if most < 1000 * least else (1,))
        numbers = board.colour_bar(scale, "visits", ticks=ticks, format=EngFormatter(sep=""))
        numbers.set_minor_locator(NullLocator())
    return board.finish(title, describe(subject, "visits", counts))


def solution_png(solution: Solution) -> bytes | None:
    """The picture that a notebook shows for a solution, or None if its source has no grid."""
    layout = grid_layout(solution.source)
    if layout is None:
        return None
    figure = style.unlisted_figure(*figure_inches(layout))
    values(solution, ax=figure.add_subplot())
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=90, bbox_inches="tight")
    return file.getvalue()


def _least_ordinary(q: Floats, best: Flags) -> float:
    """A few disasters, such as a step off a cliff, would leave all other q in one colour."""
    finite = np.isfinite(q)
    if not finite.any():
        return -np.inf
    lower, upper = np.quantile(q[finite], (0.25, 0.75))
    return float(q[finite & (best | (q >= lower - 3 * (upper - lower)))].min())


def _draw_regions(board: Board, q: Floats, best: Flags, scale: ValueScale) -> None:
    centres, n_actions = board.centres(board.floor), len(board.moves)
    regions = np.array([action_region(move, n_actions) for move in board.moves])
    outlines = (centres[:, None, None] + regions).reshape(q.size, regions.shape[1])
    lines = {"edgecolors": "white", "linewidths": board.cell_points / 150}
    board.shapes(outlines, "q", facecolors=scale.colours(q.ravel()), **lines)

    width, most, reach = Q_LABELS[n_actions]
    for digits in 3, 2:
        labels = np.array(number_labels(q.ravel(), digits, scale.size))
        if board.fits(share := fitting_share(labels.tolist(), width, most)):
            break
    places = (centres[:, None] + reach * board.moves).ravel()
    board.write(places[best], labels[best].tolist(), share, "best q", weight="bold")
    board.write(places[~best], labels[~best].tolist(), share, "q", alpha=0.85)
    if not board.fits(share):
        dot = 0.08 * CIRCLE
        board.shapes(places[best, None] + dot, "best", color=style.INK, zorder=3)
        board.key["best action"] = style.dot(style.INK)

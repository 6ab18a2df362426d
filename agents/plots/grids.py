"""Values, q, policies and visits, drawn on the map."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ..planning import Solution
from ..planning.arrays import Floats
from . import style
from .board import Board, grid_figure_size
from .layout import grid_layout
from .marks import fitting_share, number_labels
from .subjects import Subject, choices_of, layout_of, table_of


def values(
    subject: Subject,
    values: ArrayLike | None = None,
    policy: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """The value of each cell, with an arrow for each of its best actions."""
    layout = layout_of(subject)
    table = table_of(subject, "values", values, (layout.walls.size,), layout.shape).ravel()
    choices = choices_of(subject, layout, policy)
    board = Board(layout, ax)
    shown = table[board.floor]
    finite = shown[np.isfinite(shown)]
    scale = ScalarMappable(Normalize(finite.min(initial=1e9), finite.max(initial=-1e9)), style.VALUES)
    board.paint(scale.to_rgba(shown))
    if board.roomy:
        labels = number_labels(shown, 3, abs(finite).max(initial=0))
        board.write(board.centres(board.floor) - 0.23j, labels, 0.19, "value")
        board.arrows(0.19 * (choices[board.floor] > 0), 0.13j, 0.17, centred=True)
    board.colour_bar(scale, "value")
    board.add_key()
    style.set_title(board.ax, title, "Values")
    return board.ax


def solution_png(solution: Solution) -> bytes | None:
    """The picture that a notebook shows for a solution, or None if its source has no grid."""
    layout = grid_layout(solution.source)
    if layout is None:
        return None
    # Pyplot does not know of this figure, or the notebook would show it twice.
    figure = Figure(grid_figure_size(layout), layout="constrained")
    values(solution, ax=figure.add_subplot())
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=90, bbox_inches="tight")
    return file.getvalue()

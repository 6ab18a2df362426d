"""Tables on the map."""

import numpy as np
from matplotlib.axes import Axes

from ...layout import Layout
from ...planning.arrays import Flags, Floats
from .. import style
from ..marks import CIRCLE, action_region, fitting_share
from ..scales import Scale, ValueScale
from .background import draw_map
from .board import CELL_INCHES, Board, figure_inches
from .overlays import draw_chances, draw_choices, draw_numbers

# For each number of actions, in cells: a label's width, its height, and its way from the centre.
Q_LABELS = {2: (0.4, 0.15, 0.25), 4: (0.4, 0.14, 0.28), 8: (0.28, 0.1, 0.32), 9: (0.28, 0.1, 0.32)}


class MapView:
    """With `exit_rewards`, the exits show those in place of the map's own."""

    def __init__(self, layout: Layout, exit_rewards: dict[int, float] | None = None) -> None:
        self.layout, self.exit_rewards = layout, exit_rewards
        self.shown = np.flatnonzero(layout.floor)

    def inches(self, figure: str) -> tuple[float, float]:
        return figure_inches(self.layout, 1.5 if figure == "q" else CELL_INCHES)

    def board(self, place: style.Place) -> Board:
        return draw_map(self.layout, style.split(place, 1, 1)[0], self.exit_rewards)

    def numbers(
        self, place: style.Place, numbers: Floats, choices: Floats | None, scale: Scale, bar: bool
    ) -> Axes:
        board = self.board(place)
        chosen = None if choices is None else choices[self.shown]
        draw_numbers(board, numbers[self.shown], chosen, scale)
        return board.finish(scale if bar else None)

    def policy(self, place: style.Place, chances: Floats, stochastic: bool) -> Axes:
        board = self.board(place)
        (draw_chances if stochastic else draw_choices)(board, chances[self.shown])
        return board.finish()

    def q(self, place: style.Place, q: Floats, best: Flags, bar: bool) -> Axes:
        """A triangle, half or ninth for each action. Cells too small to divide show the best."""
        board, q, best = self.board(place), q[self.shown], best[self.shown]
        if board.roomy:
            scale = ValueScale(q, least=_least_ordinary(q, best), label="q-value")
            _draw_regions(board, q, best.ravel(), scale)
        else:
            scale = ValueScale(highest := np.fmax.reduce(q, axis=1), label="best q-value")
            board.paint(scale.colours(highest))
        return board.finish(scale if bar else None)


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
    if np.isnan(q).any():
        board.key["never tried"] = style.BLANK

    width, most, reach = Q_LABELS[n_actions]
    for digits in 3, 2:
        labels = np.array(scale.texts(q.ravel(), digits))
        if board.fits(share := fitting_share(labels.tolist(), width, most)):
            break
    places = (centres[:, None] + reach * board.moves).ravel()
    board.write(places[best], labels[best].tolist(), share, "best q", weight="bold")
    board.write(places[~best], labels[~best].tolist(), share, "q", alpha=0.85)
    if not board.fits(share):
        dot = 0.08 * CIRCLE
        board.shapes(places[best, None] + dot, "best", color=style.INK, zorder=3)
        board.key["best action"] = style.dot(style.INK)

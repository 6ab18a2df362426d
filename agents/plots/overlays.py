"""Putting values and policies on a board, with as much detail as its cells have room for."""

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.patches import Patch

from ..planning.arrays import Floats
from . import style
from .board import Board
from .marks import fitting_share, number_labels

FAINTEST = 0.02  # An action with a smaller chance gets no arrow.


class ValueScale(ScalarMappable):
    """Colours and labels for numbers, spanning the finite ones of these arrays."""

    def __init__(self, *tables: Floats) -> None:
        finite = [table[np.isfinite(table)] for table in tables]
        ends = [float(end(part)) for part in finite if part.size for end in (np.min, np.max)]
        self.low, self.high = min(ends, default=0.0), max(ends, default=0.0)
        self.size = max(abs(self.low), abs(self.high))
        self.has_minus_infinity = any(np.isneginf(table).any() for table in tables)
        flat = self.high - self.low <= 1e-9 * self.size
        pad = (self.size or 1.0) / 2 if flat else 0.0
        super().__init__(Normalize(self.low - pad, self.high + pad), style.VALUES)

    def colours(self, numbers: Floats) -> Floats:
        return np.asarray(self.to_rgba(numbers))

    def add_to(self, board: Board, label: str) -> None:
        """Put the colour bar beside a board."""
        assert self.norm.vmin is not None
        board.colour_bar(self, label, extend="min" if self.norm.vmin > self.low else "neither")
        if self.has_minus_infinity:
            board.key["−∞"] = Patch(color=style.OFF_SCALE)


def draw_values(board: Board, values: Floats, chances: Floats | None, scale: ValueScale) -> None:
    """Colour and label the floor. Both arrays have a row for each floor cell."""
    board.paint(scale.colours(values))
    if not board.roomy:
        return
    labels = number_labels(values, 3, scale.size)
    share = fitting_share(labels, 0.8, 0.18 if board.fits(0.12) else 0.26)
    drop = 0 if chances is None else 0.25j
    board.write(board.centres(board.floor) - drop, labels, share, "value")
    if chances is not None:
        offset, reach = (0.14j, 0.24) if board.fits(share) else (0j, 0.42)
        board.arrows(reach * _relative(chances), offset, centred=True)


def draw_choices(board: Board, chances: Floats) -> None:
    """Equal arrows for tied actions, or where no arrow fits, a colour for each action."""
    if board.roomy:
        board.arrows(0.4 * _relative(chances), 0j, centred=True)
        return
    colours = to_rgba_array(style.ACTIONS[: chances.shape[1]])
    acting = chances.any(axis=1, keepdims=True)
    board.paint(np.where(acting, colours[chances.argmax(axis=1)], to_rgba_array(style.FLOOR)))
    for action, colour in zip(board.layout.actions, colours, strict=True):
        board.key[action.name] = Patch(color=colour)


def draw_chances(board: Board, chances: Floats) -> None:
    """An arrow for each action, as long as its chance, with that in percent if there is room."""
    if not board.roomy:
        draw_choices(board, chances)
        return
    share = 0.11 if board.fits(0.08) else 0.15
    labelled = board.fits(share) and len(board.moves) <= 4
    drawn = np.where(chances >= FAINTEST, chances, 0)
    board.arrows((0.33 if labelled else 0.46) * np.sqrt(drawn), 0j, centred=False)
    if labelled:
        cells, actions = np.nonzero(drawn)
        moves = board.moves[actions]
        beside = 0.35 * moves.real + 0.15j * abs(moves.real) + 0.4j * moves.imag
        labels = [f"{100 * chance:.0f}" for chance in chances[cells, actions]]
        places = board.centres(board.floor[cells]) + beside
        board.write(places, labels, share, "chance", color=style.WIND)


def _relative(chances: Floats) -> Floats:
    """Each chance as a share of its row's largest."""
    shares: Floats = chances / np.maximum(chances.max(axis=1, keepdims=True), FAINTEST)
    return np.where(chances >= FAINTEST, shares, 0)

"""Putting values and policies on a board, with as much detail as its cells have room for."""

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch

from ...planning.arrays import Floats
from .. import style
from ..marks import fitting_share
from ..scales import Scale
from .board import Board

FAINTEST = 0.02  # An action with a smaller chance gets no arrow.


def draw_numbers(board: Board, numbers: Floats, chances: Floats | None, scale: Scale) -> None:
    """Colour and label the floor. Both arrays have a row for each floor cell."""
    board.paint(scale.colours(numbers))
    if np.ma.is_masked(scale.norm(numbers)) or np.isnan(numbers).any():
        board.key[scale.blank] = style.BLANK
    if not board.roomy:
        return
    labels = scale.texts(numbers)
    share = fitting_share(labels, 0.8, 0.21 if board.fits(0.12) else 0.26)
    drop = 0 if chances is None else 0.25j
    board.write(board.centres(board.floor) - drop, labels, share, scale.gid)
    if chances is not None:
        offset, reach = (0.15j, 0.24) if board.fits(share) else (0j, 0.47)
        board.arrows(reach * _relative(chances), offset, centred=True)


def draw_choices(board: Board, chances: Floats) -> None:
    """Equal arrows for tied actions, or where no arrow fits, a colour for each action."""
    if board.roomy:
        board.arrows((0.36 if board.fits(0.2) else 0.47) * _relative(chances), 0j, centred=True)
        return
    colours = to_rgba_array(style.ACTIONS[: chances.shape[1]])
    acting = chances.any(axis=1, keepdims=True)
    board.paint(np.where(acting, colours[chances.argmax(axis=1)], to_rgba_array(style.FLOOR)))
    for action, colour in zip(board.layout.actions, colours, strict=True):
        board.key[action.name] = Patch(color=colour)


def draw_chances(board: Board, chances: Floats) -> None:
    """Arrows whose areas go by their chances, which are given in percent if there is room."""
    if not board.roomy:
        draw_choices(board, chances)
        return
    share = 0.13
    labelled = board.fits(share) and len(board.moves) <= 4
    drawn = np.where(chances >= FAINTEST, chances, 0)
    lengths = (0.26 if labelled else 0.46) * np.sqrt(drawn / drawn.max(initial=FAINTEST))
    board.arrows(lengths, 0j, centred=False)
    if labelled:
        cells, actions = np.nonzero(drawn)
        beyond_tips = board.moves[actions] * (np.maximum(lengths[cells, actions], 0.12) + 0.12)
        labels = [f"{100 * chance:.0f}" for chance in chances[cells, actions]]
        places = board.centres(board.floor[cells]) + beyond_tips
        board.write(places, labels, share, "chance", color=style.ACCENT)


def _relative(chances: Floats) -> Floats:
    """The length of each arrow, where its area goes by its chance and a cell's longest is 1."""
    shares = chances / np.maximum(chances.max(axis=1, keepdims=True), FAINTEST)
    return np.where(chances >= FAINTEST, np.sqrt(shares), 0)

"""Text and shapes that grow with the cells. A point is the complex number x + iy, in cells."""

import functools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import PathCollection
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import TextPath, text_to_path
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from ..planning.arrays import Floats
from .style import INK, VERBATIM

Points = NDArray[np.complex128]

DIGIT_WIDTH, DIGIT_HEIGHT = 0.62, 0.73  # As shares of the font's size.
SQUARE: Points = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2
HALF: Points = SQUARE.real / 2 + 1j * SQUARE.imag
TRIANGLE: Points = np.array([0, 0.5 - 0.5j, 0.5 + 0.5j])
CIRCLE: Points = np.exp(2j * np.pi * np.linspace(0, 1, 25))
ARROW = np.array([1, 0.58 + 0.25j, 0.63 + 0.06j, 0.06j, -0.06j, 0.63 - 0.06j, 0.58 - 0.25j])


class CellText(Text):
    """Text whose size is a share of a cell's, so that it fits however the figure is resized."""

    def __init__(self, at: complex, text: str, share: float, **look: Any) -> None:
        look = {"ha": "center", "va": "center_baseline", "color": INK, **VERBATIM, **look}
        super().__init__(at.real, at.imag, text, in_layout=False, **look)
        self.share = share

    def draw(self, renderer: RendererBase) -> None:
        (left, _), (right, _) = self.get_transform().transform([(0, 0), (1, 0)])
        points = abs(right - left) / renderer.points_to_pixels(1.0)
        self.get_fontproperties().set_size(self.share * float(points))
        super().draw(renderer)


class Letters(PathCollection):
    """Many short texts, sized as `CellText` is, in one shape. It is drawn far sooner."""

    def __init__(self, ax: Axes, places: Iterable[complex], texts: list[str], share: float) -> None:
        outlines, corners = [], []
        for place, text in zip(places, texts, strict=True):
            glyphs = [_glyph(character) for character in text.replace("-", "−")]
            ends = np.cumsum([0, *(width for _, width in glyphs)])
            outlines += [outline for outline, _ in glyphs]
            corners += list(place + share * (ends[:-1] - ends[-1] / 2))
        super().__init__(outlines, offsets=as_xy(np.array(corners, complex)), zorder=4)
        self.set(offset_transform=ax.transData, facecolor=INK, linewidth=0, snap=False)
        self.set_in_layout(False)
        self.share = share

    def draw(self, renderer: RendererBase) -> None:
        (left, _), (right, _) = self.get_offset_transform().transform([(0, 0), (self.share, 0)])
        self.set_transform(Affine2D().scale(right - left))
        super().draw(renderer)


def fitting_share(texts: list[str], width: float, most: float) -> float:
    """The size of text, up to `most`, at which all of these fit in `width`. All are in cells."""
    return min(most, width / (DIGIT_WIDTH * max([1, *map(len, texts)])))


def number_labels(numbers: Floats, digits: int, scale: float) -> list[str]:
    """Numbers up to `scale` get the decimals that give it `digits` digits; larger ones, fewer.

    NaN, which stands for what is not known, gets no label.
    """
    if scale >= 1 and np.allclose(numbers, numbers.round(), rtol=0, atol=1e-7, equal_nan=True):
        digits = 0
    return [_number_label(number, digits, scale or 0.1) for number in numbers]


def arrow_outlines(tails: Points, tips: Points) -> Points:
    """The corners of an arrow from each tail to its tip."""
    return tails[:, None] + np.outer(tips - tails, ARROW)


def action_region(move: complex, n_actions: int) -> Points:
    """The part of a cell that stands for an action: a half, a triangle or a ninth."""
    if n_actions == 2:
        return HALF + move / 4
    if n_actions == 4:
        return TRIANGLE * move
    return (SQUARE + move) / 3


def as_xy(points: Points) -> Floats:
    return np.stack([points.real, points.imag], axis=-1)


@functools.cache
def _glyph(character: str) -> tuple[Path, float]:
    """The outline and the width of a character of size 1, with a digit's middle at height 0."""
    font = FontProperties(size=100)
    within, without = (
        text_to_path.get_text_width_height_descent(text, font, False)[0]
        for text in (f"0{character}0", "00")
    )
    outline = (
        Path(np.empty((0, 2))) if character.isspace() else TextPath((0, 0), character, prop=font)
    )
    unit = Affine2D().scale(0.01).translate(0, -DIGIT_HEIGHT / 2)
    return outline.transformed(unit), (within - without) / 100


def _number_label(number: float, digits: int, scale: float) -> str:
    if not math.isfinite(number):
        return "" if math.isnan(number) else str(number).replace("inf", "∞")
    before_point = math.floor(math.log10(max(abs(number), scale))) + 1
    if number and not -2 <= before_point <= 6:
        return f"{number:.1e}"
    return f"{number:z.{min(max(digits - before_point, 0), 5)}f}"

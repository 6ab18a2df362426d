"""Frames on a map, drawn quickly: the axes once, and all of a frame's labels as one shape."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PathCollection
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath, text_to_path
from matplotlib.transforms import Affine2D

from ...planning.arrays import Floats
from .. import style
from ..marks import SQUARE, Points, as_xy
from .board import Board

DIGIT_HEIGHT = 0.73  # As a share of the font's size.


class QuickBoard(Board):
    """Draws on the axes of a board, with shapes in place of its image and its text."""

    def __init__(self, board: Board) -> None:
        vars(self).update(vars(board))

    def paint(self, colours: Floats) -> None:
        if self.roomy:
            cells = self.centres(self.floor)[:, None] + SQUARE
            self.shapes(cells, "floor", facecolors=colours, zorder=1, antialiased=False)
        else:
            super().paint(colours)

    def write(self, places: Points, texts: list[str], share: float, gid: str, **look: Any) -> None:
        if not self.fits(share):
            return
        outlines, corners = [], []
        for place, text in zip(places, texts, strict=True):
            glyphs = [_glyph(character) for character in text.replace("-", "−")]
            ends = np.cumsum([0, *(width for _, width in glyphs)])
            outlines += [outline for outline, _ in glyphs]
            corners += list(place + share * (ends[:-1] - ends[-1] / 2 - 0.5j * DIGIT_HEIGHT))
        (left, _), (right, _) = self.ax.transData.transform([(0, 0), (share, 0)])
        letters = PathCollection(outlines, offsets=as_xy(np.array(corners, complex)), zorder=4)
        letters.set(offset_transform=self.ax.transData, transform=Affine2D().scale(right - left))
        letters.set(facecolor=style.INK, linewidth=0, snap=False)
        self.ax.add_collection(letters, autolim=False)

    def backdrop(self, canvas: Any) -> Callable[[], None]:
        """Draw what no frame changes. The function returned draws the rest over a copy of that."""
        self.ax.title.set_text(" ")  # A hidden title would lose its place.
        hidden = [artist for artist in self._changing() if artist is not self.ax.title]
        for artist in hidden:
            artist.set_visible(False)
        canvas.draw()
        for artist in hidden:
            artist.set_visible(True)
        still = canvas.copy_from_bbox(canvas.figure.bbox)

        def draw() -> None:
            canvas.restore_region(still)
            for artist in self._changing():
                self.ax.draw_artist(artist)

        return draw

    def _changing(self) -> list[Artist]:
        """The floor, and all that lies over it."""
        ax = self.ax
        above = [*ax.collections, *ax.texts, *ax.patches, *ax.lines, *ax.spines.values(), ax.title]
        return [self.image] * (not self.roomy) + sorted(above, key=lambda artist: artist.zorder)


@functools.cache
def _glyph(character: str) -> tuple[Path, float]:
    """The outline and the width of a character of size 1."""
    font = FontProperties(size=100)
    pair, last = (
        text_to_path.get_text_width_height_descent(text, font, False)[0]
        for text in (f"0{character}0", "00")
    )
    return TextPath((0, 0), character, prop=font).transformed(Affine2D().scale(0.01)), (
        pair - last
    ) / 100

"""Frames on a map, drawn quickly: the axes once, and all of a frame's labels as one shape."""

from collections.abc import Callable
from typing import Any

from matplotlib.artist import Artist

from ...planning.arrays import Floats
from ..marks import SQUARE, Letters, Points
from .board import Board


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
        if self.fits(share):
            self.ax.add_collection(Letters(self.ax, places, texts, share), autolim=False)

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

"""Frames of values and policies, as a GIF or as a page with a slider."""

import io
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from gridworld_env import checks

from ..files import replacing
from ..planning.arrays import Floats
from . import player, style
from .files import ANIMATION_SUFFIXES, check_path
from .maps.board import Board
from .maps.film import QuickBoard
from .maps.overlays import draw_numbers
from .maps.view import MapView
from .problems.plane import PlaneView
from .scales import ValueScale
from .subjects import Known
from .tables import draw_values
from .views import view_of

SCREEN = 1920, 1080  # Pixels that a frame fills, one way or the other.
HOLD = 6  # A GIF rests on its last frame for this many.


class Frame(NamedTuple):
    """A moment, with a row for each state that is shown: on a map, each floor cell."""

    title: str
    values: Floats
    choices: Floats | None


class Animation:
    """Frames on one colour scale. It plays in a notebook."""

    def __init__(self, known: Known, name: str, ax: Axes | None, fps: int = 4) -> None:
        self.name, self.frames, self.fps = name, list[Frame](), fps
        self._known, self._view = known, view_of(known)
        self._place = ax or style.unlisted_figure(*self._view.inches("both"))
        self._board: Board | None = None
        if isinstance(self._view, PlaneView):
            self._view.is_filmed = True
        elif isinstance(self._view, MapView):
            self._board = self._view.board(self._place)
            self.ax = self._board.ax
            self._background = {*self.ax.collections, *self.ax.texts}

    def frame(self, title: str, values: Floats, choices: Floats | None) -> Frame:
        """A frame from tables by state, without the arrows that it has no room for."""
        shown = self._view.shown
        if choices is None or (self._board and not self._board.roomy):
            return Frame(title, values[shown], None)
        return Frame(title, values[shown], choices[shown])

    def finish(self, frames: list[Frame]) -> "Animation":
        self.frames, self._scale = frames, ValueScale(*(frame.values for frame in frames))
        if self._board:
            self._board.finish(self._scale)
            style.entitle(self.ax, self.ax, max((frame.title for frame in frames), key=len), "")
        self.show(-1)
        return self

    def show(self, index: int) -> None:
        """Draw one frame on `ax`."""
        frame = self.frames[index]
        if self._board:
            self._show_on(self._board, frame)
            return
        n_states, n_actions = self._known.shape
        values, choices = np.full(n_states, np.nan), np.zeros((n_states, n_actions))
        values[self._view.shown] = frame.values
        choices[self._view.shown] = 0 if frame.choices is None else frame.choices
        self._place.clear()
        known = replace(self._known, values=values, best=None, chances=choices)
        self.ax = draw_values(known, self._view, self._place, frame.title, True, self._scale)

    def save(self, path: str | os.PathLike[str], fps: int | None = None) -> None:
        """Write a GIF, or an HTML page with a slider that needs no other file and no network."""
        file, fps = check_path(path, ANIMATION_SUFFIXES), self.fps if fps is None else fps
        if not 1 <= checks.whole_number("fps", fps) <= 50:
            raise ValueError(f"fps must be from 1 to 50, not {fps}")
        first, *rest = self._images
        with replacing(file, binary=True) as out:
            if file.suffix.lower() == ".gif":
                times = [1000 // fps] * len(rest) + [HOLD * 1000 // fps]
                options = {"duration": times, "loop": 0, "optimize": False}
                first.save(out, "GIF", save_all=True, append_images=rest, **options)
            else:
                out.write(player.page(self.name, self._player(fps, "88vh")).encode())

    def _repr_html_(self) -> str:
        return self._player(self.fps, "28em")

    def _player(self, fps: int, height: str) -> str:
        return player.player(self.name, map(_png, self._images), fps, height)

    def _show_on(self, board: Board, frame: Frame) -> None:
        for artist in {*self.ax.collections, *self.ax.texts} - self._background:
            artist.remove()
        draw_numbers(board, frame.values, frame.choices, self._scale)
        self.ax.title.set_text(frame.title)

    @cached_property
    def _images(self) -> list[Image.Image]:
        """Every frame, in one palette, so that nothing flickers."""
        figure = self.ax.figure.figure
        usual = figure.canvas, figure.dpi
        try:
            figure.dpi = min(np.divide(SCREEN, figure.get_size_inches()))
            canvas, images = FigureCanvasAgg(figure), list[Image.Image]()
            for _ in self._draw_backwards(canvas):
                pixels = Image.fromarray(np.asarray(canvas.renderer.buffer_rgba())).convert("RGB")
                palette = images[0] if images else _palette(pixels, self._scale)
                images.append(pixels.quantize(palette=palette, dither=Image.Dither.NONE))
        finally:
            figure.set_canvas(usual[0])
            figure.dpi = usual[1]
            self.show(-1)
        return images[::-1]

    def _draw_backwards(self, canvas: FigureCanvasAgg) -> Iterator[None]:
        """The last frame has the most in it, so it settles the layout and the palette."""
        if self._board is None:
            for index in reversed(range(len(self.frames))):
                self.show(index)
                yield canvas.draw()  # type: ignore[no-untyped-call]
            return
        board = QuickBoard(self._board)
        self._show_on(board, self.frames[-1])
        canvas.figure.draw_without_rendering()
        canvas.figure.set_layout_engine("none")  # Or the map would shift as its title changes.
        draw = board.backdrop(canvas)
        for frame in reversed(self.frames):
            self._show_on(board, frame)
            yield draw()


def _palette(frame: Image.Image, scale: ValueScale) -> Image.Image:
    """The colours of a frame, and those that the others may take from the scale."""
    spread = scale.cmap(np.linspace(0, 1, 96), bytes=True)[:, :3].ravel().tolist()
    own = frame.quantize(159, Image.Quantize.FASTOCTREE).getpalette() or []
    colours = np.reshape([255, 255, 255, *spread, *own[: 3 * 159]], (-1, 3))
    colours[colours.min(axis=1) > 247] = 255  # Or the paper would show against a white slide.
    palette = Image.new("P", (1, 1))
    palette.putpalette(colours.ravel().tolist())
    return palette


def _png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=3)
    return file.getvalue()

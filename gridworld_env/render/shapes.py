"""Smooth shapes on a Pillow image, measured in cells."""

import cmath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]
Point = complex  # x + yj, in cells from the top left. Complex numbers add, scale and turn.

OVERSAMPLING = 3  # Pillow's shapes have jagged edges, so they are drawn large and shrunk.


class Pen:
    """Draws on a layer whose top left is at `corner`, with `scale` pixels to a cell."""

    def __init__(self, layer: Image.Image, corner: Point, scale: int) -> None:
        self._draw = ImageDraw.Draw(layer)
        self._corner = corner
        self._scale = scale

    def disc(self, centre: Point, radius: float, colour: Colour) -> None:
        reach = radius * (1 + 1j)
        self._draw.ellipse(self._pixels([centre - reach, centre + reach]), colour)

    def polygon(self, points: Sequence[Point], colour: Colour) -> None:
        self._draw.polygon(self._pixels(points), colour)

    def line(self, points: Sequence[Point], width: float, colour: Colour) -> None:
        self._draw.line(self._pixels(points), colour, round(width * self._scale), joint="curve")

    def arrow(self, points: Sequence[Point], width: float, colour: Colour) -> None:
        """A line with a head beyond its last point."""
        end = points[-1]
        ahead = cmath.rect(width, cmath.phase(end - points[-2]))
        self.line(points, width, colour)
        self.polygon(
            [end + 3 * ahead, end + (1.9j - 0.3) * ahead, end - (1.9j + 0.3) * ahead], colour
        )

    def text(self, centre: Point, text: str, height: float, colour: Colour) -> None:
        """Centred text, made smaller if it would not fit in a cell."""
        size = max(1, round(min(height, 1.45 / len(text)) * self._scale))
        self._draw.text(self._pixels([centre])[0], text, colour, font(size), anchor="mm")

    def _pixels(self, points: Sequence[Point]) -> list[tuple[float, float]]:
        scaled = ((point - self._corner) * self._scale for point in points)
        return [(point.real, point.imag) for point in scaled]


@contextmanager
def sketch(image: Image.Image, cell_size: int, centres: Sequence[Point]) -> Iterator[Pen]:
    """A pen for `image`, that can reach the cells around those with the given centres."""
    columns, rows = [int(p.real) for p in centres], [int(p.imag) for p in centres]
    left, top = max(min(columns) - 1, 0), max(min(rows) - 1, 0)
    width = min((max(columns) + 2) * cell_size, image.width) - left * cell_size
    height = min((max(rows) + 2) * cell_size, image.height) - top * cell_size
    layer = Image.new("RGBA", (width * OVERSAMPLING, height * OVERSAMPLING))
    yield Pen(layer, complex(left, top), cell_size * OVERSAMPLING)
    layer = layer.reduce(OVERSAMPLING)
    image.paste(layer, (left * cell_size, top * cell_size), layer)


@cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font, so that no file has to be found."""
    return ImageFont.load_default(size)

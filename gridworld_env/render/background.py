"""The picture of a world without its agent."""

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from ..maps.legend import Tile
from ..maps.terrain import Terrain
from .shapes import Colour, Pen, Point, font, sketch

# Good and bad are Okabe and Ito's green and vermilion, which colour-blind readers tell apart.
WHITE = (255, 255, 255)
INK = (52, 58, 70)
FAINT = (140, 146, 156)
LINES = (218, 216, 208)
GOOD = (0, 158, 115)
BAD = (213, 94, 0)
WIND = (150, 196, 228)
JUMP = (150, 92, 170)
FILLS = {
    "floor": (250, 249, 244),
    "start": (253, 236, 178),
    "wall": (72, 79, 94),
    "exit": FAINT,
    "cliff": (112, 52, 34),
    "jump": (232, 216, 240),
}

MIDDLE = 0.5 + 0.5j
SMALLEST_DECORATED = 8  # Pixels. A smaller cell is a plain colour.
SMALLEST_LABELLED = 16
MOST_JUMP_ARROWS = 24


def centre(world: Terrain, state: int) -> Point:
    row, column = divmod(state, world.width)
    return complex(column, row) + MIDDLE


def paint_cells(world: Terrain, size: int) -> Image.Image:
    """The map, at `size` pixels to a cell. Each distinct cell is drawn once, then copied."""
    symbols, tiles = world.grid.symbols, world.grid.tiles
    goal_rewards = np.unique(world.cell_rewards[world.goals])
    fills = [_fill(tile, tile.reward in goal_rewards) for tile in tiles]
    if size < SMALLEST_DECORATED:
        pixels = world.grid.spread(np.array(fills, np.uint8))
        return Image.fromarray(pixels.repeat(size, axis=0).repeat(size, axis=1))

    wind = np.broadcast_to(np.clip(world.settings.wind or 0, -3, 3), world.walls.shape)
    pairs = np.stack([world.grid.index_of.ravel(), wind.ravel().astype(int)])
    looks, look_of = np.unique(pairs, axis=1, return_inverse=True)
    sprites = np.array([_sprite(symbols[i], tiles[i], fills[i], push, size) for i, push in looks.T])
    rows = sprites[look_of.reshape(world.walls.shape)].transpose(0, 2, 1, 3, 4)
    image = Image.fromarray(rows.reshape(world.height * size, world.width * size, 3))
    _draw_jumps(image, world, size)
    return image


def with_axes(cells: Image.Image, world: Terrain, size: int) -> tuple[Image.Image, int]:
    """`cells` in a margin that numbers the columns and rows, and the width of that margin."""
    margin = 28
    image = ImageOps.expand(ImageOps.expand(cells, 2, INK), margin - 2, WHITE)
    draw = ImageDraw.Draw(image)
    every = next(n for n in (1, 5, 10, 50, 100, 500, 1000) if n * size >= 24)
    for x in range(every, world.width + 1, every):
        below = margin + (x - 0.5) * size, image.height - margin / 2 + 1
        draw.text(below, str(x), FAINT, font(12), anchor="mm")
    for y in range(every, world.height + 1, every):
        beside = margin / 2 - 1, image.height - margin - (y - 0.5) * size
        draw.text(beside, str(y), FAINT, font(12 if y < 1000 else 10), anchor="mm")
    return image, margin


def reward_label(reward: float) -> str:
    return f"{reward:+g}" if reward else "0"


def _fill(tile: Tile, is_goal: bool) -> Colour:
    if tile.reward and tile.kind == "exit":
        return GOOD if is_goal else BAD
    if tile.reward and tile.kind == "floor":
        return (206, 236, 224) if tile.reward > 0 else (250, 220, 198)
    return FILLS[tile.kind]


def _sprite(symbol: str, tile: Tile, fill: Colour, push: int, size: int) -> Image.Image:
    image = Image.new("RGB", (size, size), fill)
    if tile.kind not in ("wall", "cliff"):
        ImageDraw.Draw(image).line([(0, size - 1), (size - 1, size - 1), (size - 1, 0)], LINES)
    with sketch(image, size, [MIDDLE]) as pen:
        if tile.kind == "cliff":
            pen.polygon([n / 6 + (0.3j if n % 2 else 0.02j) for n in range(7)] + [1, 0], BAD)
        elif tile.kind not in ("wall", "exit"):
            _draw_wind(pen, push)
        if size >= SMALLEST_LABELLED:
            _draw_label(pen, symbol, tile, height=0.36 if size >= 40 else 0.7)
    return image


def _draw_wind(pen: Pen, push: int) -> None:
    """One chevron for each cell of push, pointing its way."""
    for n in range(abs(push)):
        middle = MIDDLE + 0.2j * (n - (abs(push) - 1) / 2)
        tip = -0.07j if push > 0 else 0.07j
        pen.line([middle - 0.18 - tip, middle + tip, middle + 0.18 - tip], 0.05, WIND)


def _draw_label(pen: Pen, symbol: str, tile: Tile, height: float) -> None:
    if tile.kind == "start":
        pen.text(MIDDLE, "S", height, (160, 120, 20))
    elif tile.reward is not None:
        colour = {"exit": WHITE, "jump": JUMP}.get(tile.kind, INK)
        pen.text(MIDDLE, reward_label(tile.reward), height, colour)
    elif tile.kind == "jump" and symbol:
        pen.text(MIDDLE, symbol, height, JUMP)


def _draw_jumps(image: Image.Image, world: Terrain, size: int) -> None:
    links = [(cell, to) for cell, cells in world.jumps.items() for to in cells if to != cell]
    if len(links) > MOST_JUMP_ARROWS:
        return
    for link in links:
        first, last = (centre(world, world.state(cell)) for cell in link)
        ahead = (last - first) / abs(last - first)
        first, last = first + 0.3 * ahead, last - 0.4 * ahead
        bow = 1j * ahead * min(1.2, abs(last - first) / 2)
        curve = [first + t * (last - first) + t * (1 - t) * bow for t in np.linspace(0, 1, 24)]
        with sketch(image, size, [first, last]) as pen:
            pen.arrow(curve, 0.04, JUMP)

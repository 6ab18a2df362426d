"""Changes to a world's map. Each gives a new `World`, or raises a message for the person."""

import dataclasses
import functools
import string
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gridworld_env import World, checks, load_world
from gridworld_env.maps.legend import STANDARD, Tile

from ..files import replacing

SLIDERS = "step_reward", "slip", "gamma"
LONGEST_SIDE = 50
MOST_BRANCHES = 200_000  # Places that cliffs and jumps lead to, summed over the cells.
LARGEST_REWARD = 1e12
MOST_FILE_BYTES = 100_000

FLOOR, START = Tile("floor"), Tile("start")
SYMBOLS = {FLOOR: ".", START: "S", Tile("wall"): "#", Tile("cliff"): "C"}
LETTERS = [letter for letter in string.ascii_uppercase if letter not in STANDARD]


built_in = functools.cache(load_world)


def checked(world: World) -> World:
    """`world`, if it is small enough to be solved at every edit."""
    _check_size(world.width, world.height)
    if max(abs(world.cell_rewards).max(), abs(world.settings.bump_reward)) > LARGEST_REWARD:
        raise ValueError(f"The lab takes rewards of up to {LARGEST_REWARD:g} either way")
    near_cliffs = min(world.floor.sum(), len(world.moves) * world.cliffs.sum())
    if near_cliffs * world.starts.sum() + sum(map(len, world.jumps.values())) > MOST_BRANCHES:
        raise ValueError("Cliffs and jumps lead to too many cells for the lab. Mark fewer starts")
    return world


def tiles_of(world: World) -> list[Tile]:
    """The tile of each state."""
    return [world.grid.tiles[index] for index in world.grid.index_of.flat]


def paint(world: World, states: Iterable[int], kind: str, reward: float = 1.0) -> World:
    """Make these cells floor, walls, cliffs, starts, or exits that pay `reward`."""
    kinds: dict[str, Tile] = {tile.kind: tile for tile in SYMBOLS}
    tile = (
        Tile("exit", checks.number("an exit's reward", reward)) if kind == "exit" else kinds[kind]
    )
    tiles = tiles_of(world)
    for state in states:
        tiles[checked_state(world, state)] = tile
    return _rebuilt(world, tiles, world.width)


def move(world: World, origin: int, target: int) -> World:
    """Carry what is in one cell to another, leaving floor."""
    tiles = tiles_of(world)
    carried, tiles[origin] = tiles[checked_state(world, origin)], FLOOR
    tiles[checked_state(world, target)] = carried
    return _rebuilt(world, tiles, world.width)


def start_at(world: World, target: int) -> World:
    """Make one cell the only start."""
    tiles = [FLOOR if tile == START else tile for tile in tiles_of(world)]
    tiles[checked_state(world, target)] = START
    return _rebuilt(world, tiles, world.width)


def resize(world: World, width: int, height: int) -> World:
    """Add or remove cells at the top and the right, so that the others keep their names."""
    _check_size(checks.whole_number("width", width), checks.whole_number("height", height))
    old = {world.cell(state): tile for state, tile in enumerate(tiles_of(world))}
    cells = [(x, y) for y in range(height, 0, -1) for x in range(1, width + 1)]
    return _rebuilt(world, [old.get(cell, FLOOR) for cell in cells], width)


def respelt(world: World) -> World:
    """An equal world, whose map uses only the standard symbols and capital letters."""
    return _rebuilt(world, tiles_of(world), world.width)


def read_upload(name: str, content: bytes) -> World:
    """The world in a file that the page has sent. `name` is never used as a path."""
    if len(content) > MOST_FILE_BYTES:
        raise ValueError(f"{name} is past the lab's limit of {MOST_FILE_BYTES:,} bytes")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "world.toml" if name.lower().endswith(".toml") else "world.txt")
        with replacing(path, binary=True) as file:
            file.write(content)
        try:
            return World.from_file(path)
        except ValueError as error:
            raise ValueError(str(error).replace(str(path), name)) from None


def checked_state(world: World, state: int) -> int:
    return world.state(world.cell(state))


def _check_size(width: int, height: int) -> None:
    if not (1 <= width <= LONGEST_SIDE and 1 <= height <= LONGEST_SIDE):
        raise ValueError(
            f"The lab takes worlds of 1 to {LONGEST_SIDE} cells a side, not {width} by {height}"
        )


def _rebuilt(world: World, tiles: list[Tile], width: int) -> World:
    height = len(tiles) // width
    if not any(tile.kind in ("floor", "start", "jump") for tile in tiles):
        raise ValueError("A world needs at least one cell of floor")
    for x, y in {cell for tile in tiles for cell in tile.to}:
        if x > width or y > height or tiles[(height - y) * width + x - 1].kind in ("wall", "cliff"):
            raise ValueError(f"A jump leads to ({x}, {y}). Erase the jump first")

    symbols, legend = dict(SYMBOLS), dict[str, Any]()
    for tile in dict.fromkeys(tiles):
        if tile.kind == "exit":
            symbols[tile] = f"{tile.reward:+}".removesuffix(".0")
        elif tile not in symbols:
            lap, place = divmod(len(legend), len(LETTERS))
            symbols[tile] = f"{LETTERS[place]}{lap or ''}"
            entry = {"reward": tile.reward, "to": tile.to or None}
            legend[symbols[tile]] = {key: v for key, v in entry.items() if v is not None}
    room = max(map(len, symbols.values()))
    words = [symbols[tile].rjust(room) for tile in tiles]
    text = "\n".join(" ".join(words[first:][:width]) for first in range(0, len(words), width))
    wind = world.settings.wind and (world.settings.wind + (0,) * width)[:width]
    return World(text, dataclasses.replace(world.settings, legend=legend, wind=wind))

"""Seeded mazes of any size, in which every floor cell has a way to the exit."""

from typing import Any

import numpy as np

from .. import checks
from ..maps.reading import check_size
from ..maps.terrain import Mask
from .world import World


def maze(
    width: int, height: int, *, seed: int = 0, walls: float | None = None, **settings: Any
) -> World:
    """A maze from a start at the bottom left to an exit of +1 at the top right.

    By default it is corridors, with one route between any two cells. With `walls`, that share of
    the cells is walled at random instead; then one route is cleared and sealed pockets are filled.
    Other keywords are the world's settings.
    """
    width = checks.whole_number("width", width, least=1)
    height = checks.whole_number("height", height, least=1)
    if width * height < 2:
        raise ValueError("a 1 x 1 maze has no room for a start and an exit; it needs two cells")
    check_size(width, height)
    rng = np.random.default_rng(checks.whole_number("seed", seed, least=0))
    if walls is None:
        is_open = _corridors(width, height, rng)
    else:
        is_open = _scattered(width, height, checks.fraction("walls", walls), rng)

    symbols = np.where(is_open, b".", b"#")
    symbols[0, 0], symbols[-1, -1] = b"S", b"G"
    return World.from_text(b"\n".join(map(bytes, symbols[::-1])).decode(), **settings)


def _corridors(width: int, height: int, rng: np.random.Generator) -> Mask:
    """Rooms on every other row and column, joined by the doors of a random spanning tree."""
    from scipy.sparse import coo_array, csgraph

    rows, columns = (height + 1) // 2, (width + 1) // 2
    rooms = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    near = np.concatenate([rooms[:, :-1].ravel(), rooms[:-1].ravel()])
    far = np.concatenate([rooms[:, 1:].ravel(), rooms[1:].ravel()])
    costs = 1.0 + rng.permutation(len(near))  # Distinct costs have one cheapest tree.
    graph = coo_array((costs, (near, far)), shape=(rooms.size, rooms.size))
    near, far = csgraph.minimum_spanning_tree(graph).nonzero()

    is_open = np.zeros((2 * rows - 1, 2 * columns - 1), dtype=bool)
    is_open[::2, ::2] = True
    is_open[near // columns + far // columns, near % columns + far % columns] = True
    return is_open[np.ix_(_stretched(height), _stretched(width))]


def _stretched(size: int) -> list[int]:
    """Rooms and walls alternate to an odd size. An even one has one wall twice as thick."""
    lines = list(range(size - 1 + size % 2))
    return lines if size % 2 else sorted([*lines, min(1, size - 2)])


def _scattered(width: int, height: int, share: float, rng: np.random.Generator) -> Mask:
    from scipy import ndimage

    is_open = rng.random((height, width)) >= share
    goes_up = rng.permutation(width + height - 2) < height - 1
    is_open[0, 0] = is_open[goes_up.cumsum(), (~goes_up).cumsum()] = True
    regions, _ = ndimage.label(is_open)
    return np.asarray(regions == regions[0, 0])

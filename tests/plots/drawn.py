"""Reads back what a figure shows, by cell (x, y)."""

from collections import defaultdict
from itertools import combinations

import numpy as np
from matplotlib.colors import to_hex

from gridworld_env.maps.settings import COMPASS

DIRECTIONS = {action.move: action.arrow for action in COMPASS}


def cell_of(point):
    return round(point[0]), round(point[1])


def direction(offset):
    return DIRECTIONS[tuple(np.sign(np.round(offset, 6)).astype(int))]


def texts(ax, *gids):
    return [text for text in ax.texts if text.get_gid() in gids]


def labels(ax, gid):
    return {cell_of(text.get_position()): text.get_text() for text in texts(ax, gid)}


def action_labels(ax, *gids):
    """The text for each cell and direction."""
    found = {}
    for text in texts(ax, *gids):
        cell = cell_of(text.get_position())
        found[cell, direction(np.subtract(text.get_position(), cell))] = text.get_text()
    return found


def polygons(ax, gid):
    shapes = (shape for shape in ax.collections if shape.get_gid() == gid)
    return [path.vertices[:-1] for shape in shapes for path in shape.get_paths()]


def marked(ax, gid):
    return {cell_of(corners.mean(axis=0)) for corners in polygons(ax, gid)}


def arrow_lengths(ax):
    lengths = {}
    for corners in polygons(ax, "arrows"):
        tip, tail = corners[0], corners[3:5].mean(axis=0)
        lengths[cell_of(tail), direction(tip - tail)] = np.hypot(*(tip - tail))
    return lengths


def arrows(ax):
    found = defaultdict(str)
    for cell, arrow in arrow_lengths(ax):
        found[cell] += arrow
    return dict(found)


def colour(ax, cell):
    """The colour that the map has at this point of the axes."""
    (image,) = ax.images
    assert image.origin == "upper"
    left, _, _, top = image.get_extent()
    return to_hex(image.get_array()[int(top - cell[1]), int(cell[0] - left)] / 255)


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def overlapping(ax):
    ax.figure.draw_without_rendering()
    boxes = [(text.get_text(), text.get_window_extent()) for text in ax.texts]
    return [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)]

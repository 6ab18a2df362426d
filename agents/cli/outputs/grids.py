"""States laid out as text: on a map, or on the two axes of their names."""

from collections.abc import Callable

from ...layout import Layout
from ...planning.arrays import Flags
from ...plots.problems.states import Plane
from . import terminal


def grid_lines(grid: Layout, label: Callable[[int], str], gap: int = 2) -> list[str]:
    """The map with `label(state)` in each open cell, and numbered rows and columns."""
    height, width = grid.shape

    def cell(state: int) -> str:
        if grid.walls.flat[state]:
            return "#"
        return "C" if grid.cliffs.flat[state] else terminal.printable(label(state))

    rows = [[cell(row * width + x) for x in range(width)] for row in range(height)]
    sizes = [max(map(len, column)) for column in zip(*rows, strict=True)]
    if gap > 1:
        sizes = [max(*sizes, len(str(width)))] * width
    numbers = [str(x)[-size:] for x, size in enumerate(sizes, 1)]
    names, margin = [*map(str, range(height, 0, -1)), ""], len(str(height))
    return [
        name.rjust(margin) + " " + "".join(map(lambda c, size: c.rjust(size + gap), row, sizes))
        for name, row in zip(names, [*rows, numbers], strict=True)
    ]


def policy_label(grid: Layout, chosen: Flags) -> Callable[[int], str]:
    """Labels a cell with an arrow for each action that is `chosen` there."""

    def label(state: int) -> str:
        if grid.exits.flat[state]:
            return grid.exit_label(state)
        if chosen[state].all():
            return "*"
        arrows = (
            action.arrow for action, on in zip(grid.actions, chosen[state], strict=True) if on
        )
        return "".join(arrows) or "."

    return label


def plane_lines(plane: Plane, label: Callable[[int], str], gap: int) -> list[str]:
    """A table for each panel, with `label(state)` in each cell."""
    places = zip(plane.panel.tolist(), plane.row.tolist(), plane.column.tolist(), strict=True)
    cells = dict(zip(places, (terminal.printable(label(s)) for s in plane.shown), strict=True))
    tops, sides = plane.across.texts, plane.up.texts
    size, margin = gap + max(map(len, [*tops, *cells.values()])), max(map(len, sides))
    lines = [f"Rows: {plane.up.title}. Columns: {plane.across.title}."]
    for panel, heading in enumerate(plane.headings):
        lines += ["", heading] * bool(heading)
        for row, side in reversed(list(enumerate(sides))):
            texts = (cells.get((panel, row, column), "") for column in range(len(tops)))
            lines.append((side.rjust(margin) + "".join(t.rjust(size) for t in texts)).rstrip())
        lines.append(" " * margin + "".join(top.rjust(size) for top in tops))
    return lines

"""The actions of a gridworld."""

from typing import NamedTuple

Move = tuple[int, int]  # (dx, dy), with y up


class Action(NamedTuple):
    name: str
    arrow: str
    move: Move


COMPASS = (
    Action("up", "↑", (0, 1)),
    Action("right", "→", (1, 0)),
    Action("down", "↓", (0, -1)),
    Action("left", "←", (-1, 0)),
    Action("up-right", "↗", (1, 1)),
    Action("down-right", "↘", (1, -1)),
    Action("down-left", "↙", (-1, -1)),
    Action("up-left", "↖", (-1, 1)),
    Action("stay", "○", (0, 0)),
)
ACTION_SETS = {2: (COMPASS[3], COMPASS[1]), 4: COMPASS[:4], 8: COMPASS[:8], 9: COMPASS}


def turned(move: Move) -> tuple[Move, Move, Move, Move]:
    """`move` as intended, turned left, turned right and reversed."""
    dx, dy = move
    return (dx, dy), (-dy, dx), (dy, -dx), (-dx, -dy)

"""Room for short-lived rows of numbers, since making an array costs more than a whole step."""

import numpy as np

from .arrays import Floats
from .part import Part

ROWS = 8


class Scratch(Part):
    """Hands out its rows in turn, so that a rule can hold several at once."""

    def __init__(self, width: int) -> None:
        self.rows, self.turn = np.zeros((ROWS, width)), 0

    def row(self) -> Floats:
        self.turn = (self.turn + 1) & (ROWS - 1)
        row: Floats = self.rows[self.turn]
        return row

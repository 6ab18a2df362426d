"""Which actions are available in each state."""

import math

import numpy as np

from ..arrays import Flags, Floats, State
from ..part import Part, saved

SPARE_ROWS = 16


class ActionMask(Part):
    """Unless it is `restricted`, all actions are available, and compiled code does not look."""

    _saved = saved("flags", "restricted")
    _never_changes = frozenset({"n_actions", "restricted"})

    def __init__(self, n_states: int, n_actions: int) -> None:
        self.n_actions, self.restricted = n_actions, False
        self.flags = np.ones((n_states, n_actions), np.bool)
        self.spare_rows, self.turn = np.zeros((SPARE_ROWS, n_actions)), 0

    def spare_row(self) -> Floats:
        """Room for a number for each action, since making an array costs more than a whole step.

        The rows are handed out in turn, so this one will soon be written over.
        """
        self.turn = (self.turn + 1) & (SPARE_ROWS - 1)
        row: Floats = self.spare_rows[self.turn]
        return row

    def flags_in(self, state: State) -> Flags | Floats:
        return state[-self.n_actions :] if isinstance(state, np.ndarray) else self.flags[state]

    def allows(self, state: State, action: int) -> bool:
        return not self.restricted or bool(self.flags_in(state)[action])

    def count(self, state: State) -> int:
        """How many actions are available."""
        if not self.restricted:
            return self.n_actions
        total = 0
        for action in range(self.n_actions):
            total += self.allows(state, action)
        return total

    def masked(self, scores: Floats, state: State) -> Floats:
        """`scores`, with -inf for each unavailable action."""
        if not self.restricted:
            return scores
        row, flags = self.spare_row(), self.flags_in(state)
        for action in range(self.n_actions):
            row[action] = scores[action] if flags[action] else -math.inf
        return row

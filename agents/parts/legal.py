"""Which actions are available in each state."""

import math
from typing import Any

import numpy as np

from ..compiling import compiled_as
from .arrays import Floats, State
from .part import Part, declare
from .scratch import Scratch


@compiled_as(lambda flags, state: lambda flags, state: flags[state])
def _flags_in(flags: Any, state: State) -> Any:
    return state[-flags.shape[1] :] if isinstance(state, np.ndarray) else flags[state]


class Legal(Part):
    """Until it is `restricted`, all actions are, and compiled code does not look."""

    stored = declare("flags", "restricted")
    never_changes = frozenset({"n_actions", "restricted"})

    def __init__(self, n_states: int, n_actions: int) -> None:
        self.n_actions, self.restricted = n_actions, False
        self.flags = np.ones((n_states, n_actions), np.bool)
        self.scratch = Scratch(n_actions)

    def allows(self, state: State, action: int) -> bool:
        if not self.restricted:
            return True
        return bool(_flags_in(self.flags, state)[action])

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
        row, flags = self.scratch.row(), _flags_in(self.flags, state)
        for action in range(self.n_actions):
            row[action] = scores[action] if flags[action] else -math.inf
        return row

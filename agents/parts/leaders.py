"""Breaks ties between action values in favour of the action that got there first."""

from typing import Any

import numpy as np

from .arrays import Floats, Integers
from .part import Part, declare


class Leaders(Part):
    """With no discount and no step cost, walking into a wall comes to tie with the way out.

    But it can only copy a value that another action has already reached.
    """

    stored = declare("records", "actions")

    def __init__(self, n_states: int) -> None:
        self.records = np.zeros(n_states)  # The highest value yet, if above 0.
        self.actions = np.zeros(n_states, np.int64)

    def note(self, state: int, action: int, value: float) -> None:
        if value > self.records[state]:
            self.records[state], self.actions[state] = value, action

    def adopt(self, q: Floats, policy: Integers) -> None:
        """Take it that the actions of `policy` were first to their values."""
        self.records[:], self.actions[:] = q.max(axis=1).clip(0), policy

    def greedy(self, rows: Floats, states: Any) -> Integers:
        """The best action in each of `states`, whose action values are `rows`."""
        leaders = self.actions[states]
        led = np.take_along_axis(rows, np.expand_dims(leaders, -1), axis=-1)[..., 0]
        return np.asarray(np.where(led == rows.max(axis=-1), leaders, rows.argmax(axis=-1)))

"""Where estimates are kept: what a rule can ask of any representation, and the table."""

import math
from typing import Any

import numpy as np

from ..compiling import compiled_as
from .arrays import Flags, Floats, State
from .gradient import Gradient
from .legal import Legal
from .part import Part, declare


def _compiled_look_up(values: Any, key: Any) -> Any:
    from numba import types

    if isinstance(key, types.BaseTuple):
        return lambda values, key: values.row(key[0])[key[1]]
    return lambda values, key: values.by_state(key)


@compiled_as(_compiled_look_up)
def _look_up(values: "Values", key: Any) -> Any:
    return (values.table()[:, 0] if values.of_states else values.table())[key]


class Values(Part):
    """A function v(s, a) of some `weights`. State values are those of a single action 0."""

    never_changes = frozenset({"of_states"})

    weights: Floats
    legal: Legal
    scale: float  # What a change of 1 in the function's raw output is worth.
    of_states: bool
    n_inputs: int  # The rows of `weights` that a state feeds directly.

    def row(self, state: State) -> Floats:
        """v(state, ·), with -inf for unavailable actions. Do not write to it, or keep it."""
        raise NotImplementedError

    def value(self, state: State, action: int) -> float:
        """v(state, action)."""
        raise NotImplementedError

    def correct(self, state: State, action: int, size: float, error: float) -> None:
        """w ← w + size · error · ∇v(state, action)."""
        raise NotImplementedError

    def move(self, pair: tuple[State, int], target: float, size: float) -> tuple[float, float]:
        """Move v(state, action) toward `target`, and return it before and after."""
        state, action = pair
        old = self.value(state, action)
        self.correct(state, action, size, target - old)
        return old, self.value(state, action)

    def __getitem__(self, key: Any) -> Any:
        return _look_up(self, key)

    def by_state(self, state: State) -> Any:
        if self.of_states:
            return self.value(state, 0)
        return self.row(state).copy()

    def mark(self, z: Gradient, state: State, action: int, size: float, error: float) -> None:
        """z ← z + size · ∇v(state, action), for `error` and later ones to be applied along."""
        raise NotImplementedError

    def unmark(self, z: Gradient, state: State, action: int) -> None:
        """Set z to 0 for the weights that v(state, action) depends on."""
        raise NotImplementedError

    def add_gradient(self, total: Gradient, state: State, slopes: Floats, size: float) -> None:
        """total ← total + Σ slopes[a] ∇v(state, a), to be climbed with this step size."""
        raise NotImplementedError

    def table(self) -> Floats:
        """v for every state and action. Only a `Table` gives one that can be written to."""
        raise NotImplementedError

    def assign(self, table: Floats) -> None:
        """Take on these values."""
        raise TypeError("only a table can be assigned; with features or hidden, v is computed")

    def restrict(self, states: Any, unavailable: Flags, forget: bool) -> None:
        """These actions are unavailable in `states`. If told to `forget`, a table holds -inf."""

    def share(self, state: State, action: int) -> None:
        """In a table, give every available action in `state` the value of this one."""


class Table(Values):
    """One weight for each state and action."""

    stored = declare("weights")
    scale = 1.0

    def __init__(self, legal: Legal, start: float) -> None:
        self.legal, self.start, self.n_inputs = legal, start, len(legal.flags)
        self.weights = np.full(legal.flags.shape, start)

    def row(self, state: State) -> Floats:
        if self.legal.restricted:  # An environment's mask may differ from one visit to the next.
            return self.legal.masked(self.weights[state], state)
        row: Floats = self.weights[state]
        return row

    def value(self, state: State, action: int) -> float:
        return float(self.weights[state, action])

    def correct(self, state: State, action: int, size: float, error: float) -> None:
        self.weights[state, action] += size * error

    def mark(self, z: Gradient, state: State, action: int, size: float, error: float) -> None:
        z.sums[state, action] += size
        z.include(state, 1.0)

    def unmark(self, z: Gradient, state: State, action: int) -> None:
        z.sums[state, action] = 0.0

    def add_gradient(self, total: Gradient, state: State, slopes: Floats, size: float) -> None:
        for action in range(self.legal.n_actions):
            total.sums[state, action] += slopes[action]
        total.include(state, size)

    def table(self) -> Floats:
        return self.weights

    def assign(self, table: Floats) -> None:
        self.weights[:] = table

    def restrict(self, states: Any, unavailable: Flags, forget: bool) -> None:
        rows = self.weights[states]
        is_blank = rows == -math.inf
        rows = np.where(is_blank, self.start, rows)
        self.weights[states] = np.where(unavailable & (is_blank | forget), -math.inf, rows)

    def share(self, state: State, action: int) -> None:
        for other in range(self.legal.n_actions):
            if self.legal.allows(state, other):
                self.weights[state, other] = self.weights[state, action]


class Twins(Values):
    """Two estimates that learn apart, and are read as their mean."""

    stored = declare("first", "second")

    def __init__(self, first: Values, second: Values) -> None:
        self.first, self.second, self.legal, self.of_states = first, second, first.legal, False

    def row(self, state: State) -> Floats:
        first, second = self.first.row(state), self.second.row(state)
        mean = self.legal.scratch.row()
        for action in range(self.legal.n_actions):
            mean[action] = (first[action] + second[action]) / 2
        return mean

    def value(self, state: State, action: int) -> float:
        return (self.first.value(state, action) + self.second.value(state, action)) / 2

    def correct(self, state: State, action: int, size: float, error: float) -> None:
        self.first.correct(state, action, size, error)
        self.second.correct(state, action, size, error)

    def table(self) -> Floats:
        mean = (self.first.table() + self.second.table()) / 2
        mean.flags.writeable = False
        return mean

    def assign(self, table: Floats) -> None:
        self.first.assign(table)
        self.second.assign(table)

    def restrict(self, states: Any, unavailable: Flags, forget: bool) -> None:
        self.first.restrict(states, unavailable, forget)
        self.second.restrict(states, unavailable, forget)

    def share(self, state: State, action: int) -> None:
        self.first.share(state, action)
        self.second.share(state, action)

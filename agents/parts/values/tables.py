"""Where estimates are kept: what a rule can ask of any representation, and the table."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ...compiling import compiled_as
from ..acting.mask import ActionMask
from ..arrays import Flags, Floats
from ..part import Part, saved
from .gradient import Gradient

if TYPE_CHECKING:
    from numba.types import Type as NumbaType

Entry = int | tuple[int, int]  # An index into state values, or into action values.
States = int | slice


def _compiled_look_up(values: "NumbaType", key: "NumbaType") -> Callable[..., object]:
    from numba import types

    if isinstance(key, types.BaseTuple):
        return lambda values, key: values.row(key[0])[key[1]]
    return lambda values, key: values.by_state(key)


@compiled_as(_compiled_look_up)
def _look_up(values: "Values", key: Entry) -> Floats:
    """Plain Python is given whole tables, so only compiled code looks entries up."""
    raise NotImplementedError


class Values(Part):
    """A function v(s, a) of some `weights`. State values are those of a single action 0."""

    _never_changes = frozenset({"of_states"})
    _python_only = frozenset({"encode"})

    weights: Floats
    mask: ActionMask
    scale: float  # What a change of 1 in the function's raw output is worth.
    of_states: bool
    encode: Callable[[object], int] | None = None
    n_inputs: int  # The rows of `weights` that a state feeds directly.

    def row(self, state: int) -> Floats:
        """v(state, ·), with -inf for unavailable actions. Do not write to it, or keep it."""
        raise NotImplementedError

    def value(self, state: int, action: int) -> float:
        """v(state, action)."""
        raise NotImplementedError

    def correct(self, state: int, action: int, size: float, error: float) -> None:
        """w ← w + size · error · ∇v(state, action)."""
        raise NotImplementedError

    def move(self, pair: tuple[int, int], target: float, size: float) -> tuple[float, float]:
        """Move v(state, action) toward `target`, and return it before and after."""
        state, action = pair
        old = self.value(state, action)
        self.correct(state, action, size, target - old)
        return old, self.value(state, action)

    def plain_microseconds(self) -> float:
        """About what these values add to a step of plain Python."""
        return 0.0

    @compiled_as(lambda self, given: lambda self, given: given)
    def as_state(self, given: int) -> int:
        """The state that rules know an observation by. A state is left as it is."""
        return self.encode(given) if self.encode else given

    def __getitem__(self, key: Entry) -> float | Floats:
        return _look_up(self, key)

    def by_state(self, state: int) -> float | Floats:
        if self.of_states:
            return self.value(state, 0)
        return self.row(state).copy()

    def mark(self, z: Gradient, state: int, action: int, size: float, error: float) -> None:
        """z ← z + size · ∇v(state, action), for `error` and later ones to be applied along."""
        raise NotImplementedError

    def unmark(self, z: Gradient, state: int, action: int) -> None:
        """Set z to 0 for the weights that v(state, action) depends on."""
        raise NotImplementedError

    def add_gradient(self, total: Gradient, state: int, by_action: Floats, size: float) -> None:
        """total ← total + Σ by_action[a] ∇v(state, a), to be climbed with this step size."""
        raise NotImplementedError

    def table(self) -> Floats:
        """v for every state and action. Only a `Table` gives one that can be written to."""
        raise NotImplementedError

    def assign(self, table: Floats) -> None:
        """Take on these values."""
        raise TypeError("only a table can be assigned; with features or hidden, v is computed")

    def restrict(self, states: States, unavailable: Flags, forget: bool) -> None:
        """These actions are unavailable in `states`. If told to `forget`, a table holds -inf."""

    def share(self, state: int, action: int) -> None:
        """In a table, give every available action in `state` the value of this one."""


class Table(Values):
    """One weight for each state and action."""

    _saved = saved("weights")
    scale = 1.0

    def __init__(self, mask: ActionMask, start: float) -> None:
        self.mask, self.start, self.n_inputs = mask, start, len(mask.flags)
        self.weights = np.full(mask.flags.shape, start)

    def row(self, state: int) -> Floats:
        if self.mask.restricted:  # An environment's mask may differ from one visit to the next.
            return self.mask.masked(self.weights[state], state)
        row: Floats = self.weights[state]
        return row

    def value(self, state: int, action: int) -> float:
        return float(self.weights[state, action])

    def correct(self, state: int, action: int, size: float, error: float) -> None:
        self.weights[state, action] += size * error

    def mark(self, z: Gradient, state: int, action: int, size: float, error: float) -> None:
        z.sums[state, action] += size
        z.include(state, 1.0)

    def unmark(self, z: Gradient, state: int, action: int) -> None:
        z.sums[state, action] = 0.0

    def add_gradient(self, total: Gradient, state: int, by_action: Floats, size: float) -> None:
        for action in range(self.mask.n_actions):
            total.sums[state, action] += by_action[action]
        total.include(state, size)

    def table(self) -> Floats:
        return self.weights

    def assign(self, table: Floats) -> None:
        self.weights[:] = table

    def restrict(self, states: States, unavailable: Flags, forget: bool) -> None:
        rows = self.weights[states]
        is_blank = rows == -math.inf
        rows = np.where(is_blank, self.start, rows)
        self.weights[states] = np.where(unavailable & (is_blank | forget), -math.inf, rows)

    def share(self, state: int, action: int) -> None:
        for other in range(self.mask.n_actions):
            if self.mask.allows(state, other):
                self.weights[state, other] = self.weights[state, action]


class DoubleEstimator(Values):
    """Two estimates that learn apart, and are read as their mean."""

    _saved = saved("first", "second")

    def __init__(self, first: Values, second: Values) -> None:
        self.first, self.second, self.mask, self.of_states = first, second, first.mask, False
        self.encode = first.encode

    def plain_microseconds(self) -> float:
        return 2 * self.first.plain_microseconds()

    def row(self, state: int) -> Floats:
        first, second = self.first.row(state), self.second.row(state)
        mean = self.mask.spare_row()
        for action in range(self.mask.n_actions):
            mean[action] = (first[action] + second[action]) / 2
        return mean

    def value(self, state: int, action: int) -> float:
        return (self.first.value(state, action) + self.second.value(state, action)) / 2

    def correct(self, state: int, action: int, size: float, error: float) -> None:
        self.first.correct(state, action, size, error)
        self.second.correct(state, action, size, error)

    def table(self) -> Floats:
        mean = (self.first.table() + self.second.table()) / 2
        mean.flags.writeable = False
        return mean

    def assign(self, table: Floats) -> None:
        self.first.assign(table)
        self.second.assign(table)

    def restrict(self, states: States, unavailable: Flags, forget: bool) -> None:
        self.first.restrict(states, unavailable, forget)
        self.second.restrict(states, unavailable, forget)

    def share(self, state: int, action: int) -> None:
        self.first.share(state, action)
        self.second.share(state, action)

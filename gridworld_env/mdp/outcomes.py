"""The arrays that list an MDP's outcomes and its starts: their checks, and drawing from them."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import checks
from .names import Naming

TOLERANCE = 1e-6  # Chances that miss 1 by less than this, as float32 ones do, are rescaled.
MAX_PAIRS = 200_000_000
LARGEST = np.finfo(np.float64).max

Start = Hashable | Mapping[Any, float] | ArrayLike | None
RowName = Callable[[int], str]


class Outcomes(NamedTuple):
    """Row r's outcomes are the entries `offsets[r]` up to `offsets[r + 1]` of the other arrays."""

    offsets: NDArray[np.int64]
    next_states: NDArray[np.int32]
    probabilities: NDArray[np.float64]
    rewards: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    reward_noise: NDArray[np.float64] | None

    def tidied(self, n_states: int, row_name: RowName) -> "Outcomes":
        """Checked, without what cannot happen, and with each row's chances summing to 1."""
        self._check_lengths()
        table = self._without_forbidden_rows()
        table._check("probability", table.probabilities, 0, 1 + TOLERANCE, "from 0 to 1", row_name)
        states = f"0 to {n_states - 1}"
        table._check("next state", table.next_states, 0, n_states - 1, states, row_name)
        if not table.probabilities.all():
            table = table._only(table.probabilities > 0)
        if not len(table.probabilities):
            raise ValueError("no action is available in any state: the chances are all zeros")
        table._check("reward", table.rewards, -LARGEST, LARGEST, "finite", row_name)
        if (noise := table.reward_noise) is not None:
            table._check("reward noise", noise, 0, LARGEST, "finite and at least 0", row_name)
            table = table._replace(reward_noise=noise if noise.any() else None)
        return table._rescaled(row_name)

    def _check_lengths(self) -> None:
        offsets = self.offsets
        if offsets[0] != 0:
            raise ValueError(f"offsets must start at 0, not {offsets[0]}")
        if (falls := offsets[1:] < offsets[:-1]).any():
            raise ValueError(f"offsets must never fall, but do after entry {falls.argmax()}")
        for name, column in zip(self._fields[1:], self[1:], strict=True):
            if column is not None and len(column) != offsets[-1]:
                raise ValueError(
                    f"{name} has {len(column)} entries, but there are {offsets[-1]} outcomes"
                )

    def _check(
        self, name: str, values: NDArray[Any], low: Any, high: Any, allowed: str, row_name: RowName
    ) -> None:
        if len(values) and not (low <= values.min() and values.max() <= high):  # NaN fails both.
            bad = ((low <= values) & (values <= high)).argmin()
            row = row_name(int(self.offsets.searchsorted(bad, side="right")) - 1)
            raise ValueError(f"{row} has the {name} {values[bad]}; it must be {allowed}")

    def _without_forbidden_rows(self) -> "Outcomes":
        """A reward of -inf forbids its action, whose chances may then be anything."""
        if self.rewards.min(initial=0) > -np.inf:
            return self
        row = np.arange(len(self.offsets) - 1).repeat(np.diff(self.offsets))
        forbids = np.isneginf(self.rewards) & (self.probabilities != 0)
        return self._only(~np.isin(row, row[forbids]))

    def _only(self, chosen: NDArray[np.bool_]) -> "Outcomes":
        kept = np.flatnonzero(chosen)
        columns: Any = (None if column is None else column[kept] for column in self[1:])
        return Outcomes(kept.searchsorted(self.offsets).astype(np.int64), *columns)

    def _rescaled(self, row_name: RowName) -> "Outcomes":
        firsts = self.offsets[:-1]
        if not (filled := self.offsets[1:] > firsts).all():
            firsts = firsts[filled]
        totals = np.add.reduceat(self.probabilities, firsts)
        error = max(totals.max() - 1, 1 - totals.min())
        if error > TOLERANCE:
            worst = np.abs(totals - 1).argmax()
            row = row_name(int(np.flatnonzero(filled)[worst]))
            raise ValueError(f"the probabilities of {row} sum to {totals[worst]:.9g}, not to 1")
        if error <= checks.ROUNDING:
            return self
        lengths = np.diff(self.offsets)[filled]
        return self._replace(probabilities=self.probabilities / totals.repeat(lengths))


def vector(name: str, values: ArrayLike, dtype: type[np.generic]) -> NDArray[Any]:
    """`values` in one dimension, in memory that the caller cannot go on to change."""
    array = np.asarray(values)
    if array.ndim != 1 or array.dtype.kind not in "biuf":
        raise ValueError(
            f"{name} must be a flat list of numbers, not {array.dtype} of shape {array.shape}"
        )
    if array.dtype == dtype:
        return array if array.flags.owndata and not array.flags.writeable else array.copy()
    with np.errstate(invalid="ignore"):
        converted = array.astype(dtype)
    if dtype is not np.float64 and (changed := converted != array).any():
        raise ValueError(f"{name} holds {array[changed][0]}, which is not a {dtype.__name__}")
    return converted


def check_size(n_states: int, n_actions: int) -> None:
    """Refuse a problem whose q table, which has a place for every pair, would not fit."""
    if n_states * n_actions > MAX_PAIRS:
        raise ValueError(
            f"{n_states:,} states with {n_actions:,} different actions are past the limit of "
            f"{MAX_PAIRS:,} pairs; give the actions of different states the same names, such as "
            "0, 1 and 2"
        )


def read_start(name: str, given: Start, states: Naming) -> NDArray[np.float64]:
    """A checked chance for each state. `name` is the keyword, for messages."""
    if not isinstance(given, Mapping) and _is_one_state(given, states):
        given = {np.asarray(given).item() if isinstance(given, np.ndarray) else given: 1.0}
    if isinstance(given, Mapping):
        try:
            indices = [states.index(state) for state in given]
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        given = np.bincount(indices, list(given.values()), len(states.names))
    chances = vector(name, given, np.float64)  # type: ignore[arg-type]
    if len(chances) != len(states.names):
        raise ValueError(f"{name} has {len(chances)} chances for {len(states.names)} states")
    total = chances.sum()
    if not (chances.min() >= 0 and abs(total - 1) <= TOLERANCE):
        raise ValueError(
            f"{name} must be chances from 0 to 1 that sum to 1; "
            f"its smallest is {chances.min()} and its sum {total:.9g}"
        )
    return chances if abs(total - 1) <= checks.ROUNDING else chances / total


def _is_one_state(given: Any, states: Naming) -> bool:
    if isinstance(given, tuple):  # A name, or a chance for each state.
        return len(given) != len(states.names) or given in states.names
    return not isinstance(given, list) and np.ndim(given) == 0


def draw(cumulative: NDArray[np.float64], first: int, u: float) -> int:
    """The first index from `first` on whose cumulative chance exceeds `u`, as in toy-text.

    Every run of chances ends in exactly 1 and `u` is below 1, so the search stays in its row.
    This is plain Python that Numba can compile.
    """
    index = first
    while cumulative[index] <= u:
        index += 1
    return index

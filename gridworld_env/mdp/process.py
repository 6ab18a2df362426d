"""The tabular Markov decision process that environments, planners and agents all read."""

from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import checks, inspection
from ..readonly import ReadOnly, freeze
from . import tables

Transition = tuple[float, int, float, bool]  # probability, next state, reward, terminated

TOLERANCE = 1e-6  # Chances that miss 1 by less than this, as float32 ones do, are rescaled.


class MDP(ReadOnly):
    """A finite MDP: validated, read-only and sparse.

    Taking `action` in `state` is row `state * n_actions + action`. Its outcomes are the entries
    `offsets[row]` up to `offsets[row + 1]` of `next_states`, `probabilities`, `rewards` and
    `terminated`. Nothing follows an outcome that terminates, whatever its next state.
    Outcomes of probability 0 are dropped.

    Args:
        start: the state that episodes start in, or a chance for each; by default, all alike.
        scored_start: the one that a policy is judged from; by default, `start`.
        gamma: the discount, if the problem has one of its own.
        grid_shape: (height, width) when the states are a grid's cells, to name them (x, y).
    """

    n_states: int
    n_actions: int
    offsets: NDArray[np.int64]
    next_states: NDArray[np.int32]
    probabilities: NDArray[np.float64]
    rewards: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    start: NDArray[np.float64]
    scored_start: NDArray[np.float64]
    gamma: float | None
    grid_shape: tuple[int, int] | None

    def __init__(
        self,
        offsets: ArrayLike,
        next_states: ArrayLike,
        probabilities: ArrayLike,
        rewards: ArrayLike,
        terminated: ArrayLike,
        *,
        n_actions: int,
        start: ArrayLike | None = None,
        scored_start: ArrayLike | None = None,
        gamma: float | None = None,
        grid_shape: tuple[int, int] | None = None,
    ) -> None:
        self._store(
            n_actions=checks.whole_number("n_actions", n_actions, least=1),
            offsets=_vector("offsets", offsets, np.int64),
            next_states=_vector("next_states", next_states, np.int32),
            probabilities=_vector("probabilities", probabilities, np.float64),
            rewards=_vector("rewards", rewards, np.float64),
            terminated=_vector("terminated", terminated, np.bool_),
            gamma=None if gamma is None else checks.fraction("gamma", gamma),
            grid_shape=grid_shape,
        )
        self._store(n_states=(len(self.offsets) - 1) // self.n_actions)
        self._check_layout()
        self._check_outcomes()
        self._tidy_probabilities()
        self._store(start=self.distribution("start", start))
        if scored_start is None:
            self._store(scored_start=self.start)
        else:
            self._store(scored_start=self.distribution("scored_start", scored_start))

    @classmethod
    def from_arrays(
        cls,
        transitions: Any,
        rewards: Any,
        *,
        layout: tables.Layout | None = None,
        terminal: ArrayLike = (),
        start: ArrayLike | None = None,
        gamma: float | None = None,
    ) -> "MDP":
        """Build an MDP of S states and A actions from dense or SciPy sparse arrays.

        Args:
            transitions: an (S, A, S) or (A, S, S) array; a list of A sparse (S, S) matrices; or
                one (S * A, S) matrix, whose row is `state * A + action`.
            rewards: shaped (S,), (S, A), like the rows of a single matrix, or like `transitions`.
            layout: "state-first" or "action-first". It is needed for an array whose three sides
                are equal, and for a single matrix whose row is `action * S + state`.
            terminal: states, as indices or a mask, where arriving ends the episode. They are
                worth 0, and their own rows are ignored.
        """
        outcomes, n_actions = tables.read_arrays(transitions, rewards, layout, terminal)
        return cls(*outcomes, n_actions=n_actions, start=start, gamma=gamma)

    @classmethod
    def from_table(
        cls, table: Any, *, start: ArrayLike | None = None, gamma: float | None = None
    ) -> "MDP":
        """Read a toy-text `P`: `table[state][action]` lists (chance, next state, reward, ends)."""
        outcomes, n_actions = tables.read_toy_text(table)
        return cls(*outcomes, n_actions=n_actions, start=start, gamma=gamma)

    @classmethod
    def from_env(cls, env: gym.Env[Any, Any]) -> "MDP":
        """The MDP of one of our environments, or of any that has a toy-text `P`.

        It starts from the environment's `initial_state_distrib`; without one, anywhere.
        Raises ValueError where a wrapper or an override may make `step` differ from the table.
        """
        if reason := inspection.why_not_plannable(env):
            raise ValueError(reason)
        base: Any = env.unwrapped
        own = getattr(base, "mdp", None)
        if isinstance(own, MDP):
            return own
        outcomes, n_actions = tables.read_toy_text(
            base.P, _members(base.observation_space), _members(base.action_space)
        )
        start = getattr(base, "initial_state_distrib", getattr(base, "isd", None))
        return cls(*outcomes, n_actions=n_actions, start=start)

    @cached_property
    def cumulative(self) -> NDArray[np.float64]:
        """Each outcome's running sum of chances within its row. Every row ends in exactly 1."""
        sums = np.ones_like(self.probabilities)
        lengths = np.diff(self.offsets)
        # One cumsum over the whole table would round differently from toy-text's, row by row.
        for length in np.flatnonzero(np.bincount(lengths)):
            all_but_last = self.offsets[:-1][lengths == length, None] + np.arange(length - 1)
            sums[all_but_last] = self.probabilities[all_but_last].cumsum(axis=1)
        return freeze(sums)

    @cached_property
    def start_cumulative(self) -> NDArray[np.float64]:
        """The running sum of `start`, exactly 1 from the last possible start on."""
        sums = self.start.cumsum()
        sums[np.flatnonzero(self.start)[-1] :] = 1.0
        return freeze(sums)

    @cached_property
    def P(self) -> dict[int, dict[int, list[Transition]]]:  # noqa: N802
        """A copy of the table in toy-text's form. Editing it does not change the MDP."""
        actions = range(self.n_actions)
        return {s: {a: self.outcomes(s, a) for a in actions} for s in range(self.n_states)}

    def outcomes(self, state: int, action: int) -> list[Transition]:
        """`P[state][action]`, without building `P`."""
        if not (0 <= state < self.n_states and 0 <= action < self.n_actions):
            raise ValueError(
                f"there is no state {state} with action {action}: states are 0 to "
                f"{self.n_states - 1} and actions 0 to {self.n_actions - 1}"
            )
        row = state * self.n_actions + action
        span = slice(self.offsets[row], self.offsets[row + 1])
        columns = self.probabilities, self.next_states, self.rewards, self.terminated
        return list(zip(*(column[span].tolist() for column in columns), strict=True))

    def distribution(self, name: str, given: ArrayLike | None) -> NDArray[np.float64]:
        """A checked chance for each state, from chances, from one state, or all alike for None."""
        if given is None:
            return np.full(self.n_states, 1 / self.n_states)
        if np.ndim(given) == 0:
            if not 0 <= checks.whole_number(name, given) < self.n_states:
                raise ValueError(
                    f"{name} must be a state from 0 to {self.n_states - 1}, not {given!s}"
                )
            given = np.arange(self.n_states) == given
        chances = _vector(name, given, np.float64)
        if len(chances) != self.n_states:
            raise ValueError(f"{name} has {len(chances)} chances for {self.n_states} states")
        total = chances.sum()
        if not (chances.min() >= 0 and abs(total - 1) <= TOLERANCE):
            raise ValueError(
                f"{name} must be chances from 0 to 1 that sum to 1; "
                f"its smallest is {chances.min()} and its sum {total:.9g}"
            )
        return chances if abs(total - 1) <= checks.ROUNDING else chances / total

    def state_name(self, state: int) -> str:
        """How people refer to `state`: "(3, 1)" in a grid, otherwise "state 10"."""
        if self.grid_shape is None:
            return f"state {state}"
        height, width = self.grid_shape
        return f"({state % width + 1}, {height - state // width})"

    def __repr__(self) -> str:
        sizes = f"{self.n_states:,} states, {self.n_actions} actions, {self.offsets[-1]:,} outcomes"
        return f"<MDP: {sizes}, gamma={self.gamma}>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "P"}

    def _check_layout(self) -> None:
        offsets = self.offsets
        if self.n_states < 1 or len(offsets) != self.n_states * self.n_actions + 1:
            raise ValueError(
                f"offsets has {len(offsets)} entries; with {self.n_actions} actions it must have "
                f"{self.n_actions} for each state, and one more"
            )
        if offsets[0] != 0:
            raise ValueError(f"offsets must start at 0, not {offsets[0]}")
        if (empty := offsets[1:] <= offsets[:-1]).any():
            row = self._row_name(int(empty.argmax()))
            raise ValueError(f"{row} has no outcome: each needs one, so offsets must rise")
        for name in ("next_states", "probabilities", "rewards", "terminated"):
            if (length := len(getattr(self, name))) != offsets[-1]:
                raise ValueError(f"{name} has {length} entries, but offsets ends at {offsets[-1]}")

    def _check_outcomes(self) -> None:
        largest = np.finfo(np.float64).max
        for name, values, low, high, allowed in (
            ("next state", self.next_states, 0, self.n_states - 1, f"0 to {self.n_states - 1}"),
            ("probability", self.probabilities, 0, 1 + TOLERANCE, "from 0 to 1"),
            ("reward", self.rewards, -largest, largest, "finite"),
        ):
            if not (low <= values.min() and values.max() <= high):  # NaN fails both.
                bad = ((low <= values) & (values <= high)).argmin()
                row = self._row_name(int(self.offsets.searchsorted(bad, side="right")) - 1)
                raise ValueError(f"{row} has the {name} {values[bad]}; it must be {allowed}")

    def _tidy_probabilities(self) -> None:
        totals = np.add.reduceat(self.probabilities, self.offsets[:-1])
        error = max(totals.max() - 1, 1 - totals.min())
        if error > TOLERANCE:
            row = int(np.abs(totals - 1).argmax())
            raise ValueError(
                f"the probabilities of {self._row_name(row)} sum to {totals[row]:.9g}, not to 1"
            )
        if error > checks.ROUNDING:
            self._store(probabilities=self.probabilities / totals.repeat(np.diff(self.offsets)))
        if not self.probabilities.all():
            kept = np.flatnonzero(self.probabilities)
            self._store(
                offsets=kept.searchsorted(self.offsets).astype(np.int64),
                next_states=self.next_states[kept],
                probabilities=self.probabilities[kept],
                rewards=self.rewards[kept],
                terminated=self.terminated[kept],
            )

    def _row_name(self, row: int) -> str:
        return f"action {row % self.n_actions} in {self.state_name(row // self.n_actions)}"


def _vector(name: str, values: ArrayLike, dtype: type[np.generic]) -> NDArray[Any]:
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


def _members(space: gym.spaces.Discrete[Any]) -> range:
    return range(space.start, space.start + space.n)

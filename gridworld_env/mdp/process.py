"""The tabular Markov decision process that environments, planners and agents all read."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import checks, inspection
from ..delimited import naming_file
from ..readonly import ReadOnly, freeze
from . import arrays, files, tables
from .names import Cells, Naming, positions, text
from .outcomes import Outcomes, Start, read_start, vector

Transition = tuple[float, int, float, bool]  # probability, next state, reward, terminated


class MDP(ReadOnly):
    """A finite MDP: validated, read-only and sparse.

    Taking `action` in `state` is row `state * n_actions + action`. Its outcomes are the entries
    `offsets[row]` up to `offsets[row + 1]` of `next_states`, `probabilities`, `rewards` and
    `terminated`. Nothing follows an outcome that terminates, whatever its next state.

    Outcomes of probability 0 are dropped, and so is a row with a reward of -inf. An action whose
    row is then empty is not `available`. Arriving in a state that has no action terminates.

    Args:
        start: the state that episodes start in, or a chance for each in a dict or a list; by
            default, all that have an action, alike.
        scored_start: the one that a policy is judged from; by default, `start`.
        gamma: the discount, if the problem has one of its own.
        reward_noise: the standard deviation of Gaussian noise: one, or one for each outcome.
        state_names, action_names: any hashable values; by default, the indices.
        state_axes, action_axis: for figures, what each part of a name measures.
    """

    n_states: int
    n_actions: int
    offsets: NDArray[np.int64]
    next_states: NDArray[np.int32]
    probabilities: NDArray[np.float64]
    rewards: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    reward_noise: NDArray[np.float64] | None
    available: NDArray[np.bool_]
    restricted: bool
    start: NDArray[np.float64]
    scored_start: NDArray[np.float64]
    gamma: float | None
    state_axes: tuple[str, ...] | None
    action_axis: str | None
    _states: Naming
    _actions: Naming

    def __init__(
        self,
        offsets: ArrayLike,
        next_states: ArrayLike,
        probabilities: ArrayLike,
        rewards: ArrayLike,
        terminated: ArrayLike,
        *,
        n_actions: int,
        start: Start = None,
        scored_start: Start = None,
        gamma: float | None = None,
        reward_noise: ArrayLike | None = None,
        state_names: Iterable[Hashable] | None = None,
        action_names: Iterable[Hashable] | None = None,
        state_axes: Iterable[str] | None = None,
        action_axis: str | None = None,
        grid_shape: tuple[int, int] | None = None,
    ) -> None:
        n_actions = checks.whole_number("n_actions", n_actions, least=1)
        offsets = vector("offsets", offsets, np.int64)
        n_states, spare = divmod(len(offsets) - 1, n_actions)
        if n_states < 1 or spare:
            raise ValueError(
                f"offsets has {len(offsets)} entries; with {n_actions} actions it must have "
                f"{n_actions} for each state, and one more"
            )
        self._store(
            n_states=n_states,
            n_actions=n_actions,
            gamma=None if gamma is None else checks.fraction("gamma", gamma),
            state_axes=None if state_axes is None else tuple(state_axes),
            action_axis=action_axis,
            _states=Naming("state", n_states, Cells(*grid_shape) if grid_shape else state_names),
            _actions=Naming("action", n_actions, action_names),
        )
        rewards = vector("rewards", rewards, np.float64)
        if reward_noise is not None:
            each = reward_noise if np.ndim(reward_noise) else np.full(len(rewards), reward_noise)
            reward_noise = vector("reward_noise", each, np.float64)
        table = Outcomes(
            offsets,
            vector("next_states", next_states, np.int32),
            vector("probabilities", probabilities, np.float64),
            rewards,
            vector("terminated", terminated, np.bool_),
            reward_noise,
        ).tidied(n_states, lambda row: self.describe(*divmod(row, n_actions)))
        available = (table.offsets[1:] > table.offsets[:-1]).reshape(n_states, n_actions)
        self._store(**table._asdict(), available=available, restricted=not available.all())
        if self.restricted:
            self._store(terminated=self.terminated | ~self._acts[self.next_states])
        self._store(start=self._start("start", start))
        is_alike = scored_start is None
        self._store(
            scored_start=self.start if is_alike else self._start("scored_start", scored_start)
        )

    @classmethod
    def from_arrays(
        cls,
        transitions: Any,
        rewards: Any,
        *,
        layout: arrays.Layout | None = None,
        terminal: ArrayLike = (),
        s_indices: ArrayLike | None = None,
        a_indices: ArrayLike | None = None,
        reward_noise: Any = None,
        **keywords: Any,
    ) -> "MDP":
        """Build an MDP of S states and A actions from dense or SciPy sparse arrays.

        Args:
            transitions: an (S, A, S) or (A, S, S) array; a sequence of A (S, S) matrices; or one
                matrix with a row for each pair of a state and an action.
            rewards, reward_noise: shaped (S,), (S, A), like the rows of a single matrix, or like
                `transitions`.
            layout: "state-first" or "action-first". It is needed where the shapes do not tell.
            terminal: states, as indices or a mask, where episodes end. Their rows are ignored.
            s_indices, a_indices: the state and the action of each row of a single matrix.
            keywords: those of `MDP`, such as `start`, `gamma` and `state_names`.
        """
        pairs = s_indices, a_indices
        table = arrays.read_arrays(transitions, rewards, layout, terminal, pairs, reward_noise)
        return cls(**table, **keywords)

    @classmethod
    def from_table(cls, table: Any, *, reward_noise: Any = None, **keywords: Any) -> "MDP":
        """Read `table[state][action]`, a list of (probability, next state, reward, terminated).

        The keys are the names. A fifth number in an outcome is its reward's noise.
        """
        return cls(**tables.read_table(table, reward_noise), **keywords)

    @classmethod
    def from_function(
        cls,
        outcomes: Callable[[Any], Any],
        start: Hashable | Mapping[Any, float],
        *,
        max_states: int = tables.MAX_STATES,
        reward_noise: float | None = None,
        **keywords: Any,
    ) -> "MDP":
        """Tabulate what can be reached from `start`. `outcomes(state)` gives a table's entry."""
        limit = checks.whole_number("max_states", max_states, least=1)
        table = tables.read_rules(outcomes, start, reward_noise, limit)
        return cls(**table, start=start, **keywords)

    @classmethod
    def from_columns(
        cls,
        states: Iterable[Hashable],
        actions: Iterable[Hashable],
        next_states: Iterable[Hashable],
        probabilities: ArrayLike,
        rewards: ArrayLike,
        terminated: ArrayLike | None = None,
        *,
        reward_noise: ArrayLike | None = None,
        **keywords: Any,
    ) -> "MDP":
        """Read columns, such as a data frame's, that list each outcome by name in any order."""
        listed = states, actions, next_states, probabilities, rewards, terminated, reward_noise
        return cls(**tables.read_columns(*listed), **keywords)

    @classmethod
    def from_file(cls, path: str | PathLike[str], **keywords: Any) -> "MDP":
        """Read a CSV file of state, action, next state, probability, reward and any terminated."""
        with naming_file(path):
            return cls.from_columns(**files.read_transitions(Path(path)) | keywords)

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
        spaces = base.observation_space, base.action_space
        table = tables.read_table(base.P, None, *(range(s.start, s.start + s.n) for s in spaces))
        start = getattr(base, "initial_state_distrib", getattr(base, "isd", None))
        table.update(state_names=None, action_names=None, start=start)
        return cls(**table)

    def arguments(self) -> dict[str, Any]:
        """The keywords with which `MDP` builds this one again."""
        names = [*Outcomes._fields, "n_actions", "start", "scored_start", "gamma"]
        names += "state_names", "action_names", "state_axes", "action_axis"
        return {name: getattr(self, name) for name in names}

    def replace(self, **changes: Any) -> "MDP":
        """The same problem with some arguments changed, such as `gamma` or `start`."""
        scoring: dict[str, Any] = {"scored_start": None} if "start" in changes else {}
        return MDP(**self.arguments() | scoring | changes) if changes else self

    @property
    def state_names(self) -> Sequence[Hashable]:
        return self._states.names

    @property
    def action_names(self) -> Sequence[Hashable]:
        return self._actions.names

    @property
    def grid_shape(self) -> tuple[int, int] | None:
        """(height, width), if the states are a grid's cells."""
        cells = self.state_names
        return (cells.height, cells.width) if isinstance(cells, Cells) else None

    def state(self, name: Any) -> int:
        """The index of the state with this name."""
        return self._states.index(name)

    def action(self, name: Any) -> int:
        """The index of the action with this name."""
        return self._actions.index(name)

    def state_name(self, state: int) -> str:
        """A state's name as text: "10", "home" or "(3, 1)"."""
        return text(self.state_names[state])

    def action_name(self, action: int) -> str:
        """An action's name as text."""
        return text(self.action_names[action])

    def coordinates(self, *, scaled: bool = True) -> NDArray[np.float64]:
        """The numbers in each state's name, such as a cell's x and y: from 0 to 1, or as named."""
        return positions(self.state_names, scaled)

    def describe(self, state: int, action: int | None = None) -> str:
        """How a message refers to a state, "state 10", or to an action in it."""
        place = self._states.describe(state)
        return place if action is None else f"{self._actions.describe(action)} in {place}"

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
        listed = self.probabilities, self.next_states, self.rewards, self.terminated
        return list(zip(*(column[span].tolist() for column in listed), strict=True))

    def distribution(self, name: str, given: Start) -> NDArray[np.float64]:
        """A checked chance for each state, from any form that `start` may take."""
        if given is None:
            return np.asarray(self._acts / self._acts.sum())
        return read_start(name, given, self._states)

    def __repr__(self) -> str:
        sizes = f"{self.n_states:,} states, {self.n_actions} actions, {self.offsets[-1]:,} outcomes"
        return f"<MDP: {sizes}, gamma={self.gamma}>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "P"}

    @property
    def _acts(self) -> NDArray[np.bool_]:
        """Which states have an action."""
        return np.diff(self.offsets[:: self.n_actions]) > 0

    def _start(self, name: str, given: Start) -> NDArray[np.float64]:
        chances = self.distribution(name, given)
        if self.restricted and (stuck := (chances > 0) & ~self._acts).any():
            raise ValueError(
                f"{name} includes {self.describe(int(stuck.argmax()))}, which has no action"
            )
        return chances

"""The ways in which a rule gets written, right and wrong, and the updates that each one makes."""

import dataclasses
import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from gridworld_env.jit import kernel

from ..parts.schedules import HorizonDecay, Schedule
from ..parts.step import NO_ACTION
from ..planning.arrays import Flags, Floats, Integers
from ..recordings.steps import Recording
from .updates import AS_BEFORE, MAX, Updates

NEXT_ACTION, SAME_ACTION, LEFT_OUT = -20, -21, -22  # Backups that the log turns into others.
ONE_OVER_N = "1/n"
STARTS = ("initial", "exits_start")


def textbook(size: Floats, gamma: Any) -> tuple[Any, Any, Any]:
    """The weights of the old value, the reward and the future in q + α (r + γ future - q)."""
    return 1 - size, size, size * gamma


@dataclasses.dataclass(frozen=True)
class Version:
    """One way to write a rule. The defaults are the textbook's; `mistakes.py` has the others."""

    gamma: float
    learning_rate: Any
    backup: int | None  # None for Monte Carlo.
    spread: Any = 0.0
    form: Callable[[Floats, Any], tuple[Any, Any, Any]] = textbook
    reward: Callable[["Steps"], Floats] = lambda steps: steps.rewards
    stops: Callable[["Steps"], Flags] = lambda steps: steps.terminated
    learns: Callable[["Steps"], Any] = lambda steps: True
    entry: Callable[["Steps"], tuple[Integers, Integers]] = lambda s: (s.states, s.actions)
    future_of: Callable[["Steps"], Integers] = lambda steps: steps.next_states
    counted: str = "entry"  # What n counts: updates of this "entry", this "state", or "all".
    first_n: int = 1
    whole_rows: bool = False
    sized_ends: bool = True
    # What a right version may do in more than one way.
    initial: Any = 0.0
    exits_start: float | str | None = None  # Unlike other states: a number, or "as they end".
    one_exit_value: bool = False
    masked: bool = True
    unseen_action: int = MAX  # SARSA's a' where the log ends before it is taken.
    learns_last_step: bool = True
    together: str | None = None  # A vector's steps, learned from at once: "assigned" or "summed".
    # Monte Carlo.
    visits: str = "every"
    returns: Callable[["Steps", Floats, float], Floats] = lambda s, r, gamma: s.ahead(r, gamma)
    backward: bool = False
    cut_episodes: str = "kept"  # Or "dropped", or "completed" with the last state's estimate.

    def but(self, **changes: Any) -> "Version":
        return dataclasses.replace(self, **changes)


class Steps:
    """A log's steps, episode after episode, for a table with `width` columns.

    Args:
        calls: for each row of a vector environment's log, which call of `step` made it.
    """

    states: Integers
    actions: Integers
    rewards: Floats
    next_states: Integers
    terminated: Flags

    def __init__(self, log: Recording, width: int, calls: Integers | None = None) -> None:
        self.log, self.width, self.calls = log, width, calls
        self.states, self.next_states, self.rewards = log.states, log.next_states, log.rewards
        self.terminated, self.truncated, self.last = log.terminated, log.truncated, log.last
        self.actions = np.maximum(log.actions, 0) if width > 1 else np.zeros_like(log.states)
        self.in_order = log.places.argsort(kind="stable")  # Episodes may have been interleaved.
        self.time = self.in_order.argsort(kind="stable")
        self.episode = log.last.cumsum() - log.last
        ends = np.flatnonzero(log.last)
        self.end, self.start = ends[self.episode], np.r_[0, ends[:-1] + 1][self.episode]
        self.age = np.arange(len(log)) - self.start
        self._latest: tuple[list[Any], Updates] | None = None

    def __len__(self) -> int:
        return len(self.log)

    @functools.cached_property
    def unseen(self) -> Flags:
        """The steps after which an action may have been chosen that the log does not show."""
        return np.asarray((self.log.next_actions == NO_ACTION) & ~self.terminated)

    def ahead(self, rewards: Floats, gamma: float) -> Floats:
        """G(t) = r(t) + γ G(t + 1)."""
        return _discounted(np.array(rewards), np.array(self.last), float(gamma))

    def behind(self, rewards: Floats, gamma: float) -> Floats:
        """The same sum, run in the wrong direction."""
        return _discounted(rewards[::-1].copy(), (self.age == 0)[::-1].copy(), float(gamma))[::-1]

    def updates(self, version: Version) -> Updates:
        """What this version of the rule does with these steps."""
        # Many versions in a row differ only in where the table starts.
        fields = [value for name, value in vars(version).items() if name not in STARTS]
        if self._latest is None or not all(map(operator.is_, fields, self._latest[0])):
            self._latest = fields, self._updates(version)
        return self._latest[1]

    def _updates(self, version: Version) -> Updates:
        states, actions = version.entry(self)
        whole_row = version.whole_rows | (self.log.exit_steps & version.one_exit_value)
        actions = np.where(whole_row & (not version.whole_rows), 0, actions)
        entries = states * self.width + actions
        plan = self._monte_carlo if version.backup is None else self._one_step
        order, when, rewards, discounts, next_states, backups = plan(version, entries)

        groups = {"entry": entries, "state": states, "all": 0 * states}[version.counted]
        sizes = self._amounts(version.learning_rate, order, groups, version)
        if not version.sized_ends:
            sizes = np.where(self.terminated[order], 1.0, sizes)
        keep, paid, reach = version.form(sizes, version.gamma)
        ones, waits = np.ones(len(order)), np.zeros(len(order), bool)
        if version.together and self.calls is not None:
            waits[:-1] = np.diff(self.calls[self.log.places[order]]) == 0
        return Updates(
            *(when[order], states[order], actions[order]),
            *(keep * ones, paid * rewards[order], reach * discounts[order] * ones),
            *(next_states[order], backups[order]),
            *(self._amounts(version.spread, order, next_states, version), whole_row[order]),
            *(waits, version.together == "summed"),
        )

    def _one_step(self, version: Version, entries: Integers) -> tuple[Any, ...]:
        backups = np.full(len(self), version.backup)
        if version.backup == NEXT_ACTION:
            taken = self.log.next_actions
            backups = np.where(taken == NO_ACTION, version.unseen_action, taken)
        learns = version.learns(self) & ((backups != LEFT_OUT) | self.terminated)
        backups = np.where(backups == SAME_ACTION, self.actions, backups)
        backups[backups == LEFT_OUT] = MAX
        learns[self.in_order[-1]] &= version.learns_last_step
        order, goes_on = self.in_order[learns[self.in_order]], ~version.stops(self)
        return order, self.time, version.reward(self), goes_on, version.future_of(self), backups

    def _monte_carlo(self, version: Version, entries: Integers) -> tuple[Any, ...]:
        ended, when = self.terminated[self.end], self.time[self.end]
        learns = version.learns(self) & (ended | (version.cut_episodes != "dropped"))
        if not version.learns_last_step:
            learns &= ended | self.truncated[self.end] | (when < len(self) - 1)
        if version.visits != "every":
            which, _, of_state = version.visits.partition(" of the ")
            keys = self.states if of_state else entries
            way = slice(None, None, 1 if which == "first" else -1)
            learns &= _are_first(keys[way].copy(), self.episode[way].copy())[way]
        order = np.flatnonzero(learns)[:: -1 if version.backward else 1]
        order = order[when[order].argsort(kind="stable")]
        # The estimate that completes a cut episode is read once, before any of its updates.
        backups = np.full(len(self), AS_BEFORE)
        backups[order[np.diff(when[order], prepend=-1) != 0]] = MAX
        discounts = np.zeros(len(self))
        if version.cut_episodes == "completed":
            discounts = ~ended * version.gamma ** (self.end - self.start - self.age)
        returns = version.returns(self, version.reward(self), version.gamma)
        return order, when, returns, discounts, self.next_states[self.end], backups

    def _amounts(self, amount: Any, order: Integers, groups: Integers, version: Version) -> Floats:
        """A step size or an ε for each update."""
        if isinstance(amount, np.ndarray):
            return np.asarray(
                amount[(self.time if len(amount) == len(self) else self.episode)[order]]
            )
        if isinstance(amount, int | float):
            return np.full(len(order), float(amount))
        counts = _running_counts(groups[order], int(groups.max()) + 1) + version.first_n - 1
        if not isinstance(amount, Schedule):
            return np.asarray(1 / counts)
        times, earlier = self.time[order], counts - 1
        if isinstance(amount, HorizonDecay):  # With the horizon as an agent's `Tally` has it.
            ends = np.r_[0, self.terminated[self.in_order].cumsum()][times]
            horizons = times / (1 + ends + (1 - version.gamma) * times)
            return np.asarray(amount.over(horizons, earlier))  # type: ignore[arg-type]
        return np.fromiter(map(amount.at, times.tolist(), earlier.tolist()), float)


@kernel
def _discounted(rewards: Floats, last: Flags, gamma: float) -> Floats:
    returns, total = np.empty(len(rewards)), 0.0
    for t in range(len(rewards) - 1, -1, -1):
        returns[t] = total = rewards[t] + (0.0 if last[t] else gamma * total)
    return returns


@kernel
def _are_first(keys: Integers, episodes: Integers) -> Flags:
    """Whether each key is new in its episode."""
    latest, are_first = np.full(keys.max() + 1, -1), np.empty(len(keys), np.bool_)
    for t in range(len(keys)):
        are_first[t], latest[keys[t]] = latest[keys[t]] != episodes[t], episodes[t]
    return are_first


@kernel
def _running_counts(groups: Integers, n_groups: int) -> Integers:
    so_far, counts = np.zeros(n_groups, np.int64), np.empty(len(groups), np.int64)
    for t in range(len(groups)):
        so_far[groups[t]] += 1
        counts[t] = so_far[groups[t]]
    return counts

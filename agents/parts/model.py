"""A model of the world, made by counting what followed each state and action."""

from typing import Any

import numpy as np

from gridworld_env import MDP

from .arrays import Flags, lengthened
from .draws import Draws
from .part import Part, declare
from .step import NO_ACTION, UNKNOWN, Step

END = -1
FIRST_ROOM = 1024
_PER_OUTCOME = (
    *("older", "older_arrival", "rows", "next_states", "terminated"),
    *("counts", "rewards", "squares"),
)


class CountedModel(Part):
    """For each outcome (s, a, s', terminated) that was seen: how often, and its mean reward.

    A row is `state * n_actions + action`. The outcomes of one row form a linked list, and so do
    those that arrive in one state. So memory grows with what happens, not with states squared.
    """

    stored = declare(
        *("newest", "newest_arrival", "latest", "totals", "tried_rows", "n_tried", "n_outcomes"),
        *_PER_OUTCOME,
    )
    grows = True
    never_changes = frozenset({"n_actions"})

    def __init__(self, n_states: int, n_actions: int, keeps_latest: bool = False) -> None:
        self.n_actions, self.keeps_latest = n_actions, keeps_latest
        self.newest, self.older = np.full(n_states * n_actions, END), np.zeros(FIRST_ROOM, np.int64)
        self.newest_arrival = np.full(n_states, END)
        self.older_arrival = np.zeros(FIRST_ROOM, np.int64)
        self.latest = np.full(n_states * n_actions, END)  # What each row led to the last time.
        self.totals = np.zeros(n_states * n_actions, np.int64)
        self.tried_rows = np.zeros(n_states * n_actions, np.int64)
        self.n_tried = self.n_outcomes = 0
        self.rows = np.zeros(FIRST_ROOM, np.int64)
        self.next_states = np.zeros(FIRST_ROOM, np.int64)
        self.terminated = np.zeros(FIRST_ROOM, np.bool)
        self.counts = np.zeros(FIRST_ROOM, np.int64)
        self.rewards = np.zeros(FIRST_ROOM)
        self.squares = np.zeros(FIRST_ROOM)  # The sum of the rewards' squared deviations.

    def make_room(self, steps: int) -> int:
        """Grow the arrays, which compiled code cannot. Returns how many of `steps` surely fit."""
        wanted = self.n_outcomes + min(steps, 64 * FIRST_ROOM)
        if wanted > len(self.counts):
            grown = {name: lengthened(getattr(self, name), 2 * wanted) for name in _PER_OUTCOME}
            vars(self).update(grown)  # In one go, so that Ctrl-C cannot leave some short.
        return min(steps, len(self.counts) - self.n_outcomes)

    def add(self, step: Step) -> None:
        """Count one step."""
        row = step.state * self.n_actions + step.action
        if self.totals[row] == 0:
            self.tried_rows[self.n_tried] = row
            self.n_tried += 1
        self.totals[row] += 1
        self.latest[row] = outcome = self.find(row, step.next_state, step.terminated)
        self.counts[outcome] += 1
        deviation = step.reward - self.rewards[outcome]
        self.rewards[outcome] += deviation / (1 if self.keeps_latest else self.counts[outcome])
        self.squares[outcome] += deviation * (step.reward - self.rewards[outcome])

    def doubt(self, step: Step) -> None:
        """If `step` is the first exception in a row, let all that went before count only once."""
        row = step.state * self.n_actions + step.action
        usual = self.latest[row]
        if usual != END and self.counts[usual] == self.totals[row] and self.squares[usual] == 0:
            is_same = self.next_states[usual] == step.next_state
            if not (is_same and self.rewards[usual] == step.reward):
                self.counts[usual] = self.totals[row] = 1

    def find(self, row: int, next_state: int, terminated: bool) -> int:
        """The index of this outcome, which is created if it is new."""
        outcome: int = self.newest[row]
        while outcome != END:
            if self.next_states[outcome] == next_state and self.terminated[outcome] == terminated:
                return outcome
            outcome = self.older[outcome]
        outcome = self.n_outcomes
        self.n_outcomes += 1
        self.older[outcome], self.newest[row] = self.newest[row], outcome
        self.older_arrival[outcome] = self.newest_arrival[next_state]
        self.newest_arrival[next_state] = outcome
        self.rows[outcome], self.next_states[outcome] = row, next_state
        self.terminated[outcome], self.counts[outcome] = terminated, 0
        self.rewards[outcome] = self.squares[outcome] = 0.0
        return outcome

    def chance(self, outcome: int) -> float:
        """N(s, a, s') / N(s, a)."""
        return float(self.counts[outcome] / self.totals[self.rows[outcome]])

    def step(self, outcome: int) -> Step:
        """An outcome as a step, with its mean reward."""
        state, action = divmod(self.rows[outcome], self.n_actions)
        reward, after = self.rewards[outcome], self.next_states[outcome]
        ends = self.terminated[outcome]
        return Step(state, action, reward, after, ends, False, NO_ACTION, UNKNOWN)

    def any_row(self, draws: Draws) -> int:
        """Any state and action that was tried."""
        return int(self.tried_rows[draws.below(self.n_tried)])

    def outcome_of(self, row: int, draws: Draws) -> int:
        """An outcome drawn by its count, or if it `keeps_latest`, that one."""
        if self.keeps_latest:
            return int(self.latest[row])
        outcome, rank = self.newest[row], draws.below(self.totals[row])
        while rank >= self.counts[outcome]:
            rank -= self.counts[outcome]
            outcome = self.older[outcome]
        return int(outcome)

    def as_mdp(self, available: Flags, **keywords: Any) -> MDP:
        """The counts as chances. An action that was never tried pays 0 and ends the episode."""
        seen = np.flatnonzero(available.ravel()[self.rows[: self.n_outcomes]])
        untried = np.flatnonzero((self.totals == 0) & available.ravel())
        rows = np.concatenate([self.rows[seen], untried])
        order = rows.argsort(kind="stable")

        def column(of_seen: np.ndarray, of_untried: object) -> np.ndarray:
            return np.concatenate([of_seen, np.full(len(untried), of_untried)])[order]

        return MDP(
            rows[order].searchsorted(np.arange(len(self.totals) + 1)),
            column(self.next_states[seen], untried // self.n_actions),
            column(self.counts[seen] / self.totals[self.rows[seen]], 1.0),
            column(self.rewards[seen], 0.0),
            column(self.terminated[seen], True),
            n_actions=self.n_actions,
            **keywords,
        )

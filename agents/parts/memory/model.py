"""A model of the world, made by counting what followed each state and action."""

import math

import numpy as np

from gridworld_env import MDP

from ..arrays import Flags, Integers, lengthened
from ..part import Part, saved
from ..rng import Rng
from ..step import NOT_ASKED_FOR, UNKNOWN, Step

END = -1
FIRST_ROOM = 1024
COLUMNS = "rows", "next_states", "terminated", "counts", "rewards", "squared_deviations"


class CountedModel(Part):
    """For each outcome (s, a, s', terminated) that was seen: how often, and its mean reward.

    A row is `state * n_actions + action`. The outcomes of one row form a linked list, and so do
    those that arrive in one state. So memory grows with what happens, not with states squared.
    """

    _saved = saved(*COLUMNS, "n_outcomes", "latest", "smallest_reward")
    _grows = True
    _never_changes = frozenset({"n_actions"})

    def __init__(self, n_states: int, n_actions: int) -> None:
        self.n_states, self.n_actions, self.keeps_latest = n_states, n_actions, False
        self.rows, self.next_states, self.counts = np.zeros((3, FIRST_ROOM), np.int64)
        self.rewards, self.squared_deviations = np.zeros((2, FIRST_ROOM))
        self.terminated, self.n_outcomes = np.zeros(FIRST_ROOM, np.bool), 0
        self.latest = np.full(n_states * n_actions, END)  # What each row led to the last time.
        self.smallest_reward = 0.0  # In absolute value, of those other than 0, if there are any.
        self._restored()

    def make_room(self, steps: int) -> int:
        """Grow the arrays, which compiled code cannot. Returns how many of `steps` surely fit."""
        wanted = self.n_outcomes + min(steps, 64 * FIRST_ROOM)
        if wanted > len(self.counts):
            names = *COLUMNS, "older", "older_arrival"
            grown = {name: lengthened(getattr(self, name), 2 * wanted) for name in names}
            vars(self).update(grown)  # In one go, so that Ctrl-C cannot leave some short.
        return min(steps, len(self.counts) - self.n_outcomes)

    def add(self, step: Step) -> None:
        """Count one step."""
        row = step.state * self.n_actions + step.action
        self.latest[row] = outcome = self.find(row, step.next_state, step.terminated)
        self.totals[row] += 1
        self.counts[outcome] += 1
        deviation = step.reward - self.rewards[outcome]
        self.rewards[outcome] += deviation / (1 if self.keeps_latest else self.counts[outcome])
        self.squared_deviations[outcome] += deviation * (step.reward - self.rewards[outcome])
        if 0 < abs(step.reward) < (self.smallest_reward if self.smallest_reward else math.inf):
            self.smallest_reward = abs(step.reward)

    def doubt(self, step: Step) -> None:
        """If `step` is the first exception in a row, let all that went before count only once."""
        row = step.state * self.n_actions + step.action
        usual = self.latest[row]
        if usual != END and self.counts[usual] == self.totals[row]:
            is_same = self.next_states[usual] == step.next_state
            is_same = is_same and self.rewards[usual] == step.reward
            if self.squared_deviations[usual] == 0 and not is_same:
                self.counts[usual] = self.totals[row] = 1

    def keep_to(self, available: Flags) -> None:
        """Forget the actions that have been closed. A step ends the episode if it leads to none."""
        kept = np.flatnonzero(available.ravel()[self.rows[: self.n_outcomes]])
        self.latest = np.where(
            available.ravel() & (self.latest != END), kept.searchsorted(self.latest), END
        )
        for name in COLUMNS:
            setattr(self, name, lengthened(getattr(self, name)[kept], len(self.older)))
        self.terminated |= (available.sum(axis=1) == 0)[self.next_states]
        self.n_outcomes = len(kept)
        self._restored()

    def find(self, row: int, next_state: int, terminated: bool) -> int:
        """The index of this outcome, which is created if it is new."""
        outcome: int = self.newest[row]
        while outcome != END:
            if self.next_states[outcome] == next_state and self.terminated[outcome] == terminated:
                return outcome
            outcome = self.older[outcome]
        outcome = self.n_outcomes
        self.n_outcomes += 1
        self.rows[outcome], self.next_states[outcome] = row, next_state
        self.terminated[outcome] = terminated
        self.link(outcome)
        return outcome

    def link(self, outcome: int) -> None:
        """Put an outcome at the head of its two lists, and list its state and action as tried."""
        row, next_state = self.rows[outcome], self.next_states[outcome]
        if self.newest[row] == END:
            state, action = divmod(row, self.n_actions)
            if self.n_tried_in[state] == 0:
                self.tried_states[self.n_tried_states] = state
                self.n_tried_states += 1
            self.tried_actions[state, self.n_tried_in[state]] = action
            self.n_tried_in[state] += 1
            self.n_tried += 1
        self.older[outcome], self.newest[row] = self.newest[row], outcome
        self.older_arrival[outcome] = self.newest_arrival[next_state]
        self.newest_arrival[next_state] = outcome

    def probability(self, outcome: int) -> float:
        """N(s, a, s') / N(s, a)."""
        return float(self.counts[outcome] / self.totals[self.rows[outcome]])

    def any_pair(self, rng: Rng) -> tuple[int, int]:
        """Any state in which an action was tried, and then any of those actions, by one draw."""
        place = rng.random() * self.n_tried_states
        state = int(self.tried_states[int(place)])
        rank = int((place - int(place)) * self.n_tried_in[state])
        return state, int(self.tried_actions[state, rank])

    def sample(self, state: int, action: int, rng: Rng) -> Step:
        """An outcome drawn by its count, or if the model `keeps_latest`, that one."""
        row = state * self.n_actions + action
        outcome = self.latest[row] if self.keeps_latest else self.newest[row]
        if not self.keeps_latest and self.older[outcome] != END:
            rank = rng.below(self.totals[row])
            while rank >= self.counts[outcome]:
                rank -= self.counts[outcome]
                outcome = self.older[outcome]
        reward, after = self.rewards[outcome], self.next_states[outcome]
        ends = self.terminated[outcome]
        return Step(state, action, reward, after, ends, False, NOT_ASKED_FOR, UNKNOWN)

    def as_mdp(self, available: Flags, gamma: float) -> MDP:
        """The counts as probabilities. An action that was never tried pays 0 and ends."""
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
            gamma=gamma,
        )

    def _restored(self) -> None:
        n_rows = len(self.latest)
        self.totals: Integers = np.bincount(self.rows, self.counts, n_rows).astype(np.int64)
        self.newest, self.newest_arrival = np.full(n_rows, END), np.full(self.n_states, END)
        self.older, self.older_arrival = np.zeros((2, len(self.rows)), np.int64)
        self.tried_states, self.n_tried_in = np.zeros((2, self.n_states), np.int64)
        self.tried_actions = np.zeros((self.n_states, self.n_actions), np.int64)
        self.n_tried = self.n_tried_states = 0
        for outcome in range(self.n_outcomes):
            self.link(outcome)

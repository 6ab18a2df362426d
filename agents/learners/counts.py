"""A model of the world, made by counting what followed each state and action."""

import numpy as np

from gridworld_env.mdp import MDP

from ..compiling import Compilable
from ..training.step import NO_ACTION, Step

END = -1
FIRST_ROOM = 1024
_PER_OUTCOME = ("older", "rows", "next_states", "terminated", "counts", "rewards")


class Counts(Compilable):
    """For each outcome (s, a, s', terminated) that was seen: how often, and its mean reward.

    The outcomes of one state and action form a linked list, so that memory grows with what
    happens and not with the number of states squared.
    """

    never_changes = frozenset({"n_actions"})

    def __init__(self, n_states: int, n_actions: int) -> None:
        self.n_actions = n_actions
        self.newest = np.full(n_states * n_actions, END)  # By row: state * n_actions + action.
        self.totals = np.zeros(n_states * n_actions, np.int64)
        self.tried_rows = np.zeros(n_states * n_actions, np.int64)
        self.n_tried = self.n_outcomes = 0
        self.older = np.zeros(FIRST_ROOM, np.int64)
        self.rows = np.zeros(FIRST_ROOM, np.int64)
        self.next_states = np.zeros(FIRST_ROOM, np.int64)
        self.terminated = np.zeros(FIRST_ROOM, np.bool)
        self.counts = np.zeros(FIRST_ROOM, np.int64)
        self.rewards = np.zeros(FIRST_ROOM)

    def make_room(self, steps: int) -> int:
        """Grow the arrays, which compiled code cannot. Returns how many of `steps` surely fit."""
        wanted = self.n_outcomes + min(steps, 64 * FIRST_ROOM)
        if wanted > len(self.counts):
            grown = {name: np.resize(getattr(self, name), 2 * wanted) for name in _PER_OUTCOME}
            vars(self).update(grown)  # In one go, so that Ctrl-C cannot leave some short.
        return min(steps, len(self.counts) - self.n_outcomes)

    def add(self, step: Step) -> None:
        """Count one step."""
        row = step.state * self.n_actions + step.action
        if self.totals[row] == 0:
            self.tried_rows[self.n_tried] = row
            self.n_tried += 1
        self.totals[row] += 1
        outcome = self.find(row, step.next_state, step.terminated)
        self.counts[outcome] += 1
        self.rewards[outcome] += (step.reward - self.rewards[outcome]) / self.counts[outcome]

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
        self.rows[outcome], self.next_states[outcome] = row, next_state
        self.terminated[outcome], self.counts[outcome], self.rewards[outcome] = terminated, 0, 0.0
        return outcome

    def imagine(self, rng: np.random.Generator) -> Step:
        """Any state and action that was tried, and an outcome drawn by its count."""
        row = self.tried_rows[int(rng.random() * self.n_tried)]
        outcome, rank = self.newest[row], int(rng.random() * self.totals[row])
        while rank >= self.counts[outcome]:
            rank -= self.counts[outcome]
            outcome = self.older[outcome]
        state, action = divmod(row, self.n_actions)
        reward, next_state = self.rewards[outcome], self.next_states[outcome]
        return Step(state, action, reward, next_state, self.terminated[outcome], False, NO_ACTION)

    def as_mdp(self, gamma: float) -> MDP:
        """The counts as chances. An action that was never tried pays 0 and ends the episode."""
        seen, untried = slice(self.n_outcomes), np.flatnonzero(self.totals == 0)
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

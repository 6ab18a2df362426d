"""The memory of the episode so far."""

import numpy as np

from ..arrays import State, lengthened
from ..part import Part, saved, saved_to_resume
from ..step import NOT_ASKED_FOR, Step

FIRST_ROOM = 1024


class Episode(Part):
    """Its steps in order. `states` also holds the state after the last of them."""

    _saved = saved("length", "states", "actions", "rewards", "chances")
    _grows = True

    def __init__(self, longest: int, example: State) -> None:
        self.longest, self.length = longest, 0
        self.terminated = False
        room = min(longest, FIRST_ROOM)
        self.states = np.array([example]).repeat(room + 1, axis=0)
        self.actions = np.zeros(room, np.int64)
        self.rewards, self.chances, self.returns = np.zeros(room), np.zeros(room), np.zeros(room)
        self.weights = np.zeros(room)  # For a rule to fill.

    def make_room(self, steps: int) -> None:
        """Grow the arrays, which compiled code cannot, so that `steps` more will fit."""
        wanted = min(self.length + steps, self.longest)
        if wanted > len(self.actions):
            room = min(2 * wanted, self.longest)
            self.states = lengthened(self.states, room + 1)
            self.rewards = lengthened(self.rewards, room)
            self.chances = lengthened(self.chances, room)
            self.returns, self.weights = np.zeros(room), np.zeros(room)
            self.actions = lengthened(self.actions, room)  # Last, as its length marks the room.

    def append(self, step: Step) -> None:
        t = self.length
        self.states[t], self.states[t + 1] = step.state, step.next_state
        self.actions[t], self.rewards[t], self.chances[t] = step.action, step.reward, step.chance
        self.length += 1

    def finish(self, gamma: float, terminated: bool, rest: float) -> None:
        """Fill `returns` with G(t) = r(t) + γ G(t + 1), where `rest` follows the last step."""
        self.terminated = terminated
        for t in range(self.length - 1, -1, -1):
            rest = self.rewards[t] + gamma * rest
            self.returns[t] = rest

    def step(self, t: int) -> Step:
        """Step number `t` of a finished episode."""
        last = t == self.length - 1
        ended, cut = last and self.terminated, last and not self.terminated
        state, action, after = self.states[t], self.actions[t], self.states[t + 1]
        reward, chance = self.rewards[t], self.chances[t]
        return Step(state, action, reward, after, ended, cut, NOT_ASKED_FOR, chance)

    def _restored(self) -> None:
        self.returns, self.weights = np.zeros(len(self.actions)), np.zeros(len(self.actions))


class Samples(Part):
    """Decides which visits to each entry of a table give a sample, and counts those."""

    _saved = saved("counts") | saved_to_resume("latest_episode", "episode")

    def __init__(self, n_states: int, n_actions: int, visits: str) -> None:
        self.first_only, self.n_actions = visits == "first", n_actions
        self.counts = np.zeros(n_states * n_actions, np.int64)
        self.latest_episode = np.zeros(n_states * n_actions, np.int64)
        self.episode = 0

    def take(self, state: State, action: int) -> int:
        """If this visit gives a sample, its number, from 1; otherwise 0."""
        if isinstance(
            state, np.ndarray
        ):  # No point of a Box is seen twice, and an episode is a visit.
            return self.episode
        entry = state * self.n_actions + action
        if self.first_only and self.latest_episode[entry] == self.episode:
            return 0
        self.latest_episode[entry] = self.episode
        self.counts[entry] += 1
        return int(self.counts[entry])

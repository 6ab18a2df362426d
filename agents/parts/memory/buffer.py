"""The memory of the latest steps, for n-step returns and for replay."""

import numpy as np

from ..arrays import Integers, State, refuse_too_many
from ..part import Part, saved
from ..rng import Rng
from ..step import Step


class Buffer(Part):
    """Holds up to `capacity` steps, oldest first. A further one pushes the oldest out."""

    _saved = saved(
        *("length", "oldest", "states", "actions", "rewards", "next_states"),
        *("terminated", "truncated", "next_actions", "chances"),
    )

    def __init__(self, capacity: int, example: State = 0) -> None:
        refuse_too_many(capacity * np.size(example), f"a memory of {capacity:,} steps")
        self.capacity, self.length, self.oldest = capacity, 0, 0
        shape, kind = (capacity, *np.shape(example)), np.asarray(example).dtype
        self.states, self.next_states = np.zeros(shape, kind), np.zeros(shape, kind)
        self.actions, self.next_actions = np.zeros(capacity, np.int64), np.zeros(capacity, np.int64)
        self.rewards, self.chances = np.zeros(capacity), np.zeros(capacity)
        self.terminated, self.truncated = np.zeros(capacity, np.bool), np.zeros(capacity, np.bool)

    def append(self, step: Step) -> None:
        if self.length == self.capacity:
            self.pop()
        self.length += 1
        i = self.slot(self.length - 1)
        self.states[i], self.actions[i], self.rewards[i] = step.state, step.action, step.reward
        self.next_states[i], self.next_actions[i] = step.next_state, step.next_action
        self.terminated[i], self.truncated[i] = step.terminated, step.truncated
        self.chances[i] = step.chance

    def step(self, t: int) -> Step:
        """Step number `t`, from 0 for the oldest, or from -1 for the latest."""
        return self.step_at(self.slot(t))

    def step_at(self, i: int) -> Step:
        """The step at this place in the arrays."""
        state, action, after = self.states[i], self.actions[i], self.next_states[i]
        ended, cut, chosen = self.terminated[i], self.truncated[i], self.next_actions[i]
        return Step(state, action, self.rewards[i], after, ended, cut, chosen, self.chances[i])

    def pop(self) -> Step:
        """Remove the oldest step, and return it."""
        step = self.step(0)
        self.oldest = self.oldest + 1 if self.oldest + 1 < self.capacity else 0
        self.length -= 1
        return step

    def sample(self, rng: Rng, count: int) -> Integers:
        """The places in the arrays of `count` steps, drawn with replacement."""
        slots = np.empty(count, np.int64)
        for i in range(count):
            slots[i] = rng.below(self.length)
        return (self.oldest + slots) % self.capacity

    def discounted(self, gamma: float, rest: float) -> float:
        """The return from the oldest step, where `rest` follows the latest."""
        for t in range(self.length - 1, -1, -1):
            rest = self.rewards[self.slot(t)] + gamma * rest
        return rest

    def slot(self, t: int) -> int:
        if not -self.length <= t < self.length:
            raise IndexError("the buffer does not hold that many steps")
        i = self.oldest + (t if t >= 0 else t + self.length)
        return i if i < self.capacity else i - self.capacity

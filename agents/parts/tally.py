"""What is counted of an agent's life."""

import numpy as np

from .arrays import State
from .part import Part, declare
from .step import NO_ACTION, UNKNOWN, Step


class Tally(Part):
    """Steps, episodes, returns and visits, and where the unfinished episode stands."""

    stored = declare(
        *("steps", "episodes", "total_return", "largest_reward", "visit_counts", "state_counts"),
        *("episode_steps", "episode_return", "state", "next_action", "next_chance", "terminations"),
    )

    def __init__(self, n_states: int, n_actions: int) -> None:
        self.steps = self.episodes = self.terminations = 0
        self.total_return = 0.0  # Of the finished episodes, without discount.
        self.largest_reward = 0.0  # In absolute value.
        self.visit_counts = np.zeros((n_states, n_actions), np.int64)
        self.state_counts = np.zeros(n_states, np.int64)
        # The unfinished episode, if `episode_steps` is above 0.
        self.episode_steps, self.episode_return = 0, 0.0
        self.state, self.next_action, self.next_chance = 0, NO_ACTION, UNKNOWN

    def visit(self, state: State, action: int, reward: float) -> None:
        """Count a step that is about to be learned from."""
        self.visit_counts[state, action] += 1
        self.state_counts[state] += 1
        if abs(reward) > self.largest_reward:
            self.largest_reward = abs(reward)

    def move_on(self, step: Step) -> None:
        """Count a step that has been learned from."""
        self.state, self.next_action = step.next_state, step.next_action
        self.steps += 1
        self.episode_steps += 1
        self.episode_return += step.reward

    def finish_episode(self, terminated: bool) -> None:
        self.episodes += 1
        self.terminations += int(terminated)
        self.total_return += self.episode_return
        self.drop_episode()

    def drop_episode(self) -> None:
        self.episode_steps, self.episode_return = 0, 0.0

    def horizon(self, gamma: float) -> float:
        """The mean number of steps to a termination. Discounting counts as a chance of one."""
        return self.steps / (1 + self.terminations + (1 - gamma) * self.steps)

    def visits(self, state: State) -> int:
        """How often the agent has acted in `state`."""
        return int(self.state_counts[state])

    def tries(self, state: State, action: int) -> int:
        """How often it has taken `action` there."""
        return int(self.visit_counts[state, action])


class BoxTally(Tally):
    """No point of a `Box` need be seen twice, so each episode counts as a visit to all of them."""

    def visit(self, state: State, action: int, reward: float) -> None:
        super().visit(0, action, reward)

    def visits(self, state: State) -> int:
        return self.episodes

    def tries(self, state: State, action: int) -> int:
        return self.episodes + 1

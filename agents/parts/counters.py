"""What is counted of an agent's life, and what schedules make of those counts."""

import numpy as np

from .part import Part, saved, saved_to_resume
from .schedules import HorizonDecay, Rate, Schedule
from .step import NO_ACTION, UNKNOWN


class Counters(Part):
    """Steps, episodes, returns and visits, and where the unfinished episode stands."""

    _saved = saved(
        "steps", "episodes", "terminations", "total_return", "largest_reward", "visit_counts"
    ) | saved_to_resume("episode_steps", "episode_return", "state", "next_action", "next_chance")

    def __init__(self, n_states: int, n_actions: int) -> None:
        self.steps = self.episodes = self.terminations = 0
        self.total_return = 0.0  # Of the finished episodes, without discount.
        self.largest_reward = 0.0  # In absolute value.
        self.visit_counts = np.zeros((n_states, n_actions), np.int64)
        self.state_counts = np.zeros(n_states, np.int64)
        # The unfinished episode, if `episode_steps` is above 0.
        self.episode_steps, self.episode_return = 0, 0.0
        self.state, self.next_action, self.next_chance = 0, NO_ACTION, UNKNOWN

    def visit(self, state: int, action: int, reward: float) -> None:
        """Count a step that is about to be learned from."""
        self.visit_counts[state, action] += 1
        self.state_counts[state] += 1
        if abs(reward) > self.largest_reward:
            self.largest_reward = abs(reward)

    def finish_episode(self, terminated: bool) -> None:
        self.episodes += 1
        self.terminations += int(terminated)
        self.total_return += self.episode_return
        self.drop_episode()

    def drop_episode(self) -> None:
        self.episode_steps, self.episode_return = 0, 0.0

    def visits(self, state: int) -> int:
        """How often the agent has acted in `state`."""
        return int(self.state_counts[state])

    def tries(self, state: int, action: int) -> int:
        """How often the agent has taken `action` there."""
        return int(self.visit_counts[state, action])

    def value_of(self, rate: Rate, earlier_visits: int, gamma: float) -> float:
        """The present value of a number or a schedule."""
        if isinstance(rate, HorizonDecay):
            # The mean number of steps to a termination. Discounting counts as a chance of one.
            horizon = self.steps / (1 + self.terminations + (1 - gamma) * self.steps)
            return rate.over(horizon, earlier_visits)
        if isinstance(rate, Schedule):
            return rate.at(self.steps, earlier_visits)
        return float(rate)

    def _restored(self) -> None:
        self.state_counts[:] = self.visit_counts.sum(axis=1)


class BoxCounters(Counters):
    """No point of a `Box` need be seen twice, so each episode counts as a visit to all of them."""

    def visit(self, state: int, action: int, reward: float) -> None:
        super().visit(0, action, reward)

    def visits(self, state: int) -> int:
        return self.episodes

    def tries(self, state: int, action: int) -> int:
        return self.episodes + 1

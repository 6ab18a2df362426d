"""Double Q-learning (van Hasselt, 2010; Sutton and Barto, section 6.7)."""

import numpy as np

from ..training.choices import Floats
from ..training.schedules import VisitDecay, fraction
from ..training.settings import Setting
from ..training.step import Step
from .action_values import ActionValueAgent


class DoubleQLearning(ActionValueAgent):
    """Q-learning without the upward bias of max. One of two tables, by coin toss, picks the next
    action and the other values it: q₁(s, a) moves toward r + γ q₂(s', argmax q₁(s', ·)).
    """

    # Each table gets only half of the visits.
    learning_rate = Setting(VisitDecay(1, 0, half_life=24), fraction)

    def setup(self) -> None:
        self.tables = np.full((2, self.n_states, self.n_actions), self.initial_value)
        self.mean_row = np.zeros(self.n_actions)

    def update(self, step: Step) -> None:
        chosen = 0 if self.rng.random() < 0.5 else 1
        q, other = self.tables[chosen], self.tables[1 - chosen]
        future = 0.0
        if not step.terminated:
            future = other[step.next_state, self.greedy(q[step.next_state])]
        target = step.reward + self.gamma * future
        self.adjust(q, (step.state, step.action), step, target, self.step_size(step))
        self.note_record(step, q)

    def action_values(self, state: int) -> Floats:
        for a in range(self.n_actions):
            self.mean_row[a] = (self.tables[0, state, a] + self.tables[1, state, a]) / 2
        return self.mean_row

    @property
    def q(self) -> Floats:  # type: ignore[override]
        """The mean of the two tables."""
        mean: Floats = self.tables.mean(axis=0)
        return mean

"""Dyna-Q (Sutton, 1990; Sutton and Barto, section 8.2)."""

from ..parts.model import CountedModel
from ..parts.part import declare
from ..parts.schedules import HorizonDecay
from ..parts.step import Step
from ..training.settings import Setting, one_of, whole_number
from .bases.action_values import SHARED_STEP_SIZE
from .bases.estimating import StepSize, WithoutTraces
from .q_learning import QLearning


class DynaQ(WithoutTraces, QLearning):
    """Q-learning that follows each real step with `planning_steps` imagined ones.

    Settings:
        outcomes: the book's model keeps the "latest" outcome of each action, which suits a world
            that changes. Drawing from "all" by their counts is also right in a slippery one.
    """

    stored = declare(model="counts")

    planning_steps = Setting(10, whole_number(0))
    outcomes = Setting("all", one_of("all", "latest"), fixed=True)
    learning_rate = StepSize(HorizonDecay(0.4, half_life=4, share=0.1), shared=SHARED_STEP_SIZE)

    def setup(self) -> None:
        self._refuse_box(type(self).__name__)
        self.counts = CountedModel(self.n_states, self.n_actions, self.outcomes == "latest")

    def update(self, step: Step) -> None:
        super().update(step)
        self.counts.add(step)
        for _ in range(self.planning_steps):
            super().update(self.imagine())

    def imagine(self) -> Step:
        """Any state and action that was tried, and what the model says comes of it."""
        row = self.counts.any_row(self._choices.draws)
        return self.counts.step(self.counts.outcome_of(row, self._choices.draws))

    def prepare(self, steps: int) -> int:
        return self.counts.make_room(steps)

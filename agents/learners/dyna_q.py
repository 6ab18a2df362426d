"""Dyna-Q (Sutton, 1990; Sutton and Barto, section 8.2)."""

from ..parts.schedules import HorizonDecay
from ..parts.step import Step
from ..training.settings import OMITTED, Setting, one_of, whole_number
from .bases.action_values import step_sizes
from .bases.modelling import CountingAgent
from .q_learning import QLearning


class DynaQ(CountingAgent, QLearning):
    """Q-learning that follows each real step with `planning_steps` imagined ones."""

    planning_steps = Setting(10, whole_number(0), help="The imagined steps for each real one.")
    outcomes = Setting(
        "all",
        one_of("all", "latest"),
        fixed=True,
        help='Whether the model draws from "all" outcomes of an action by their counts, or keeps '
        'the "latest". In the deterministic world that the book assumes, the two are the same '
        "until it changes. In a slippery one, the latest outcome is a biased sample.",
    )
    learning_rate = step_sizes(HorizonDecay(0.4, half_life=4, share=0.1), HorizonDecay(0.4, 4, 0.1))
    trace_decay = traces = OMITTED

    def update(self, step: Step) -> None:
        super().update(step)
        self.counts.add(step)
        for _ in range(self.planning_steps):
            super().update(self.imagine())

    def imagine(self) -> Step:
        """Any state that was seen, any action tried there, and what the model says comes of it."""
        state, action = self.counts.any_pair(self._choices.rng)
        return self.counts.sample(state, action, self._choices.rng)

    def _assemble(self) -> None:
        super()._assemble()
        self.counts.keeps_latest = self.outcomes == "latest"

    def _plain_microseconds(self) -> float:
        return super()._plain_microseconds() * (1 + self.planning_steps)

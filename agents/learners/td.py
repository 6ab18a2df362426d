"""Temporal-difference prediction, TD(0) (Sutton, 1988; Sutton and Barto, section 6.1)."""

from ..training.schedules import VisitDecay, fraction
from ..training.settings import Setting
from ..training.step import Step
from .prediction import PredictionAgent


class TDPrediction(PredictionAgent):
    """Evaluates a policy step by step: V(s) ← (1 - α) V(s) + α (r + γ V(s')).

    Settings:
        learning_rate: the step size α, a number or a schedule.
    """

    learning_rate = Setting(VisitDecay(1, 0, half_life=10), fraction)

    def update(self, step: Step) -> None:
        future = 0.0 if step.terminated else self.values[step.next_state]
        self.move_toward(step, step.reward + self.gamma * future)

    def move_toward(self, step: Step, sample: float) -> None:
        step_size = self.after(self.learning_rate, self.state_counts[step.state] - 1)
        self.adjust(self.values, step.state, step, sample, step_size)

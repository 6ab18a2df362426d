"""Temporal-difference prediction, TD(0) (Sutton, 1988; Sutton and Barto, section 6.1)."""

from ..parts.step import Step
from .bases.estimates import TRACE_DECAY
from .bases.prediction import PredictionAgent


class TDPrediction(PredictionAgent):
    """Evaluates a policy step by step: V(s) moves toward r + γ V(s')."""

    def update(self, step: Step) -> None:
        future = 0.0 if step.terminated else self.value(step.next_state)
        target = step.reward + self.gamma * future
        td_error = target - self.value(step.state)
        self.correct(step, self.step_size(step), td_error, target)  # V(s) ← V(s) + α δ


class TDLambda(TDPrediction):
    """TD(λ): with traces, so that δ corrects every recent estimate."""

    trace_decay = TRACE_DECAY.with_default(0.5)

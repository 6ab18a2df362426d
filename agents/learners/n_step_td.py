"""n-step TD prediction (Sutton and Barto, section 7.1)."""

from .bases.n_step import NStepAgent
from .bases.prediction import PredictionAgent


class NStepTD(NStepAgent, PredictionAgent):
    """V(s) moves toward the next `n` rewards, discounted, plus γⁿ V of the state that follows."""

    def update_oldest(self) -> None:
        last = self.recent.step(-1)
        future = 0.0 if last.terminated else self.value(last.next_state)
        n_step_return = self.recent.discounted(self.gamma, future)
        self.move_toward(self.recent.pop(), n_step_return)  # V(s) ← V(s) + α (G - V(s))

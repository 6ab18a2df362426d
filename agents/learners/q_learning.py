"""Q-learning (Watkins, 1989; Sutton and Barto, section 6.5)."""

from ..training.step import Step
from .action_values import ActionValueAgent


class QLearning(ActionValueAgent):
    """Learns the optimal q whatever it does: q(s, a) moves toward r + γ max q(s', ·)."""

    def update(self, step: Step) -> None:
        future = 0.0 if step.terminated else self.best_value(step.next_state)
        self.move_toward(step, step.reward + self.gamma * future)

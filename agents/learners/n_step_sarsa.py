"""n-step SARSA (Sutton and Barto, section 7.2)."""

from .bases.action_values import ActionValueAgent
from .bases.n_step import NStepAgent


class NStepSarsa(NStepAgent, ActionValueAgent):
    """q(s, a) moves toward the next `n` rewards, discounted, plus γⁿ q of the pair that follows."""

    needs_next_action = on_policy = True

    def update_oldest(self) -> None:
        last = self.recent.step(-1)
        future = 0.0 if last.terminated else self.action_value(last.next_state, last.next_action)
        n_step_return = self.recent.discounted(self.gamma, future)
        self.move_toward(self.recent.pop(), n_step_return)  # q(s, a) ← q(s, a) + α (G - q(s, a))

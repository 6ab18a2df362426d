"""Expected SARSA (van Seijen et al., 2009; Sutton and Barto, section 6.6)."""

from ..training.step import Step
from .action_values import OnPolicyAgent


class ExpectedSarsa(OnPolicyAgent):
    """SARSA without the noise of a': q(s, a) moves toward r + γ Σ π(a' | s') q(s', a')."""

    def update(self, step: Step) -> None:
        future = 0.0
        if not step.terminated:
            chances = self.explorer.chances(self, step.next_state)
            future = self.expectation(chances, self.action_values(step.next_state))
        self.move_toward(step, step.reward + self.gamma * future)

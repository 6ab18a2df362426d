"""Expected SARSA (van Seijen et al., 2009; Sutton and Barto, section 6.6)."""

from ..parts.step import Step
from .bases.action_values import ActionValueAgent


class ExpectedSarsa(ActionValueAgent):
    """SARSA without the noise of a': q(s, a) moves toward r + γ Σ π(a' | s') q(s', a')."""

    on_policy = True

    def update(self, step: Step) -> None:
        future = 0.0 if step.terminated else self.expected_value(step.next_state)
        target = step.reward + self.gamma * future
        td_error = target - self.action_value(step.state, step.action)
        self.correct(step, self.step_size(step), td_error, target)  # q(s, a) ← q(s, a) + α δ

"""SARSA (Rummery and Niranjan, 1994; Sutton and Barto, section 6.4)."""

from ..training.step import Step
from .action_values import OnPolicyAgent


class Sarsa(OnPolicyAgent):
    """Learns the q of its own behaviour: q(s, a) moves toward r + γ q(s', a').

    The next action a' is chosen before the update, and is then really taken.
    """

    needs_next_action = True

    def update(self, step: Step) -> None:
        future = 0.0 if step.terminated else self.action_values(step.next_state)[step.next_action]
        self.move_toward(step, step.reward + self.gamma * future)

"""SARSA (Rummery and Niranjan, 1994; Sutton and Barto, section 6.4)."""

from ..parts.step import Step
from ..training.representation import widths
from ..training.settings import Setting, number
from .bases.action_values import OnPolicyAgent


class Sarsa(OnPolicyAgent):
    """Learns the q of its own behaviour: q(s, a) moves toward r + γ q(s', a').

    The next action a' is chosen before the update, and is then taken, unless a scout takes over.
    """

    needs_next_action = True

    def update(self, step: Step) -> None:
        future = 0.0 if step.terminated else self.action_value(step.next_state, step.next_action)
        target = step.reward + self.gamma * future
        td_error = target - self.action_value(step.state, step.action)
        self.correct(step, self.step_size(step), td_error, target)  # q(s, a) ← q(s, a) + α δ


class SarsaLambda(Sarsa):
    """SARSA(λ): with traces, so that δ corrects every recent estimate."""

    trace_decay = Setting(0.5, number(0, 1))


class NeuralSarsa(Sarsa):
    """With a network: one gradient step on ½δ² for each transition, the target held constant."""

    hidden = Setting(32, widths, fixed=True)

"""SARSA (Rummery and Niranjan, 1994; Sutton and Barto, section 6.4)."""

from ..parts.step import Step
from .bases.action_values import ActionValueAgent
from .bases.estimates import ONE_HIDDEN_LAYER, TRACE_DECAY


class Sarsa(ActionValueAgent):
    """Learns the q of its own behaviour: q(s, a) moves toward r + γ q(s', a').

    The next action a' is chosen before the update, and is then taken.
    """

    needs_next_action = on_policy = True

    def update(self, step: Step) -> None:
        future = 0.0 if step.terminated else self.action_value(step.next_state, step.next_action)
        target = step.reward + self.gamma * future
        td_error = target - self.action_value(step.state, step.action)
        self.correct(step, self.step_size(step), td_error, target)  # q(s, a) ← q(s, a) + α δ


class SarsaLambda(Sarsa):
    """SARSA(λ): with traces, so that δ corrects every recent estimate."""

    trace_decay = TRACE_DECAY.with_default(0.5)


class NeuralSarsa(Sarsa):
    """With a network: one gradient step on ½δ² for each transition, the target held constant."""

    hidden = ONE_HIDDEN_LAYER

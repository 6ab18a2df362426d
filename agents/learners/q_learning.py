"""Q-learning (Watkins, 1989; Sutton and Barto, section 6.5)."""

from ..parts.schedules import HorizonDecay
from ..parts.step import Step
from .bases.action_values import ActionValueAgent, step_sizes
from .bases.estimates import ONE_HIDDEN_LAYER, TRACE_DECAY


class QLearning(ActionValueAgent):
    """Learns the optimal q whatever it does: q(s, a) moves toward r + γ max q(s', ·)."""

    def update(self, step: Step) -> None:
        future = 0.0 if step.terminated else self.best_value(step.next_state)
        target = step.reward + self.gamma * future
        td_error = target - self.action_value(step.state, step.action)
        self.correct(step, self.step_size(step), td_error, target)  # q(s, a) ← q(s, a) + α δ


class QLambda(QLearning):
    """Watkins's Q(λ): with traces, which an action that is not greedy cuts."""

    trace_decay = TRACE_DECAY.with_default(0.5)
    learning_rate = step_sizes(HorizonDecay(0.7, half_life=6, share=0.2), HorizonDecay(0.7, 6, 0.2))


class NeuralQLearning(QLearning):
    """With a network: one gradient step on ½δ² for each transition, the target held constant."""

    hidden = ONE_HIDDEN_LAYER

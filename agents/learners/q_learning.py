"""Q-learning (Watkins, 1989; Sutton and Barto, section 6.5)."""

from ..parts.schedules import HorizonDecay
from ..parts.step import Step
from ..training.representation import widths
from ..training.settings import Setting, number
from .bases.action_values import SHARED_STEP_SIZE, ActionValueAgent
from .bases.estimating import StepSize


class QLearning(ActionValueAgent):
    """Learns the optimal q whatever it does: q(s, a) moves toward r + γ max q(s', ·)."""

    def update(self, step: Step) -> None:
        future = 0.0 if step.terminated else self.best_value(step.next_state)
        target = step.reward + self.gamma * future
        td_error = target - self.action_value(step.state, step.action)
        self.correct(step, self.step_size(step), td_error, target)  # q(s, a) ← q(s, a) + α δ


class QLambda(QLearning):
    """Watkins's Q(λ): with traces, which an action that is not greedy cuts."""

    trace_decay = Setting(0.5, number(0, 1))
    learning_rate = StepSize(HorizonDecay(0.7, half_life=6, share=0.2), shared=SHARED_STEP_SIZE)


class NeuralQLearning(QLearning):
    """With a network: one gradient step on ½δ² for each transition, the target held constant."""

    hidden = Setting(32, widths, fixed=True)

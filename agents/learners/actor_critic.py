"""One-step actor-critic (Sutton and Barto, section 13.5)."""

from ..parts.part import saved_to_resume
from ..parts.step import Step
from .bases.softmax_policy import SoftmaxPolicyAgent


class ActorCritic(SoftmaxPolicyAgent):
    """The critic learns V by TD, and the actor ascends γ^t δ ∇ ln π(a | s), δ the TD error."""

    _saved = saved_to_resume("discount")
    _learns_from_walk = True

    def setup(self) -> None:
        self.discount = 1.0  # γ^t

    def update(self, step: Step) -> None:
        future = 0.0 if step.terminated else self.value(step.next_state)
        target = step.reward + self.gamma * future
        td_error = target - self.value(step.state)
        self.move_value_toward(step, target)
        self.add_gradient(step.state, step.action, self.discount * td_error, step.chance)
        self.ascend()
        self.discount *= self.gamma

    def end_episode(self, state: int, terminated: bool) -> None:
        self.discount = 1.0

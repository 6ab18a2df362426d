"""Advantage actor-critic, A2C (Mnih et al., 2016)."""

from ..parts.part import saved_to_resume
from ..parts.step import Step
from ..training.settings import Setting, number, whole_number
from .bases.estimates import ONE_HIDDEN_LAYER
from .bases.softmax_policy import SoftmaxPolicyAgent


class NeuralActorCritic(SoftmaxPolicyAgent):
    """After each `n` steps, ascends the mean of (G - V(s)) ∇ ln π(a | s) + β ∇H(π(· | s)), where G
    is the return up to there plus the critic's estimate of the rest. V(s) then moves toward G.
    """

    _saved = saved_to_resume("recent")

    hidden = ONE_HIDDEN_LAYER
    n = Setting(5, whole_number(1), fixed=True, help="The steps in each ascent.")
    entropy_bonus = Setting(
        0.001, number(0), help="β. With `normalize`, it is in units of the largest reward seen."
    )

    def setup(self) -> None:
        self.recent = self.new_buffer(self.n)

    def update(self, step: Step) -> None:
        self.recent.append(step)
        if self.recent.length == self.n:
            self.end_episode(step.next_state, step.terminated)

    def end_episode(self, state: int, terminated: bool) -> None:
        g = future = 0.0 if terminated else self.value(state)
        beta = self.entropy_bonus * (self._counters.largest_reward if self.normalize else 1.0)
        for t in range(self.recent.length - 1, -1, -1):
            step = self.recent.step(t)
            g = step.reward + self.gamma * g
            advantage = g - self.value(step.state)
            self.add_gradient(step.state, step.action, advantage / self.n, step.chance)
            self.add_entropy_gradient(step.state, beta / self.n)
        while self.recent.length > 0:
            g = self.recent.discounted(self.gamma, future)
            self.move_value_toward(self.recent.pop(), g)
        self.ascend()

"""Advantage actor-critic, A2C (Mnih et al., 2016)."""

from ..parts.part import declare
from ..parts.step import Step
from ..training.representation import widths
from ..training.settings import Setting, number, whole_number
from .bases.softmax_policy import SoftmaxPolicyAgent


class NeuralActorCritic(SoftmaxPolicyAgent):
    """After each `n` steps, ascends the mean of (G - V(s)) ∇ ln π(a | s) + β ∇H(π(· | s)), where G
    is the return up to there plus the critic's estimate of the rest. V(s) then moves toward G.

    Settings:
        entropy_bonus: β. With `normalize`, it is in units of the largest reward seen.
    """

    stored = declare("recent")

    hidden = Setting(32, widths, fixed=True)
    n = Setting(5, whole_number(1), fixed=True)
    entropy_bonus = Setting(0.001, number(0))

    def setup(self) -> None:
        self.recent = self.new_buffer(self.n)

    def update(self, step: Step) -> None:
        self.recent.append(step)
        if self.recent.length == self.n:
            self.end_episode(step.next_state, step.terminated)

    def end_episode(self, state: int, terminated: bool) -> None:
        g = future = 0.0 if terminated else self.value(state)
        beta = self.entropy_bonus * (self.largest_reward if self.normalize else 1.0)
        for t in range(self.recent.length - 1, -1, -1):
            step = self.recent.step(t)
            g = step.reward + self.gamma * g
            self.add_gradient(step.state, step.action, (g - self.value(step.state)) / self.n)
            self.add_entropy_gradient(step.state, beta / self.n)
        self.ascend()
        while self.recent.length > 0:
            g = self.recent.discounted(self.gamma, future)
            self.move_value_toward(self.recent.pop(), g)

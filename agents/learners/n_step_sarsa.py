"""n-step SARSA (Sutton and Barto, section 7.2)."""

from ..parts.part import declare
from ..parts.step import Step
from ..training.settings import Setting, whole_number
from .bases.action_values import OnPolicyAgent
from .bases.estimating import WithoutTraces


class NStepSarsa(WithoutTraces, OnPolicyAgent):
    """q(s, a) moves toward the next `n` rewards, discounted, plus γⁿ q of the pair that follows."""

    stored = declare("recent")
    _waiting_can_lead = True
    needs_next_action = True

    n = Setting(4, whole_number(1), fixed=True)

    def setup(self) -> None:
        self.recent = self.new_buffer(self.n)

    def update(self, step: Step) -> None:
        self.recent.append(step)
        if self.recent.length == self.n:
            self.update_oldest()

    def end_episode(self, state: int, terminated: bool) -> None:
        while self.recent.length > 0:
            self.update_oldest()

    def update_oldest(self) -> None:
        last = self.recent.step(-1)
        future = 0.0 if last.terminated else self.action_value(last.next_state, last.next_action)
        n_step_return = self.recent.discounted(self.gamma, future)
        self.move_toward(self.recent.pop(), n_step_return)  # q(s, a) ← q(s, a) + α (G - q(s, a))

"""The n-step tree backup (Precup, Sutton and Singh, 2000; Sutton and Barto, section 7.5)."""

from ..parts.part import declare
from ..parts.step import Step
from ..training.settings import Setting, whole_number
from .bases.action_values import ActionValueAgent
from .bases.estimating import WithoutTraces


class TreeBackup(WithoutTraces, ActionValueAgent):
    """Learns the optimal q from up to `n` steps of any behaviour, with no importance sampling.

    G = r + γ (π(a' | s') G' + Σ π(b | s') q(s', b) over the other b), where π is greedy.
    """

    stored = declare("recent")
    _waiting_can_lead = True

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
        future = 0.0 if last.terminated else self.best_value(last.next_state)
        g = last.reward + self.gamma * future
        for t in range(self.recent.length - 1, 0, -1):
            later = self.recent.step(t)
            q = self.action_values(later.state)
            best = self._choices.largest(q)
            chance = 1 / self._choices.ties(q, best) if q[later.action] == best else 0.0
            g = self.recent.step(t - 1).reward + self.gamma * (chance * g + (1 - chance) * best)
        self.move_toward(self.recent.pop(), g)  # q(s, a) ← q(s, a) + α (G - q(s, a))

"""The n-step tree backup (Precup, Sutton and Singh, 2000; Sutton and Barto, section 7.5)."""

from .bases.action_values import ActionValueAgent
from .bases.n_step import NStepAgent


class TreeBackup(NStepAgent, ActionValueAgent):
    """Learns the optimal q from up to `n` steps of any behaviour, with no importance sampling.

    G = r + γ (π(a' | s') G' + Σ π(b | s') q(s', b) over the other b), where π is greedy.
    """

    def update_oldest(self) -> None:
        last = self.recent.step(-1)
        future = 0.0 if last.terminated else self.best_value(last.next_state)
        g = last.reward + self.gamma * future
        for t in range(self.recent.length - 1, 0, -1):
            later = self.recent.step(t)
            q = self._estimates.row(later.state)
            best = self.best_value(later.state)
            pi = 1 / self._choices.ties(q, best) if q[later.action] == best else 0.0
            g = self.recent.step(t - 1).reward + self.gamma * (pi * g + (1 - pi) * best)
        self.move_toward(self.recent.pop(), g)  # q(s, a) ← q(s, a) + α (G - q(s, a))

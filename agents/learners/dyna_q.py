"""Dyna-Q (Sutton, 1990; Sutton and Barto, section 8.2)."""

from ..training.schedules import VisitDecay, fraction
from ..training.settings import Setting, whole_number
from ..training.step import Step
from .counts import Counts
from .q_learning import QLearning


class DynaQ(QLearning):
    """Q-learning that follows each real step with `planning_steps` imagined ones.

    The book's model keeps only the latest outcome of each action. This one counts them all,
    which is the same in a deterministic world and also right in a slippery one.
    """

    planning_steps = Setting(10, whole_number(0))
    learning_rate = Setting(VisitDecay(0.4, 0, half_life=5), fraction)  # It is applied often.

    q_learning_update = QLearning.update

    def setup(self) -> None:
        super().setup()
        self.counts = Counts(self.n_states, self.n_actions)

    def update(self, step: Step) -> None:
        self.q_learning_update(step)
        self.counts.add(step)
        for _ in range(self.planning_steps):
            self.q_learning_update(self.counts.imagine(self.rng))

    def prepare(self, steps: int) -> int:
        return self.counts.make_room(steps)

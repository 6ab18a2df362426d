"""Prioritized sweeping (Moore and Atkeson, 1993; Sutton and Barto, section 8.4)."""

from ..parts.model import END, CountedModel
from ..parts.part import declare
from ..parts.queue import Queue
from ..parts.step import Step
from ..training.settings import Setting, number, optional, whole_number
from .bases.action_values import SHARED_STEP_SIZE, ActionValueAgent
from .bases.estimating import StepSize, WithoutTraces

RELATIVE_THRESHOLD = 1e-5


class PrioritizedSweeping(WithoutTraces, ActionValueAgent):
    """Plans backward from surprises: it updates the q that is most wrong by its counted model,
    and then queues those that lead there. The updates are expected ones, so slip does no harm.

    Settings:
        planning_steps: the most updates for each real step. `updates` counts them all.
        threshold: θ, the least error worth queueing; by default, a share of the largest reward.
    """

    stored = declare("queue", "updates", model="counts")

    planning_steps = Setting(10, whole_number(1))
    threshold = Setting(None, optional(number(0)))
    learning_rate = StepSize(1.0, shared=SHARED_STEP_SIZE)

    def setup(self) -> None:
        self._refuse_box(type(self).__name__)
        self.counts = CountedModel(self.n_states, self.n_actions)
        self.queue, self.updates = Queue(self.n_states * self.n_actions), 0

    def update(self, step: Step) -> None:
        self.counts.add(step)
        self.consider(step.state * self.n_actions + step.action)
        for _ in range(self.planning_steps):
            if self.queue.length == 0:
                break
            row = self.queue.pop()
            state, action = divmod(row, self.n_actions)
            self.move_pair_toward(state, action, self.expected_target(row))
            self.updates += 1
            arrival = self.counts.newest_arrival[state]
            while arrival != END:
                self.consider(self.counts.rows[arrival])
                arrival = self.counts.older_arrival[arrival]

    def consider(self, row: int) -> None:
        """Queue a state and action by the size of its error."""
        least = RELATIVE_THRESHOLD * self.largest_reward
        if self.threshold is not None:
            least = self.threshold
        state, action = divmod(row, self.n_actions)
        priority = abs(self.expected_target(row) - self.action_value(state, action))
        if priority > least:
            self.queue.push(row, priority)

    def expected_target(self, row: int) -> float:
        """Σ P(s' | s, a) (r + γ max q(s', ·)), by the counts."""
        total, outcome = 0.0, self.counts.newest[row]
        while outcome != END:
            seen = self.counts.step(outcome)
            future = 0.0 if seen.terminated else self.best_value(seen.next_state)
            total += self.counts.chance(outcome) * (seen.reward + self.gamma * future)
            outcome = self.counts.older[outcome]
        return total

    def prepare(self, steps: int) -> int:
        return self.counts.make_room(steps)

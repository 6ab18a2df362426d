"""Prioritized sweeping (Moore and Atkeson, 1993; Sutton and Barto, section 8.4)."""

from ..parts.memory.model import END
from ..parts.memory.queue import Queue
from ..parts.part import saved_to_resume
from ..parts.step import Step
from ..training.settings import OMITTED, Setting, number, optional, whole_number
from .bases.action_values import ActionValueAgent, step_sizes
from .bases.modelling import CountingAgent


class PrioritizedSweeping(CountingAgent, ActionValueAgent):
    """Plans backward from surprises: it updates the q that is most wrong by its counted model,
    and then queues those that lead there. The updates are expected ones, so slip does no harm.
    """

    _saved = saved_to_resume("queue")

    planning_steps = Setting(10, whole_number(1), help="The most updates for each real step.")
    threshold = Setting(
        None,
        optional(number(0)),
        help="θ, the least error worth queueing. By default it is a hundred-thousandth of the "
        "largest reward seen, but at most a thousandth of the smallest other than 0.",
    )
    learning_rate = step_sizes(1.0, 1.0)
    trace_decay = traces = OMITTED

    def setup(self) -> None:
        self.queue = Queue(self.n_states * self.n_actions)

    @property
    def updates(self) -> int:
        """How many updates it has made in its life."""
        return self.queue.pops

    def update(self, step: Step) -> None:
        self.counts.add(step)
        self.consider(step.state * self.n_actions + step.action)
        for _ in range(self.planning_steps):
            if self.queue.length == 0:
                break
            row = self.queue.pop()
            if self.counts.totals[row] == 0:  # The action has been closed since it was queued.
                continue
            state, action = divmod(row, self.n_actions)
            self.move_pair_toward(state, action, self.expected_target(row))
            arrival = self.counts.newest_arrival[state]
            while arrival != END:
                self.consider(self.counts.rows[arrival])
                arrival = self.counts.older_arrival[arrival]

    def consider(self, row: int) -> None:
        """Queue a state and action by the size of its error."""
        least = min(1e-5 * self._counters.largest_reward, 1e-3 * self.counts.smallest_reward)
        if self.threshold is not None:
            least = self.threshold
        state, action = divmod(row, self.n_actions)
        priority = abs(self.expected_target(row) - self.action_value(state, action))
        if priority > least:
            self.queue.push(row, priority)

    def expected_target(self, row: int) -> float:
        """Σ P(s' | s, a) (r + γ max q(s', ·)), by the counts."""
        model, total, outcome = self.counts, 0.0, self.counts.newest[row]
        while outcome != END:
            ends, next_state = model.terminated[outcome], model.next_states[outcome]
            future = 0.0 if ends else self.best_value(next_state)
            total += model.probability(outcome) * (model.rewards[outcome] + self.gamma * future)
            outcome = model.older[outcome]
        return total

    def _plain_microseconds(self) -> float:
        return super()._plain_microseconds() * (1 + 3 * self.planning_steps)

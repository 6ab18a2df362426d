"""Double Q-learning (van Hasselt, 2010; Sutton and Barto, section 6.7)."""

import numpy as np

from ..parts.arrays import Floats
from ..parts.schedules import HorizonDecay
from ..parts.step import Step
from ..parts.values.tables import DoubleEstimator, Values
from ..training.settings import OMITTED
from ..training.subclasses import Computed
from .bases.action_values import ActionValueAgent, step_sizes


class DoubleQLearning(ActionValueAgent):
    """Q-learning without the upward bias of max. One of two estimates, by coin toss, picks the next
    action and the other values it: q₁(s, a) moves toward r + γ q₂(s', argmax q₁(s', ·)).

    It acts on their mean, which is `q`.
    """

    # Each estimate gets only half of the visits.
    learning_rate = step_sizes(HorizonDecay(1, half_life=16, share=0.6))
    trace_decay = traces = OMITTED

    _estimates: DoubleEstimator

    def update(self, step: Step) -> None:
        q, other = self._estimates.first, self._estimates.second
        if self._choices.rng.random() < 0.5:
            q, other = other, q
        future = 0.0
        if not step.terminated:
            future = other.value(step.next_state, self.greedy(q.row(step.next_state)))
        target, size = step.reward + self.gamma * future, self.step_size(step)
        old = q.value(step.state, step.action)
        q.correct(step.state, step.action, size, target - old)  # q₁(s, a) ← q₁(s, a) + α δ
        if self._ties is not None:
            self._ties.note(step.state, step.action, q.value(step.state, step.action))
        if self._watcher.watches:
            self._report(step, old, target, size, q.value(step.state, step.action))

    @Computed
    def tables(self) -> Floats:
        """A copy of q₁ and q₂, as (2, S, A)."""
        return np.stack([self._estimates.first.table(), self._estimates.second.table()])

    @Computed
    def weights(self) -> tuple[Floats, Floats]:  # type: ignore[override]
        """The parameters of q₁ and of q₂, which can be edited in place."""
        return self._estimates.first.weights, self._estimates.second.weights

    def _new_estimates(self) -> Values:
        return DoubleEstimator(super()._new_estimates(), super()._new_estimates())

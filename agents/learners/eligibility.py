"""Eligibility traces: TD(λ), SARSA(λ) and Watkins's Q(λ) (Sutton and Barto, chapter 12).

Each keeps the target of its one-step form. The TD error δ then corrects not only the latest
estimate but every recent one: each moves by α δ z, and each trace z fades by γλ a step.
"""

from typing import ClassVar

import numpy as np

from ..training.agent import Agent
from ..training.choices import Floats, Integers
from ..training.schedules import Rate, VisitDecay, fraction
from ..training.settings import Setting, number, one_of
from ..training.step import Step
from .action_values import ActionValueAgent
from .q_learning import QLearning
from .sarsa import Sarsa
from .td import TDPrediction

NEGLIGIBLE = 1e-8


class WithTraces(Agent):
    """Keeps a list of the entries that have a trace, so that a step's cost ignores the rest.

    Settings:
        trace_decay: λ, from 0 (one step) to 1 (like Monte Carlo).
        traces: whether a visit sets z to 1 ("replacing") or adds 1 to it ("accumulating").
    """

    trace_decay = Setting(0.5, number(0, 1))
    traces = Setting("replacing", one_of("replacing", "accumulating"), fixed=True)
    learning_rate: Setting[Rate]

    def start_traces(self, entries: int) -> None:
        self.accumulates = self.traces == "accumulating"
        self.z = np.zeros(entries)
        self.eligible = np.zeros(entries, np.int64)
        self.n_eligible = 0

    def spread(self, table: Floats, visits: Integers, entry: int, step: Step, goal: float) -> None:
        """Mark `entry` of a flat table as visited, and apply its TD error along all traces."""
        if self.z[entry] == 0:
            self.eligible[self.n_eligible] = entry
            self.n_eligible += 1
        self.z[entry] = self.z[entry] + 1 if self.accumulates else 1.0
        old, kept = table[entry], 0
        for i in range(self.n_eligible):
            other = self.eligible[i]
            size = self.after(self.learning_rate, visits[other] - 1) * self.z[other]
            table[other] += size * (goal - old)
            if other == entry:
                self.watcher.updated(step, old, goal, size, table[entry])
            self.z[other] *= self.gamma * self.trace_decay
            if self.z[other] > NEGLIGIBLE:
                self.eligible[kept] = other
                kept += 1
            else:
                self.z[other] = 0.0
        self.n_eligible = kept

    def clear_traces(self) -> None:
        for i in range(self.n_eligible):
            self.z[self.eligible[i]] = 0.0
        self.n_eligible = 0

    def end_episode(self, state: int, terminated: bool) -> None:
        self.clear_traces()


class TDLambda(WithTraces, TDPrediction):
    """TD(λ) prediction."""

    def setup(self) -> None:
        super().setup()
        self.start_traces(self.n_states)

    def move_toward(self, step: Step, sample: float) -> None:
        self.spread(self.values, self.state_counts, step.state, step, sample)


class _ControlWithTraces(WithTraces, ActionValueAgent):
    follows_exploration: ClassVar[bool]

    def setup(self) -> None:
        super().setup()
        self.start_traces(self.n_states * self.n_actions)

    def move_toward(self, step: Step, target: float) -> None:
        is_greedy = self.q[step.state, step.action] == self.best_value(step.state)
        if not (is_greedy or self.follows_exploration):
            self.clear_traces()
        entry = step.state * self.n_actions + step.action
        self.spread(self.q.ravel(), self.visit_counts.ravel(), entry, step, target)
        self.note_record(step, self.q)


class SarsaLambda(_ControlWithTraces, Sarsa):
    """SARSA(λ)."""

    follows_exploration = True


class QLambda(_ControlWithTraces, QLearning):
    """Watkins's Q(λ): an action that is not greedy cuts all earlier traces."""

    follows_exploration = False
    learning_rate = Setting(VisitDecay(0.7, 0, half_life=8), fraction)

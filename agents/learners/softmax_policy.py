"""What the policy-gradient agents have in common."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..training.agent import Agent
from ..training.choices import Floats
from ..training.schedules import StepDecay, VisitDecay, fraction, schedule
from ..training.settings import Setting
from ..training.step import Step

MEMORY = 0.99


class SoftmaxPolicyAgent(Agent):
    """Acts with π(a | s) ∝ exp θ(s, a), and keeps state values to judge its actions by.

    Settings:
        learning_rate: the policy's step size, a number or a schedule.
        normalize: whether to divide each state's gradient by its recent size, so that the scale
            of the rewards does not matter. It is on unless `learning_rate` is given.
        value_learning_rate: the step size of `values`.
    """

    learning_rate = Setting(StepDecay(0.12, 0, half_life=100_000), schedule())
    normalize = Setting(True, unless=("learning_rate",))
    value_learning_rate = Setting(VisitDecay(1, 0.05, half_life=4), fraction)

    def setup(self) -> None:
        self.preferences = np.zeros((self.n_states, self.n_actions))  # θ
        self.values = np.zeros(self.n_states)
        self.value_updates = np.zeros(self.n_states, np.int64)
        self.scratch = np.zeros(self.n_actions)
        self.gradient = np.zeros((self.n_states, self.n_actions))
        self.has_gradient = np.zeros(self.n_states, np.bool)
        self.pending = np.zeros(self.n_states, np.int64)  # The states that have a gradient.
        self.n_pending = 0
        self.squares = np.zeros(self.n_states)  # Fading sums of |gradient|², and of 1.
        self.samples = np.zeros(self.n_states)

    def act(self, state: int) -> int:
        return self.sample(self.chances(state))

    def chances(self, state: int) -> Floats:
        """π(· | state). The next call reuses the array."""
        self.softmax(self.preferences[state], 1.0, self.scratch)
        return self.scratch

    def value(self, state: int) -> float:
        """The estimate of V(state)."""
        return float(self.values[state])

    def move_value_toward(self, step: Step, target: float) -> None:
        size = self.after(self.value_learning_rate, self.value_updates[step.state])
        self.value_updates[step.state] += 1
        self.adjust(self.values, step.state, step, target, size)

    def add_gradient(self, state: int, action: int, weight: float) -> None:
        """Add weight · ∇ ln π(action | state), which for a softmax is 1[a = action] - π(a)."""
        chances = self.chances(state)
        for a in range(self.n_actions):
            self.gradient[state, a] += weight * ((1.0 if a == action else 0.0) - chances[a])
        if not self.has_gradient[state]:
            self.has_gradient[state] = True
            self.pending[self.n_pending] = state
            self.n_pending += 1

    def ascend(self) -> None:
        """θ ← θ + α · gradient, and start a new gradient."""
        for i in range(self.n_pending):
            state = self.pending[i]
            size = self.now(self.learning_rate, state)
            if self.normalize:
                size *= self.inverse_size(state)
            for a in range(self.n_actions):
                self.preferences[state, a] += size * self.gradient[state, a]
                self.gradient[state, a] = 0.0
            self.has_gradient[state] = False
        self.n_pending = 0

    def inverse_size(self, state: int) -> float:
        """One over the recent root mean square of this state's gradient, as in RMSProp."""
        square = 0.0
        for a in range(self.n_actions):
            square += self.gradient[state, a] * self.gradient[state, a]
        if square == 0:
            return 0.0
        self.squares[state] = MEMORY * self.squares[state] + square
        self.samples[state] = MEMORY * self.samples[state] + 1
        return math.sqrt(self.samples[state]) / math.sqrt(self.squares[state])

    @property
    def probabilities(self) -> Floats:
        """π, for each state and action."""
        weights = np.exp(self.preferences - self.preferences.max(axis=1, keepdims=True))
        chances: Floats = weights / weights.sum(axis=1, keepdims=True)
        return chances

    @property
    def policy(self) -> NDArray[Any]:
        """The likeliest action in each state."""
        actions: NDArray[Any] = self.preferences.argmax(axis=1)
        return actions

"""REINFORCE with a network for the policy, and another for the baseline."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from ..learners.reinforce import Reinforce
from ..learners.softmax_policy import SoftmaxPolicyAgent
from ..training.choices import Floats
from ..training.schedules import VisitDecay, fraction, schedule
from ..training.settings import Setting
from ..training.step import Step
from .agent import NeuralAgent
from .ascent import Ascent
from .estimator import Estimator


class NeuralPolicyAgent(NeuralAgent, SoftmaxPolicyAgent):
    """Acts with the softmax of one network's outputs, and estimates state values with another.

    It has the settings of `SoftmaxPolicyAgent` and `NeuralAgent`. The steps on the values are
    always normalised: `value_learning_rate` is the fraction of the way to the target.
    """

    learning_rate = Setting(0.15, schedule())
    value_learning_rate = Setting(VisitDecay(1, 0.02, half_life=4), fraction)

    box_defaults: ClassVar[Mapping[str, Any]] = {
        "value_learning_rate": VisitDecay(0.15, 0.005, half_life=30)
    }

    def setup(self) -> None:
        self.network = self.make_network(self.n_actions)
        self.ascent = Ascent(self.network)
        self.estimator = Estimator(self.make_network(1), start=0.0, normalize=True)
        self.scratch = np.zeros(self.n_actions)

    def chances(self, state: Any) -> Floats:
        self.softmax(self.network.outputs(state), 1.0, self.scratch)
        return self.scratch

    def value(self, state: Any) -> float:
        return float(self.estimator.estimates(state)[0])

    def move_value_toward(self, step: Step, target: float) -> None:
        size = self.now(self.value_learning_rate, step.state)
        old = self.estimator.move_toward(step.state, 0, float(target), size)
        self.watcher.updated(step, old, target, size, self.value(step.state))

    def add_gradient(self, state: Any, action: int, weight: float) -> None:
        """Add weight · ∇ ln π(action | state), whose slope at output a is 1[a = action] - π(a)."""
        chances, slopes = self.chances(state), self.network.output_slopes()
        for a in range(self.n_actions):
            slopes[a] = (1.0 if a == action else 0.0) - chances[a]
        self.ascent.add(self.network, weight)

    def ascend(self) -> None:
        size = self.after(self.learning_rate, self.episodes)
        self.ascent.climb(self.network, size, self.normalize)

    def scores(self, state: Any) -> Floats:
        return self.network.reader().outputs(state)

    @property
    def preferences(self) -> Floats:  # type: ignore[override]
        """The network's output for each state and action."""
        return self.table_of(self.network)

    @property
    def values(self) -> Floats:  # type: ignore[override]
        """The baseline's estimate for each state."""
        values: Floats = self.estimator.from_outputs(self.table_of(self.estimator.network)[:, 0])
        return values


class NeuralReinforce(Reinforce, NeuralPolicyAgent):
    """Plays k episodes, then ascends (1/k) Σ v(τ) ∇ ln P(τ) in the weights of its network."""

"""Semi-gradient Q-learning and SARSA (Sutton and Barto, section 10.1)."""

from collections.abc import Mapping
from typing import Any, ClassVar

from ..learners.action_values import ActionValueAgent
from ..learners.exploration import Amount
from ..learners.q_learning import QLearning
from ..learners.sarsa import Sarsa
from ..training.choices import Floats
from ..training.schedules import VisitDecay, fraction, schedule
from ..training.settings import Setting
from ..training.step import Step
from .agent import NeuralAgent
from .estimator import Estimator


class NeuralActionValueAgent(NeuralAgent, ActionValueAgent):
    """q is a network with one output for each action. A subclass adds `update`.

    Settings, beside those of `ActionValueAgent` and `NeuralAgent`:
        normalize: whether `learning_rate` is the fraction of the way that q moves to its target,
            so that the scale of the rewards does not matter. It is on unless `learning_rate` is
            given, which then multiplies the plain gradient.
    """

    learning_rate = Setting(VisitDecay(0.8, 0, half_life=8), schedule())
    normalize = Setting(True, fixed=True, unless=("learning_rate",))

    box_defaults: ClassVar[Mapping[str, Any]] = {
        "learning_rate": VisitDecay(0.15, 0.02, half_life=500),
        "exploration": "epsilon-greedy",
    }

    def setup(self) -> None:
        if self.observes_box and self.exploration == "optimism":
            raise ValueError(
                "exploration='optimism' counts the visits to each state, so it cannot observe a "
                "Box: use 'epsilon-greedy' or 'softmax'"
            )
        network = self.make_network(self.n_actions)
        # A step on one action always leaks a little into the others. This makes the leak follow the
        # step: against it, SARSA would learn to avoid the states around a distant reward.
        output_weights = network.matrices()[-1]
        output_weights += 0.2 * output_weights.mean(axis=1, keepdims=True)
        self.estimator = Estimator(network, self.initial_value, self.normalize)

    def action_values(self, state: Any) -> Floats:
        """q(state, ·). The next call reuses the array."""
        return self.estimator.estimates(state)

    step_size_by_tries = ActionValueAgent.step_size  # Compiled code has no `super()`.

    def step_size(self, step: Step) -> float:
        if self.observes_box:
            return self.now(self.learning_rate, step.state)
        return self.step_size_by_tries(step)

    def move_toward(self, step: Step, target: float) -> None:
        """w ← w + η (target - q(s, a)) ∇q(s, a)."""
        size = self.step_size(step)
        old = self.estimator.move_toward(step.state, step.action, float(target), size)
        new = float(self.action_values(step.state)[step.action])
        self.watcher.updated(step, old, target, size, new)

    def scores(self, state: Any) -> Floats:
        q: Floats = self.estimator.from_outputs(self.estimator.network.reader().outputs(state))
        return q

    @property
    def q(self) -> Floats:  # type: ignore[override]
        """The network's estimate for each state and action."""
        q: Floats = self.estimator.from_outputs(self.table_of(self.estimator.network))
        return q


class NeuralQLearning(NeuralActionValueAgent, QLearning):
    """One gradient step on ½(q(s, a) - y)², with y = r + γ max q(s', ·) held constant."""

    epsilon = Amount(VisitDecay(1, 0.1, half_life=100), fraction)


class NeuralSarsa(NeuralActionValueAgent, Sarsa):
    """One gradient step on ½(q(s, a) - y)², with y = r + γ q(s', a') held constant."""

    learning_rate = Setting(VisitDecay(0.5, 0, half_life=60), schedule())
    epsilon = Amount(VisitDecay(1, 0.05, half_life=400), fraction)

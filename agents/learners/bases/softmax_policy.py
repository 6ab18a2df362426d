"""What the policy-gradient agents have in common."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...parts.arrays import Floats
from ...parts.gradient import Gradient
from ...parts.indexing import by_action, by_state
from ...parts.optimizers import RMSProp
from ...parts.part import declare
from ...parts.schedules import StepDecay, VisitDecay
from ...parts.step import Step
from ...training.settings import Computed, Setting, fraction, schedule
from ...training.spaces import is_vector
from ...training.watching import Credited
from .scouting import Scouting, ScoutingAgent

NO_START = -1
# With a scout, a step of size 1 takes back these shares of a weight above 0 and of one below, so
# that no choice becomes final. In a table the second is small, for a ruinous action must stay low.
SHRINK, NETWORK_SHRINK = (0.035, 0.005), (0.003, 0.003)
DROPPED = 0.02  # A chance below which a network need hardly push an action further down.


class SoftmaxPolicyAgent(ScoutingAgent):
    """Acts with π(a | s) ∝ exp θ(s, a), and keeps state values to judge its actions by.

    Settings:
        learning_rate: the policy's step size, a number or a schedule.
        normalize: whether to divide the gradient by its recent size, so that the scale of the
            rewards does not matter. It is on unless `learning_rate` is given.
        value_learning_rate: the fraction of the way that `values` move to a target.
    """

    stored = declare(
        **{"actor": "_actor", "gradient": "_gradient", "optimizer": "_optimizer"},
        **{"values": "_estimates", "value_updates": "_value_updates"},
        **{"actor_start": "_actor_start", "critic_start": "_critic_start"},
    )
    learns_offline = learns_from_scout = False

    scouting = Scouting(StepDecay(1, 0.2, half_life=2_000_000))
    learning_rate = Setting(
        StepDecay(0.12, 0, half_life=100_000),
        schedule(),
        network=0.15,
        scouted=VisitDecay(0.3, 0, half_life=3000),
        scouted_network=VisitDecay(0.2, 0, half_life=3000),
    )
    normalize = Setting(True, unless=("learning_rate",))
    value_learning_rate = Setting(
        VisitDecay(1, 0.05, half_life=4),
        fraction,
        network=VisitDecay(1, 0.02, half_life=4),
        shared=VisitDecay(0.15, 0.005, half_life=30),
        scouted=VisitDecay(1, 0.1, half_life=4),
    )

    _actor_start: int
    _critic_start: int
    _value_updates: NDArray[Any] | None
    _is_network: bool

    # What a rule can use.

    def chances(self, state: int) -> Floats:
        """π(· | state)."""
        return self._hand_over(self._choices.softmax(self._actor.row(state), 1.0))

    def value(self, state: int) -> float:
        """The estimate of V(state)."""
        return self._estimates.value(state, 0)

    def move_value_toward(self, step: Step, target: float) -> None:
        """V(s) ← V(s) + α (target - V(s))."""
        if self._scout is not None:
            if self._critic_start == step.state * self.n_actions + step.action:
                self._critic_start = NO_START  # That action was not π's, so it says nothing of V.
                return
            target -= self._toll(step, target)
        earlier = self._tally.episodes
        if self._value_updates is not None:
            earlier = self._value_updates[step.state]
            self._value_updates[step.state] += 1
        size, old = self.after(self.value_learning_rate, earlier), self.value(step.state)
        self._estimates.correct(step.state, 0, size, target - old)
        if self.watcher.watches:
            self._report(step, old, target, size, self.value(step.state))

    def add_gradient(self, state: int, action: int, weight: float) -> None:
        """Add weight · ∇ ln π(action | state), whose slope at each θ is 1[a = action] - π(a)."""
        slopes = self.chances(state)
        if self._credited is not None:
            self._credited.add(state, action, self._actor.value(state, action), slopes[action])
        if self._scout is not None and self._actor_start == state * self.n_actions + action:
            # π did not choose it. Moving only its own θ brings back an action that π has dropped.
            self._actor_start = NO_START
            if weight < 0 and self._is_network:  # Or a ruinous one would drown the others.
                weight *= min(1.0, slopes[action] / DROPPED)
            for a in range(self.n_actions):
                slopes[a] = 0.0
        for a in range(self.n_actions):
            slopes[a] = weight * ((1.0 if a == action else 0.0) - slopes[a])
        self._add_slopes(state, slopes)

    def add_entropy_gradient(self, state: int, weight: float) -> None:
        """Add weight · ∇H, for the entropy H of π(· | state). Its slopes are -π (ln π + H)."""
        slopes, entropy = self.chances(state), 0.0
        for a in range(self.n_actions):
            entropy -= slopes[a] * math.log(slopes[a]) if slopes[a] > 0 else 0.0
        for a in range(self.n_actions):
            slopes[a] *= -weight * (math.log(slopes[a]) + entropy) if slopes[a] > 0 else 0.0
        self._add_slopes(state, slopes)

    def ascend(self) -> None:
        """θ ← θ + α · gradient, and start a new gradient."""
        if self.normalize:
            self._optimizer.rescale(self._gradient)
        if self._scout is not None:
            above, below = NETWORK_SHRINK if self._is_network else SHRINK
            self._gradient.shrink(self._actor.weights, above, below)
        self._gradient.add_to(self._actor.weights)
        if self._credited is not None:
            self._report_ascent(self._credited)

    # How it acts, and what it has learned.

    def act(self, state: int) -> int:
        return self._choices.sample(self.chances(state))

    def chance_of(self, state: int, action: int) -> float:
        return float(self.chances(state)[action])

    @property
    def preferences(self) -> Floats:
        """θ, for each state and action. An assigned table is copied."""
        return by_action(self._actor)

    @preferences.setter
    def preferences(self, table: Any) -> None:
        self._assign("preferences", table, (self.n_states, self.n_actions), self._actor)

    @property
    def values(self) -> Floats:
        """The estimate for each state. An assigned table is copied."""
        return by_state(self._estimates)

    @values.setter
    def values(self, table: Any) -> None:
        self._assign("values", table, (self.n_states,))

    @property
    def probabilities(self) -> Floats:
        """π, for each state and action."""
        available = self._choices.legal.flags
        theta = np.where(available, self.preferences, np.finfo(float).min)
        weights = np.exp(theta - theta.max(axis=1, keepdims=True))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    @property
    def policy(self) -> NDArray[Any]:
        """The likeliest action in each state."""
        theta = np.where(self._choices.legal.flags, self.preferences, -math.inf)
        return np.asarray(theta.argmax(axis=1))

    @Computed
    def weights(self) -> Floats:
        """The parameters of its policy, which can be edited in place."""
        return self._actor.weights

    def best_actions(self, states: Any) -> Any:
        if is_vector(states):
            return self.observations.map(lambda state: self._actor.row(state).argmax(), states)
        return super().best_actions(states)

    # How it is put together.

    def _assemble(self) -> None:
        self._actor = self._new_values(self._choices.legal, 0.0, normalize=False)
        self._gradient = Gradient(self._actor.weights)
        self._optimizer = RMSProp(self._actor, by_weight=False)
        self._actor_start = self._critic_start = NO_START  # The scout's pair, until each meets it.
        self._estimates = self._new_values(None, 0.0, normalize=True)
        is_finite = self.observations.is_finite
        self._value_updates = np.zeros(self.n_states, np.int64) if is_finite else None
        self._is_network = bool(self._representation.hidden)
        self._credited: Credited | None = None
        super()._assemble()

    def _refresh(self) -> None:
        super()._refresh()
        if not (self.watcher.watches and self.observations.is_finite):
            self._credited = None
        elif self._credited is None:
            self._credited = Credited(self.n_states, self.n_actions)

    def _verdict(self, state: int) -> tuple[int, float]:
        """`policy[state]` and `values[state]`, for compiled code."""
        return self._choices.first_best(self._actor.row(state)), self.value(state)

    def _fit_scout(self) -> None:
        before = self._scout
        super()._fit_scout()
        if self._scout is not before and self._representation.features is None:
            # A scout keeps trying ruinous actions, whose errors would drown those of the others.
            self._optimizer = RMSProp(self._actor, by_weight=self._scout is not None)

    def _start_from(self, state: int, action: int) -> None:
        self._actor_start = self._critic_start = state * self.n_actions + action

    def _add_slopes(self, state: int, slopes: Floats) -> None:
        visits = self._tally.visits(state)
        if self._scout is None and self._is_network:
            visits = self._tally.episodes
        size = self.after(self.learning_rate, visits)
        self._actor.add_gradient(self._gradient, state, slopes, size)

    def _report_ascent(self, credited: Credited) -> None:
        for i in range(credited.count):
            state, action = credited.pairs[i, 0], credited.pairs[i, 1]
            new, chance = self._actor.value(state, action), self.chances(state)[action]
            old, was = credited.before[i, 0], credited.before[i, 1]
            self.watcher.ascended(state, action, old, new, was, chance)
            credited.is_listed[state, action] = False
        credited.count = 0

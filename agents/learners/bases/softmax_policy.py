"""What the policy-gradient agents have in common."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ...parts.arrays import Floats, Integers
from ...parts.part import saved, saved_to_resume
from ...parts.schedules import StepDecay, VisitDecay
from ...parts.step import UNKNOWN, Step
from ...parts.values.gradient import Gradient
from ...parts.values.indexing import by_action, by_state
from ...parts.values.optimizers import RMSProp
from ...parts.values.tables import Values
from ...training.agent import Agent
from ...training.settings import Default, Setting, fraction, number, optional, schedule
from ...training.spaces import Numbers, is_vector
from ...training.subclasses import Computed
from ...training.watching import Credited
from . import estimates

DROPPED = 0.02  # A probability below which a network need hardly push an action further down.


def _two_shares(value: object, name: str) -> tuple[float, float]:
    above, below = np.broadcast_to(np.array(value, object), 2)
    return number(0, 1)(above, name), number(0, 1)(below, name)


class SoftmaxPolicyAgent(Agent):
    """Acts with π(a | s) ∝ exp θ(s, a), and keeps state values to judge its actions by."""

    _saved = saved(
        _actor="preferences", _estimates="values", _value_updates="value_updates"
    ) | saved_to_resume(_gradient="gradient", _optimizer="optimizer")
    learns_offline = _learns_from_walk = False

    learning_rate = Setting(
        Default(StepDecay(0.12, 0, half_life=100_000), network=0.05, shared=0.0005),
        schedule(),
        help="The step size α of the policy: a number or a schedule.",
    )
    value_learning_rate = Setting(
        Default(
            VisitDecay(1, 0.05, half_life=4),
            network=VisitDecay(1, 0.02, half_life=4),
            shared=VisitDecay(0.15, 0.005, half_life=30),
        ),
        fraction,
        help="The fraction of the way that `values` move to a target.",
    )
    features, hidden, scouting = estimates.FEATURES, estimates.HIDDEN, estimates.SCOUTING
    normalize = Setting[bool](
        False,
        help="Whether to divide the gradient by its recent size, as RMSProp does, so that the "
        "scale of the rewards does not matter.",
    )
    off_policy = Setting[bool](
        False,
        fixed=True,
        help="Whether to allow for actions that π did not choose, such as a scout's. With ρ = "
        "min(1, π / b), V's step is then scaled by ρ, and the gradient is 1[a = action] - ρ π(a), "
        "which brings back an action that π has dropped.",
    )
    preference_decay = Setting(
        None,
        optional(_two_shares),
        help="The share of a weight that a step of size 1 takes back, so that no choice becomes "
        "final; or two shares, for weights above and below 0.",
    )

    _estimates: Values

    # What a rule can use.

    def chances(self, state: int) -> Floats:
        """π(· | state)."""
        return self._probabilities(self._actor.as_state(state)).copy()

    def value(self, state: int) -> float:
        """The estimate of V(state)."""
        return self._estimates.value(state, 0)

    def move_value_toward(self, step: Step, target: float) -> None:
        """V(s) ← V(s) + α (target - V(s))."""
        earlier = self._counters.episodes
        if self._value_updates is not None:
            earlier = self._value_updates[step.state]
            self._value_updates[step.state] += 1
        size = self._counters.value_of(self.value_learning_rate, int(earlier), self.gamma)
        if self._is_off_policy and step.chance > 0:
            size *= min(1.0, self.chance_of(step.state, step.action) / step.chance)
        old = self.value(step.state)
        self._estimates.correct(step.state, 0, size, target - old)
        if self._watcher.watches:
            self._report(step, old, target, size, self.value(step.state))

    def add_gradient(self, state: int, action: int, weight: float, chance: float = UNKNOWN) -> None:
        """Add weight · ∇ ln π(action | state). By each θ(state, a), that is 1[a = action] - π(a).

        `chance` is that of the step, for `off_policy`.
        """
        row = self._probabilities(state)
        ratio = min(1.0, row[action] / chance) if self._is_off_policy and chance > 0 else 1.0
        if self._credited is not None:
            self._credited.add(state, action, self._actor.value(state, action), row[action])
        if ratio < 1 and weight < 0 and self._is_network:
            weight *= min(1.0, row[action] / DROPPED)  # Or a ruinous action would drown the others.
        for a in range(self.n_actions):
            row[a] = weight * ((1.0 if a == action else 0.0) - ratio * row[a])
        self._add_to_gradient(state, row)

    def add_entropy_gradient(self, state: int, weight: float) -> None:
        """Add weight · ∇H, for the entropy H of π(· | state). Its derivatives are -π (ln π + H)."""
        row, entropy = self._probabilities(state), 0.0
        for a in range(self.n_actions):
            entropy -= row[a] * math.log(row[a]) if row[a] > 0 else 0.0
        for a in range(self.n_actions):
            row[a] *= -weight * (math.log(row[a]) + entropy) if row[a] > 0 else 0.0
        self._add_to_gradient(state, row)

    def ascend(self) -> None:
        """θ ← θ + α · gradient, and start a new gradient."""
        if self.normalize:
            self._optimizer.rescale(self._gradient)
        if self._preference_decay is not None:
            above, below = self._preference_decay
            self._gradient.decay(self._actor.weights, above, below)
        self._gradient.add_to(self._actor.weights)
        if self._credited is not None:
            self._report_ascent(self._credited)

    # How it acts, and what it has learned.

    def act(self, state: int) -> int:
        return self._choices.sample(self._probabilities(state))

    def chance_of(self, state: int, action: int) -> float:
        return float(self._probabilities(state)[action])

    @property
    def preferences(self) -> Floats:
        """θ, for each state and action. An assigned table is copied."""
        return by_action(self._actor)

    @preferences.setter
    def preferences(self, table: ArrayLike) -> None:
        estimates.assign(self._actor, "preferences", table, (self.n_states, self.n_actions))

    @property
    def values(self) -> Floats:
        """The estimate for each state. An assigned table is copied."""
        return by_state(self._estimates)

    @values.setter
    def values(self, table: ArrayLike) -> None:
        estimates.assign(self._estimates, "values", table, (self.n_states,))

    @property
    def probabilities(self) -> Floats:
        """π, for each state and action."""
        available = self._choices.mask.flags
        theta = np.where(available, self.preferences, np.finfo(float).min)
        weights = np.exp(theta - theta.max(axis=1, keepdims=True))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    @property
    def policy(self) -> Integers:
        """The likeliest action in each state."""
        theta = np.where(self._choices.mask.flags, self.preferences, -math.inf)
        return np.asarray(theta.argmax(axis=1))

    @Computed
    def weights(self) -> Floats:
        """The parameters of its policy, which can be edited in place."""
        return self._actor.weights

    def _best_actions(self, states: Numbers) -> Numbers:
        if is_vector(states):
            return self.observations.map(lambda state: int(self._actor.row(state).argmax()), states)
        return super()._best_actions(states)

    # How it is put together.

    def _assemble(self) -> None:
        super()._assemble()
        make, is_table = self._representation.make, self._representation.kind == "table"
        self._actor = make(self._choices.mask, 0.0, False, lambda: self.rng)
        self._estimates = make(None, 0.0, True, lambda: self.rng)
        self._is_off_policy = bool(self._setting("off_policy"))
        self._preference_decay: tuple[float, float] | None = None
        self._gradient = Gradient(self._actor.weights)
        # Off the policy, ruinous actions are tried again and again, and would drown the others.
        self._optimizer = RMSProp(self._actor, by_weight=self._is_off_policy and is_table)
        is_finite = self.observations.is_finite
        self._value_updates = np.zeros(self.n_states, np.int64) if is_finite else None
        self._is_network = bool(self._representation.hidden)
        self._credited: Credited | None = None

    def _refresh(self) -> None:
        super()._refresh()
        self._preference_decay = self._setting("preference_decay")
        if not (self._watcher.watches and self.observations.is_finite):
            self._credited = None
        elif self._credited is None:
            self._credited = Credited(self.n_states, self.n_actions)

    def _action_and_value(self, state: int) -> tuple[int, float]:
        return self._choices.first_best(self._actor.row(state)), self.value(state)

    def _plain_microseconds(self) -> float:
        return 3 * super()._plain_microseconds()

    def _probabilities(self, state: int) -> Floats:
        return self._choices.softmax(self._actor.row(state), 1.0)

    def _add_to_gradient(self, state: int, by_action: Floats) -> None:
        self._actor.add_gradient(
            self._gradient, state, by_action, self.now(self.learning_rate, state)
        )

    def _report_ascent(self, credited: Credited) -> None:
        for i in range(credited.count):
            state, action = credited.pairs[i, 0], credited.pairs[i, 1]
            new, chance = self._actor.value(state, action), self._probabilities(state)[action]
            old, was = credited.before[i, 0], credited.before[i, 1]
            self._watcher.ascended(state, action, old, new, was, chance)
            credited.is_listed[state, action] = False
        credited.count = 0

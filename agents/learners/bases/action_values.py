"""What the agents that learn q(s, a) have in common."""

import math
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ...compiling import numbers
from ...layout import grid_layout
from ...parts.acting.choices import TieBreaker
from ...parts.arrays import Flags, Floats, Integers
from ...parts.part import saved
from ...parts.schedules import Exponential, HorizonDecay, StepDecay, VisitDecay
from ...parts.step import NOT_ASKED_FOR, UNKNOWN, Step
from ...parts.values.indexing import by_action
from ...parts.values.network import Network
from ...parts.values.tables import States, Values
from ...training.agent import Agent, Settings
from ...training.settings import Default, Setting, fraction, one_of, schedule
from ...training.spaces import Numbers, is_vector
from ...training.subclasses import Computed
from . import estimates

KIND_OF = {"epsilon": "epsilon-greedy", "temperature": "softmax", "bonus": "optimism"}
TINY = 1e-300
SHARED_STEP_SIZE = VisitDecay(0.15, 0.02, half_life=500)
# A network's step leaks into other states. From 1, it can diverge where episodes are long.
NETWORK_STEP_SIZE = HorizonDecay(0.5, half_life=16, share=0.5)
EPSILON = Setting(
    Default(StepDecay(1, 0.1, half_life=15_000), shared=VisitDecay(1, 0.1, half_life=100)),
    fraction,
    help="ε, the probability of a random action: a number or a schedule.",
)


def step_sizes(table: object, network: object = NETWORK_STEP_SIZE) -> estimates.StepSize:
    """The setting `learning_rate`, with a rule's own defaults."""
    default = Default(table, network=network, shared=SHARED_STEP_SIZE)
    return estimates.LEARNING_RATE.with_default(default)


class ActionValueAgent(Agent):
    """Keeps estimates `q` and explores around their greedy policy. A subclass adds `update`."""

    _saved = saved(_estimates="q", _ties="ties", _traces="resume.traces")

    learning_rate = step_sizes(HorizonDecay(1, half_life=8, share=0.3))
    exploration = Setting(
        "epsilon-greedy",
        one_of(*KIND_OF.values()),
        fixed=True,
        help="How it explores. Giving `epsilon`, `temperature` or `bonus` chooses one of these.",
    )
    epsilon = EPSILON
    temperature = Setting(
        Exponential(0.35, 0.01, half_life=11_000), schedule(), help="T in π(a) ∝ exp(q / T)."
    )
    bonus = Setting(3.0, schedule(), help="c in q + c √(ln N(s) / N(s, a)).")
    relative = Setting[bool](
        True,
        help="Whether `temperature` and `bonus` are in units of the largest reward seen. It is on "
        "unless one of them is given.",
    )
    scouting, initial_value = estimates.SCOUTING, estimates.INITIAL_VALUE
    trace_decay, traces = estimates.TRACE_DECAY, estimates.TRACES
    features, hidden, normalize = estimates.FEATURES, estimates.HIDDEN, estimates.NORMALIZE
    exit_actions = Setting(
        "each",
        one_of("each", "one"),
        fixed=True,
        help='Whether "each" action has its own q in an exit, or, as on paper, only "one".',
    )

    on_policy: ClassVar[bool] = False
    """Whether the rule learns the q of its own behaviour. If not, exploring cuts its traces."""

    _estimates: Values  # q: a `Table`, or with `features` or `hidden` a `Network`.

    # What a rule can use.

    def action_value(self, state: int, action: int) -> float:
        """q(state, action)."""
        return self._estimates.value(state, action)

    def action_values(self, state: int) -> Floats:
        """q(state, ·), with -inf for unavailable actions. For a `Box`, give it an observation."""
        return self._estimates.row(self._estimates.as_state(state)).copy()

    def best_value(self, state: int) -> float:
        """The largest q(state, ·)."""
        return max(numbers(self._estimates.row(state)))

    def expected_value(self, state: int) -> float:
        """Σ π(a | state) q(state, a), where π is how the agent explores."""
        q = self._estimates.row(state)
        return self._choices.expectation(self._probabilities(q, self._estimates.as_state(state)), q)

    def step_size(self, step: Step) -> float:
        """α for the state and action of `step`."""
        earlier = self._counters.tries(step.state, step.action) - 1
        return self._counters.value_of(self.learning_rate, max(earlier, 0), self.gamma)

    def correct(self, step: Step, step_size: float, error: float, target: float = UNKNOWN) -> None:
        """q(s, a) ← q(s, a) + step_size · error; with features, w ← w + step_size · error · ∇q.

        The `target` that the error came from is only for a trace to show.
        """
        q, state, action = self._estimates, step.state, step.action
        old = q.value(state, action) if self._watcher.watches else 0.0
        if self._traces is None:
            q.correct(state, action, step_size, error)  # The update itself.
        else:
            self._cut_traces_after_exploring(step)
            self._traces.correct(state, action, step_size, error, self.gamma * self.trace_decay)
        if self._ties is not None:
            self._ties.note(state, action, q.value(state, action))
        if self._watcher.watches:
            target = old + error if math.isnan(target) else target
            self._report(step, old, target, step_size, q.value(state, action))

    def move_toward(self, step: Step, target: float) -> None:
        """q(s, a) ← q(s, a) + α (target - q(s, a)). The step may be an earlier one."""
        error = target - self.action_value(step.state, step.action)
        self.correct(step, self.step_size(step), error, target)

    def move_pair_toward(self, state: int, action: int, target: float) -> None:
        """The same for any state and action."""
        step = Step(state, action, UNKNOWN, state, False, False, NOT_ASKED_FOR, UNKNOWN)
        self.move_toward(step, target)

    # How it acts.

    def act(self, state: int) -> int:
        q, counters = self._estimates.row(state), self._counters
        if self.exploration == "epsilon-greedy":
            epsilon = counters.value_of(self.epsilon, counters.visits(state), self.gamma)
            return self._choices.epsilon_greedy(q, epsilon, state)
        return self._choices.sample(self._probabilities(q, state))

    def chance_of(self, state: int, action: int) -> float:
        q = self._estimates.row(state)
        if self.exploration == "epsilon-greedy":
            return self._choices.greedy_probability(q, self.now(self.epsilon, state), state, action)
        return float(self._probabilities(q, state)[action])

    def _probabilities(self, q: Floats, state: int) -> Floats:
        """π(· | state), for a state whose action values are `q`."""
        choices, counters = self._choices, self._counters
        if self.exploration == "epsilon-greedy":
            return choices.greedy_probabilities(q, self.now(self.epsilon, state), state)
        unit = max(counters.largest_reward, TINY) if self.relative else 1.0
        if self.exploration == "softmax":
            return choices.softmax(q, max(unit * self.now(self.temperature, state), TINY))
        c, scores = unit * self.now(self.bonus, state), choices.mask.spare_row()
        log_visits = math.log(counters.visits(state) + 1)
        for action in range(self.n_actions):
            tries = counters.tries(state, action)
            scores[action] = q[action] + c * math.sqrt(log_visits / tries) if tries else math.inf
        return choices.greedy_probabilities(choices.mask.masked(scores, state), 0.0, state)

    def _cut_traces_after_exploring(self, step: Step) -> None:
        """Watkins's rule: what follows exploring says nothing of the greedy policy before it."""
        if self._traces is None or self.on_policy or self.needs_next_action:
            return
        if self.action_value(step.state, step.action) != self.best_value(step.state):
            self._traces.clear()

    # What it has learned.

    @property
    def q(self) -> Floats:
        """The estimate for each state and action. An assigned table is copied."""
        return by_action(self._estimates)

    @q.setter
    def q(self, table: ArrayLike) -> None:
        estimates.assign(self._estimates, "q", table, (self.n_states, self.n_actions))
        if self._choices.mask.restricted:
            self._estimates.restrict(slice(None), ~self._choices.mask.flags, True)

    @property
    def values(self) -> Floats:
        """The largest q in each state; 0 where there is no action."""
        values = self.q.max(axis=1)
        return np.where(values == -math.inf, 0.0, values)

    @property
    def policy(self) -> Integers:
        """The action with the largest q in each state. A tie goes to the first to get there."""
        return self._greedy_in(np.arange(self.n_states))

    @Computed
    def weights(self) -> Floats:
        """The parameters of q, which can be edited in place."""
        return self._estimates.weights

    def _best_actions(self, states: Numbers) -> Numbers:
        if is_vector(states):
            return self.observations.map(lambda state: self._action_and_value(state)[0], states)
        has_own_policy = type(self).policy is not ActionValueAgent.policy
        return super()._best_actions(states) if has_own_policy else self._greedy_in(states)

    def _greedy_in(self, states: Integers) -> Integers:
        rows = np.where(self._candidates(states), self.q[states], -math.inf)
        return rows.argmax(axis=-1) if self._ties is None else self._ties.greedy(rows, states)

    def _action_and_value(self, state: int) -> tuple[int, float]:
        q = self._estimates.row(state)
        action = self._choices.first_best(q)
        if self._ties is not None and q[self._ties.actions[state]] == q[action]:
            action = self._ties.actions[state]
        return action, 0.0 if q[action] == -math.inf else q[action]

    # How it is put together.

    def _linked(self, values: Settings, given: Settings) -> Settings:
        given = {n: value for n, value in given.items() if n not in KIND_OF or value is not None}
        amounts = [name for name in given if name in KIND_OF]
        implied: Settings = {"exploration": KIND_OF[amounts[0]]} if amounts else {}
        if any(estimates.is_changed(name, values, given) for name in ("temperature", "bonus")):
            implied["relative"] = False
        values = estimates.in_the_books_units(values | implied, given)
        for name in amounts:
            _refuse_other_kind(name, values["exploration"])
        return values

    def _assigning(self, name: str, value: object) -> None:
        if name in KIND_OF:
            _refuse_other_kind(name, self.exploration)
        if name in ("temperature", "bonus") and estimates.is_changed(
            name, vars(self), {name: value}
        ):
            self.relative = False

    def _assemble(self) -> None:
        super()._assemble()
        for name, kind in KIND_OF.items():
            # An amount of another kind is not in force, though a user's class may read its own.
            if (
                kind != self.exploration
                and name in self._settings
                and not self._settings[name].given
            ):
                vars(self)[name] = None
        if self.exploration == "optimism":
            self._refuse_box('exploration="optimism"')
        self._estimates = self._new_estimates()
        has_exact_ties = self._representation.kind in ("table", "linear")
        self._ties = TieBreaker(self.n_states) if has_exact_ties else None

    def _new_estimates(self) -> Values:
        values = estimates.new_values(self, self._choices.mask)
        if isinstance(values, Network) and not values.is_linear:
            # A step on one action leaks a little into the others. This makes the leak follow the
            # step: against it, SARSA would learn to avoid the states around a distant reward.
            outputs = values.matrices()[-1]
            outputs += 0.2 * outputs.mean(axis=1, keepdims=True)
        return values

    def _refresh(self) -> None:
        super()._refresh()
        estimates.fit_traces(self, self._estimates)

    def _fit_env(self) -> None:
        super()._fit_env()
        if self._setting("exit_actions") == "one":
            layout = grid_layout(self.env)
            if layout is None or not self._trainer.sees_states(self):
                raise ValueError('exit_actions="one" needs a grid with exits')
            flags = self._choices.mask.flags.copy()
            flags[layout.exits.ravel(), 1:] = False
            self._restrict(slice(None), flags, for_good=True)

    def _restrict(self, states: States, flags: Flags | bool, for_good: bool) -> None:
        super()._restrict(states, flags, for_good)
        self._estimates.restrict(states, ~self._choices.mask.flags[states], for_good)


def _refuse_other_kind(amount: str, exploration: str) -> None:
    if KIND_OF[amount] != exploration:
        kind = KIND_OF[amount]
        raise ValueError(f"{amount} applies to exploration={kind!r}, not {exploration!r}")

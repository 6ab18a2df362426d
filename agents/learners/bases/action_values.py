"""What the agents that learn q(s, a) have in common."""

import contextlib
import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ...layout import grid_layout
from ...parts.arrays import Floats
from ...parts.behaviour import BEHAVIOURS, TINY
from ...parts.indexing import by_action
from ...parts.leaders import Leaders
from ...parts.network import Network
from ...parts.part import declare
from ...parts.schedules import Exponential, HorizonDecay, Linear, Rate, StepDecay, VisitDecay
from ...parts.step import NO_ACTION, UNKNOWN, Step
from ...parts.values import Values
from ...training.settings import Optional, Setting, fraction, one_of, schedule
from ...training.spaces import is_vector
from .estimating import StepSize, TracingAgent
from .scouting import ScoutingAgent

KIND_OF = {"epsilon": "epsilon-greedy", "temperature": "softmax", "bonus": "optimism"}
SHARED_STEP_SIZE = VisitDecay(0.15, 0.02, half_life=500)
# A network's step leaks into other states. From 1, it can diverge where episodes are long.
NETWORK_STEP_SIZE = HorizonDecay(0.5, half_life=16, share=0.5)


class Amount(Setting[Rate]):
    """The setting of one kind of exploration. Under another kind it is None, and stays so."""

    def checked(self, agent: Any, value: Any) -> Any:
        kind = KIND_OF[self.name]
        if agent.exploration == kind:
            return super().checked(agent, value)
        if value is None or any(value is default for default in self.defaults.values()):
            return None
        raise ValueError(f"{self.name} applies to exploration={kind!r}, not {agent.exploration!r}")

    def is_taken_in(self, cls: Any) -> bool:
        return self.name != "epsilon" and self.name in cls.mentions().read


class ActionValueAgent(ScoutingAgent, TracingAgent):
    """Keeps estimates `q` and explores around their greedy policy. A subclass adds `update`.

    Settings:
        learning_rate: the step size α, a number or a schedule.
        exploration: "epsilon-greedy", "softmax" or "optimism".
        epsilon, temperature, bonus: how much each of those explores, a number or a schedule.
            Giving one chooses its kind of exploration.
        relative: whether `temperature` and `bonus` are in units of the largest reward seen, so
            that the scale of the rewards does not matter. It is on unless one of them is given.
        exit_actions: whether "each" action has its own q in an exit, or, as on paper, only "one".
    """

    stored = declare(q="_estimates", leaders="_leaders")

    learning_rate = StepSize(
        HorizonDecay(1, half_life=8, share=0.3),
        network=NETWORK_STEP_SIZE,
        shared=SHARED_STEP_SIZE,
    )
    exploration = Setting("epsilon-greedy", one_of(*BEHAVIOURS), fixed=True)
    epsilon = Amount(
        StepDecay(1, 0.1, half_life=15_000),
        fraction,
        network=VisitDecay(1, 0.1, half_life=100),
        scouted=StepDecay(1, 0.1, half_life=3000),
    )
    temperature = Amount(Exponential(0.35, 0.01, half_life=11_000), schedule())
    bonus = Amount(3.0, schedule())
    relative = Setting(True, unless=("temperature", "bonus"))
    exit_actions = Optional("each", one_of("each", "one"), fixed=True)

    on_policy: ClassVar[bool] = False
    """Whether it learns the q of its own behaviour. If not, exploring cuts its traces."""
    _waiting_can_lead: ClassVar[bool] = False  # Whether it can reach a value first; see `Leaders`.

    # What a rule can use.

    def action_values(self, state: int) -> Floats:
        """q(state, ·), with -inf for unavailable actions."""
        return self._hand_over(self._estimates.row(state))

    def action_value(self, state: int, action: int) -> float:
        """q(state, action)."""
        return self._estimates.value(state, action)

    def best_value(self, state: int) -> float:
        """The largest q(state, ·)."""
        return self._choices.largest(self.action_values(state))

    def expected_value(self, state: int) -> float:
        """Σ π(a | state) q(state, a), where π is how the agent explores."""
        q = self.action_values(state)
        return self._choices.expectation(self._behaviour.chances(q, self._amount(state), state), q)

    def step_size(self, step: Step) -> float:
        """α for the state and action of `step`."""
        earlier = self._tally.tries(step.state, step.action) - 1
        return self.after(self.learning_rate, earlier if earlier > 0 else 0)

    def correct(self, step: Step, step_size: float, error: float, target: float = UNKNOWN) -> None:
        """q(s, a) ← q(s, a) + step_size · error; with features, w ← w + step_size · error · ∇q.

        The `target` that the error came from is only for a trace to show.
        """
        if self._traces is not None and not (self.on_policy or self.needs_next_action):  # noqa: SIM102
            if self.action_value(step.state, step.action) != self.best_value(step.state):
                self._traces.clear(self._estimates)
        if self._waiting_can_lead or self._traces is not None or self._leaders is None:
            toll = self._toll(step, target)
            error, target = error - toll, target - toll
        self._correct(step, step.action, step_size, error, target)
        self._note(self._estimates, step)

    def move_toward(self, step: Step, target: float) -> None:
        """q(s, a) ← q(s, a) + α (target - q(s, a)). The step may be an earlier one."""
        error = target - self.action_value(step.state, step.action)
        self.correct(step, self.step_size(step), error, target)

    def move_pair_toward(self, state: int, action: int, target: float) -> None:
        """The same for any state and action."""
        step = Step(state, action, UNKNOWN, state, False, False, NO_ACTION, UNKNOWN)
        self.move_toward(step, target)

    def share_value(self, state: int, action: int) -> None:
        """Give every action in `state` the q of this one, if q is a table."""
        self._estimates.share(state, action)

    # How it acts, and what it has learned.

    def act(self, state: int) -> int:
        return self._behaviour.choose(self.action_values(state), self._amount(state), state)

    def chance_of(self, state: int, action: int) -> float:
        q = self.action_values(state)
        return float(self._behaviour.chances(q, self._amount(state), state)[action])

    @property
    def q(self) -> Floats:
        """The estimate for each state and action. An assigned table is copied."""
        return by_action(self._estimates)

    @q.setter
    def q(self, table: Any) -> None:
        self._assign("q", table, (self.n_states, self.n_actions))
        if self._choices.legal.restricted:
            self._estimates.restrict(slice(None), ~self._choices.legal.flags, True)
        if not self._trainer.is_running:
            self._adopt_solution()

    @property
    def values(self) -> Floats:
        """The largest q in each state; 0 where there is no action."""
        values = self.q.max(axis=1)
        return np.where(values == -math.inf, 0.0, values)

    @property
    def policy(self) -> NDArray[Any]:
        """The action with the largest q in each state. A tie goes to the first to get there."""
        return self._greedy_in(np.arange(self.n_states))

    def best_actions(self, states: Any) -> Any:
        if is_vector(states):
            return self.observations.map(lambda state: self.action_values(state).argmax(), states)
        has_own_policy = type(self).policy is not ActionValueAgent.policy
        return super().best_actions(states) if has_own_policy else self._greedy_in(states)

    # How it is put together.

    def _complete(self, given: dict[str, Any]) -> dict[str, Any]:
        settings = super()._complete(given)
        amounts = [name for name in (*given, *settings) if name in KIND_OF]
        if amounts := [name for name in amounts if self._is_given(name, settings)]:
            kind = given.get("exploration", KIND_OF[amounts[0]])
            unused = {name for name in amounts if KIND_OF[name] != kind} - given.keys()
            return {n: v for n, v in settings.items() if n not in unused} | {"exploration": kind}
        return settings

    def _assemble(self) -> None:
        if self.exploration == "optimism":
            self._refuse_box('exploration="optimism"')
        super()._assemble()
        self._behaviour = BEHAVIOURS[self.exploration](self._choices, self._tally)
        exact_ties = self._representation.kind == "table"
        self._leaders = Leaders(self.n_states) if exact_ties else None

    def _new_estimates(self) -> Values:
        values = self._new_start_values(self._choices.legal)
        if isinstance(values, Network) and not values.is_linear:
            # A step on one action leaks a little into the others. This makes the leak follow the
            # step: against it, SARSA would learn to avoid the states around a distant reward.
            outputs = values.matrices()[-1]
            outputs += 0.2 * outputs.mean(axis=1, keepdims=True)
        return values

    def _fit_env(self) -> None:
        super()._fit_env()
        if self.settings.get("exit_actions") == "one":
            layout = grid_layout(self.env)
            if layout is None or not self._trainer.sees_states(self):
                raise ValueError('exit_actions="one" needs a grid with exits')
            flags = self._choices.legal.flags.copy()
            flags[layout.exits.ravel(), 1:] = False
            self._restrict(slice(None), flags, for_good=True)

    def _restrict(self, states: Any, flags: Any, for_good: bool) -> None:
        super()._restrict(states, flags, for_good)
        self._estimates.restrict(states, ~self._choices.legal.flags[states], for_good)

    def _refresh(self) -> None:
        super()._refresh()
        if self.steps == 0:
            self._adopt_solution()

    def _make_way(self, state: int) -> None:
        if self.on_policy or self.needs_next_action or not self.learns_from_scout:
            self._close_episode(state, False)

    def _amount(self, state: int) -> float:
        """ε, the temperature or the bonus."""
        if self.epsilon is not None:
            return self.now(self.epsilon, state)
        unit = max(self._tally.largest_reward, TINY) if self.relative else 1.0
        if self.temperature is not None:
            return unit * self.now(self.temperature, state)
        return unit * self.now(self.bonus, state)

    def _note(self, values: Values, step: Step) -> None:
        if self._leaders is not None:
            self._leaders.note(step.state, step.action, values.value(step.state, step.action))

    def _greedy_in(self, states: Any) -> NDArray[Any]:
        if self.steps == 0:
            self._adopt_solution()
        rows = np.where(self._candidates(states), self.q[states], -math.inf)
        if self._leaders is None:
            return np.asarray(rows.argmax(axis=-1))
        return self._leaders.greedy(rows, states)

    def _verdict(self, state: int) -> tuple[int, float]:
        """`policy[state]` and `values[state]`, for compiled code."""
        q = self.action_values(state)
        action = self._choices.first_best(q)
        if self._leaders is not None and q[self._leaders.actions[state]] == q[action]:
            action = self._leaders.actions[state]
        return action, 0.0 if q[action] == -math.inf else q[action]

    def _adopt_solution(self) -> None:
        """If q has been set to the optimal one, break its ties as the planner does."""
        if self._leaders is None or not self._trainer.sees_states(self):
            return
        q = self.q
        best = q.max(axis=1, keepdims=True)
        tied = (best[:, 0] > self._leaders.records) & (np.isclose(q, best).sum(axis=1) > 1)
        if tied.any() and (q[np.isfinite(q)] != self.initial_value).any():
            from ...planning import NoFiniteValueError, value_iteration

            with contextlib.suppress(NoFiniteValueError):
                solution = value_iteration(self.env, self.gamma)
                if np.allclose(q, np.where(self.available, solution.q, -math.inf), atol=0):
                    self._leaders.adopt(q, solution.policy)


class OnPolicyAgent(ActionValueAgent):
    """Defaults for an agent that learns the q of its own behaviour.

    That behaviour must become greedy, and the steps must stay large enough to follow it. Softmax
    seldom tries what it knows to be bad, so exploring does not make a narrow path look deadly.
    """

    on_policy = True

    learning_rate = StepSize(
        HorizonDecay(0.5, half_life=90, share=0.3),
        network=HorizonDecay(0.5, half_life=60, share=0.3),
        scouted=HorizonDecay(1, half_life=8, share=0.3),
        scouted_network=NETWORK_STEP_SIZE,
        shared=SHARED_STEP_SIZE,
    )
    exploration = Setting(
        "softmax",
        one_of(*BEHAVIOURS),
        fixed=True,
        shared="epsilon-greedy",
        scouted="epsilon-greedy",
    )
    epsilon = Amount(
        StepDecay(0.7, 0, half_life=7000),
        fraction,
        network=VisitDecay(1, 0.05, half_life=400),
        scouted=Linear(0.3, 0, steps=10_000),
    )

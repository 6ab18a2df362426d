"""What the agents that learn q(s, a) have in common."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..training.agent import Agent
from ..training.choices import Floats, Integers
from ..training.schedules import Exponential, StepDecay, VisitDecay, fraction, schedule
from ..training.settings import Setting, number, one_of
from ..training.step import Step
from .exploration import EXPLORATIONS, KIND_OF, Amount, Exploration


class ActionValueAgent(Agent):
    """Keeps a table `q` and explores around its greedy policy. A subclass adds `update`.

    Settings:
        learning_rate: the step size η, a number or a schedule.
        exploration: "epsilon-greedy", "softmax" or "optimism".
        epsilon, temperature, bonus: how much each of those explores, a number or a schedule.
            Giving one chooses its kind of exploration.
        relative: whether `temperature` and `bonus` are in units of the largest reward seen, so
            that the scale of the rewards does not matter. It is on unless one of them is given.
        initial_value: where every q starts.
    """

    learning_rate = Setting(VisitDecay(1, 0, half_life=12), fraction)
    exploration = Setting("epsilon-greedy", one_of(*EXPLORATIONS), fixed=True)
    epsilon = Amount(StepDecay(1, 0.1, half_life=15_000), fraction)
    temperature = Amount(Exponential(0.35, 0.01, half_life=11_000), schedule())
    bonus = Amount(3.0, schedule())
    relative = Setting(True, unless=("temperature", "bonus"))
    initial_value = Setting(0.0, number(), fixed=True)

    explorer: Exploration
    scratch: Floats  # Room for one number for each action.
    records: Floats
    leaders: Integers

    def __init__(self, env: Any, **settings: Any) -> None:
        if given := [name for name in KIND_OF if settings.get(name) is not None]:
            settings.setdefault("exploration", KIND_OF[given[0]])
        super().__init__(env, **settings)

    def bookkeeping(self) -> dict[str, Any]:
        return super().bookkeeping() | {
            "explorer": EXPLORATIONS[self.exploration](),
            "scratch": np.zeros(self.n_actions),
            "records": np.zeros(self.n_states),
            "leaders": np.zeros(self.n_states, np.int64),
        }

    def setup(self) -> None:
        self.q = np.full((self.n_states, self.n_actions), self.initial_value)

    def act(self, state: int) -> int:
        return self.explorer.choose(self, state)

    def action_values(self, state: int) -> Floats:
        """q(state, ·)."""
        row: Floats = self.q[state]
        return row

    def best_value(self, state: int) -> float:
        """The largest q(state, ·)."""
        return self.largest(self.action_values(state))

    def step_size(self, step: Step) -> float:
        """η for the state and action of `step`."""
        return self.after(self.learning_rate, self.visit_counts[step.state, step.action] - 1)

    def move_toward(self, step: Step, target: float) -> None:
        """q(s, a) ← q(s, a) + η (target - q(s, a))."""
        self.adjust(self.q, (step.state, step.action), step, target, self.step_size(step))
        self.note_record(step, self.q)

    def note_record(self, step: Step, q: Floats) -> None:
        """Remember which action was first to reach its state's highest value yet, if above 0."""
        if q[step.state, step.action] > self.records[step.state]:
            self.records[step.state] = q[step.state, step.action]
            self.leaders[step.state] = step.action

    @property
    def policy(self) -> NDArray[Any]:
        """The action with the largest q in each state. A tie goes to the one that was first there.

        With no discount and no step cost, walking into a wall comes to tie with the way out.
        """
        return self._greedy_in(np.arange(self.n_states))

    def best_actions(self, states: Any) -> Any:
        has_own_policy = type(self).policy is not ActionValueAgent.policy
        return super().best_actions(states) if has_own_policy else self._greedy_in(states)

    def _greedy_in(self, states: Any) -> NDArray[Any]:
        q, leaders = self.q, self.leaders[states]
        best = q[states].argmax(axis=-1)
        return np.asarray(np.where(q[states, leaders] == q[states, best], leaders, best))

    @property
    def values(self) -> Floats:
        """The largest q in each state."""
        values: Floats = self.q.max(axis=1)
        return values


class OnPolicyAgent(ActionValueAgent):
    """Defaults for an agent that learns the q of its own behaviour.

    That behaviour must become greedy, and the steps must stay large enough to follow it. Softmax
    seldom tries what it knows to be bad, so exploring does not make a narrow path look deadly.
    """

    learning_rate = Setting(VisitDecay(0.5, 0, half_life=90), fraction)
    exploration = Setting("softmax", one_of(*EXPLORATIONS), fixed=True)
    epsilon = Amount(StepDecay(0.7, 0, half_life=7000), fraction)

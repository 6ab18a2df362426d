"""What the agents that learn q(s, a) have in common."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..training.agent import Agent
from ..training.choices import Floats
from ..training.schedules import VisitDecay, fraction, schedule
from ..training.settings import Setting, number, one_of
from ..training.step import Step
from .exploration import EXPLORATIONS

_SETTING_OF = {"epsilon-greedy": "epsilon", "softmax": "temperature", "optimism": "bonus"}


class ActionValueAgent(Agent):
    """Keeps a table `q` and explores around its greedy policy. A subclass adds `update`.

    Settings:
        learning_rate: the step size η, a number or a schedule.
        exploration: "epsilon-greedy", "softmax" or "optimism".
        epsilon, temperature, bonus: how much each of those explores, a number or a schedule. The
            last two are in units of the largest reward seen.
        initial_value: where every q starts.
    """

    learning_rate = Setting(VisitDecay(1, 0, half_life=8), fraction)
    exploration = Setting("epsilon-greedy", one_of(*EXPLORATIONS), fixed=True)
    epsilon = Setting(VisitDecay(1, 0, half_life=200), fraction)
    temperature = Setting(VisitDecay(1, 0, half_life=100), schedule())
    bonus = Setting(0.5, schedule())
    initial_value = Setting(0.0, number(), fixed=True)

    def __init__(self, env: Any, **settings: Any) -> None:
        super().__init__(env, **settings)
        self.explorer = EXPLORATIONS[self.exploration]()
        self.scratch = np.zeros(self.n_actions)
        for kind, name in _SETTING_OF.items():
            setting = self.declared_settings()[name]
            changed = getattr(self, name) != setting.check(setting.default, name)
            if changed and kind != self.exploration:
                raise ValueError(
                    f"{name} applies to exploration={kind!r}, not {self.exploration!r}"
                )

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
        return self.learning_rate.at(
            self.steps, int(self.visit_counts[step.state, step.action]) - 1
        )

    def move_toward(self, step: Step, target: float) -> None:
        """q(s, a) ← q(s, a) + η (target - q(s, a))."""
        self.adjust(self.q, (step.state, step.action), step, target, self.step_size(step))

    @property
    def policy(self) -> NDArray[Any]:
        """The action with the largest q in each state."""
        actions: NDArray[Any] = self.q.argmax(axis=1)
        return actions

    @property
    def values(self) -> Floats:
        """The largest q in each state."""
        values: Floats = self.q.max(axis=1)
        return values

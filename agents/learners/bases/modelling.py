"""What the agents that count a model and solve it have in common."""

import contextlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridworld_env import MDP
from gridworld_env.readonly import freeze

from ...parts.arrays import Floats
from ...parts.model import CountedModel
from ...parts.part import declare
from ...planning import NoFiniteValueError, value_iteration
from ...training.agent import Agent

ALMOST_ONE = 0.999


class Plan(NamedTuple):
    q: Floats
    values: Floats
    policy: NDArray[Any]


class ModellingAgent(Agent):
    """Keeps `counts`. Its q, values and policy solve their MDP as if it were the real one."""

    stored = declare(model="counts")
    python_only = Agent.python_only | {"_latest"}
    makes_updates = False

    _latest: dict[object, Plan]

    def prepare(self, steps: int) -> int:
        return self.counts.make_room(steps)

    @property
    def model(self) -> MDP:
        """The learned MDP. An action that was never tried pays 0 and ends the episode."""
        usable = self.available if self.predicts else self._candidates(slice(None))
        return self.counts.as_mdp(usable, gamma=self.gamma)

    @property
    def plan(self) -> Plan:
        """The solution of `model`, as it stands now."""
        now = self.steps, self.gamma, self.learned_offline
        if now not in self._latest:
            self._latest = {now: Plan(*map(freeze, self._solve_despite_loops(self.model)))}
        return self._latest[now]

    @property
    def q(self) -> Floats:
        return self.plan.q

    @property
    def values(self) -> Floats:
        return self.plan.values

    @property
    def policy(self) -> NDArray[Any]:
        return self.plan.policy

    def _assemble(self) -> None:
        self.counts = CountedModel(self.n_states, self.n_actions)

    def _fit_env(self) -> None:
        super()._fit_env()
        self._latest = {}

    def _solve_despite_loops(self, model: MDP) -> Plan:
        """At γ = 1 a model can hold endless loops that the world lacks. Discount only those."""
        with contextlib.suppress(NoFiniteValueError):
            exact = self._solve(model, self.gamma)
            finite = np.isfinite(exact.values)
            if finite.all():
                return exact
            near = self._solve(model, ALMOST_ONE)
            values = np.where(finite, exact.values, near.values)
            q = np.where(finite[:, None], exact.q, near.q)
            return Plan(q, values, np.where(finite, exact.policy, near.policy))
        return self._solve(model, ALMOST_ONE)

    def _solve(self, model: MDP, gamma: float) -> Plan:
        best = value_iteration(model, gamma, tol=1e-9 * self.largest_reward)
        return Plan(best.q, best.values, best.policy)

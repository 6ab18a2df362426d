"""What the agents that count a model have in common."""

import contextlib
from typing import NamedTuple

import numpy as np

from gridworld_env import MDP
from gridworld_env.readonly import freeze

from ...parts.arrays import Floats, Integers
from ...parts.memory.model import CountedModel
from ...parts.part import saved
from ...planning import NoFiniteValueError, value_iteration
from ...training.agent import Agent

ALMOST_ONE = 0.999


class Plan(NamedTuple):
    q: Floats
    values: Floats
    policy: Integers


class CountingAgent(Agent):
    """Has a model, `counts`, to which a subclass adds each step."""

    _saved = saved(counts="model")

    def prepare(self, steps: int) -> int:
        return self.counts.make_room(steps)

    def _assemble(self) -> None:
        super()._assemble()
        self._refuse_box(type(self).__name__)
        self.counts = CountedModel(self.n_states, self.n_actions)

    def _fit_env(self) -> None:
        super()._fit_env()
        if self._choices.mask.restricted:
            self.counts.keep_to(self.available)


class ModellingAgent(CountingAgent):
    """Its q, values and policy solve the counted model, as if that were the real MDP."""

    _python_only = frozenset({"_latest"})
    makes_updates = False

    _latest: dict[object, Plan]

    @property
    def model(self) -> MDP:
        """The learned MDP. An action that was never tried pays 0 and ends the episode."""
        usable = self.available if self.predicts else self._candidates(slice(None))
        return self.counts.as_mdp(usable, gamma=self.gamma)

    @property
    def plan(self) -> Plan:
        """The solution of `model`, as it stands now."""
        now = self.steps, self.gamma, self._trainer.learned_offline
        if now not in self._latest:
            q, values, policy = self._solve_despite_loops(self.model)
            self._latest = {now: Plan(freeze(q), freeze(values), freeze(policy))}
        return self._latest[now]

    @property
    def q(self) -> Floats:
        return self.plan.q

    @property
    def values(self) -> Floats:
        return self.plan.values

    @property
    def policy(self) -> Integers:
        return self.plan.policy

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
        best = value_iteration(model, gamma, tol=1e-8 * self.counts.smallest_reward)
        return Plan(best.q, best.values, best.policy)

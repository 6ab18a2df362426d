"""Model-based learning, or adaptive dynamic programming."""

import contextlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridworld_env import MDP
from gridworld_env.readonly import freeze

from ..planning import NoFiniteValueError, evaluate_policy, value_iteration
from ..planning.bellman import backup
from ..training.agent import Agent
from ..training.choices import Floats
from ..training.step import Step
from .counts import Counts
from .curiosity import Curiosity
from .prediction import PolicySetting, policy_table

ALMOST_ONE = 0.999


class Plan(NamedTuple):
    q: Floats
    values: Floats
    policy: NDArray[Any]


class ModelBased(Agent):
    """Counts what each action led to, and solves that MDP as if it were the real one.

    It seeks out the actions that it has tried too little, and in between follows the best policy
    of its model. It plans anew each time its experience has grown by a quarter.

    Settings:
        policy: to be passive instead, the policy to follow and evaluate: an action for each
            state, a chance for each state and action, or "random".
    """

    python_only = Agent.python_only | {"_latest"}

    policy = PolicySetting(otherwise=lambda agent: agent.plan.policy)

    def setup(self) -> None:
        self.counts = Counts(self.n_states, self.n_actions)
        self.curiosity = Curiosity(self.n_states, self.n_actions)
        given = self.settings["policy"]
        self.passive = given is not None
        self.behaviour = policy_table(self, given if self.passive else "random")
        self.next_plan = 0
        self._latest: dict[tuple[int, float], Plan] = {}

    def act(self, state: int) -> int:
        if not self.passive and self.curiosity.is_drawn(self.counts, state):
            return self.greedy(self.curiosity.scores)
        return self.sample(self.behaviour[state])

    def update(self, step: Step) -> None:
        self.counts.add(step)
        self.curiosity.note(self.counts, step)

    def prepare(self, steps: int) -> int:
        if not self.passive:
            if self.steps >= self.next_plan:
                best = self.q == self.q.max(axis=1, keepdims=True)
                self.behaviour = best / best.sum(axis=1, keepdims=True)
                self.curiosity.plan(self.counts)
                self.next_plan = self.steps + max(100, self.steps // 4)
            steps = min(steps, self.next_plan - self.steps)
        return self.counts.make_room(steps)

    @property
    def model(self) -> MDP:
        """The learned MDP. An action that was never tried pays 0 and ends the episode."""
        return self.counts.as_mdp(self.gamma)

    @property
    def plan(self) -> Plan:
        """The solution of `model`, as it stands now."""
        now = self.steps, self.gamma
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
    def predicts(self) -> bool:
        return self.passive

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
        if self.passive:
            values = evaluate_policy(model, self.behaviour, gamma)
            return Plan(backup(model, values, gamma)[0], values, self.behaviour.argmax(axis=1))
        best = value_iteration(model, gamma, tol=1e-9 * self.largest_reward)
        return Plan(best.q, best.values, best.policy)

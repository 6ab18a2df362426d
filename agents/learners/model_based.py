"""Model-based learning, or adaptive dynamic programming (Russell and Norvig, 2020)."""

from typing import Any

from gridworld_env import MDP

from ..parts.part import saved_to_resume
from ..parts.step import Step
from ..planning import backup, evaluate_policy
from ..training.settings import Setting
from .bases.action_values import EPSILON
from .bases.estimates import SCOUTING
from .bases.modelling import ModellingAgent, Plan
from .bases.prediction import policy_table, read_setting


class GivenOrBest(Setting[Any]):
    """Reads as the policy that was given, or else as the best one in the model."""

    def __get__(self, agent: object, owner: type) -> Any:
        if not isinstance(agent, ModellingAgent):
            return self
        return agent.plan.policy if vars(agent)["policy"] is None else vars(agent)["policy"]


class ModelBased(ModellingAgent):
    """Counts what each action led to, and solves that MDP as if it were the real one.

    It acts ε-greedily on that solution, and plans anew when its experience has grown by a quarter.
    """

    _saved = saved_to_resume("behaviour", "next_plan")

    policy = GivenOrBest(None, fixed=True, help="To be passive instead, the policy to evaluate.")
    epsilon, scouting = EPSILON, SCOUTING

    def setup(self) -> None:
        self.next_plan = 0
        # The given policy's probabilities, or else the q of the latest plan.
        self.behaviour = policy_table(self, self.policy if self._is_passive else "random")

    def act(self, state: int) -> int:
        if self._is_passive:
            return self.sample(self.behaviour[state])
        q = self._choices.mask.masked(self.behaviour[state], state)
        return self._choices.epsilon_greedy(q, self.now(self.epsilon, state), state)

    def chance_of(self, state: int, action: int) -> float:
        if self._is_passive:
            return float(self._choices.among_available(self.behaviour[state], state)[action])
        q = self._choices.mask.masked(self.behaviour[state], state)
        return self._choices.greedy_probability(q, self.now(self.epsilon, state), state, action)

    def update(self, step: Step) -> None:
        self.counts.add(step)  # P(s' | s, a) = N(s, a, s') / N(s, a)

    def prepare(self, steps: int) -> int:
        if not self._is_passive:
            if self.steps >= self.next_plan:
                self.behaviour = self.q.copy()
                self.next_plan = self.steps + max(100, self.steps // 4)
            steps = min(steps, self.next_plan - self.steps)
        return super().prepare(steps)

    @property
    def predicts(self) -> bool:
        return self._setting("policy") is not None

    def _assemble(self) -> None:
        super()._assemble()
        read_setting(self, "policy")
        self._is_passive = self.predicts

    def _solve(self, model: MDP, gamma: float) -> Plan:
        if not self._is_passive:
            return super()._solve(model, gamma)
        values = evaluate_policy(model, self.behaviour, gamma)
        return Plan(backup(model, values, gamma)[0], values, self.behaviour.argmax(axis=1))

"""Model-based learning, or adaptive dynamic programming."""

from gridworld_env import MDP

from ..parts.curiosity import Curiosity
from ..parts.part import declare
from ..parts.step import Step
from ..planning import backup, evaluate_policy
from .bases.modelling import ModellingAgent, Plan
from .bases.prediction import PolicySetting, policy_table


class ModelBased(ModellingAgent):
    """Counts what each action led to, and solves that MDP as if it were the real one.

    It seeks out the actions that it has tried too little, and in between follows the best policy
    of its model. It plans anew each time its experience has grown by a quarter.

    Settings:
        policy: to be passive instead, the policy to follow and evaluate.
    """

    stored = declare("curiosity", "behaviour", "next_plan", "passive")

    policy = PolicySetting(otherwise=lambda agent: agent.plan.policy)

    def setup(self) -> None:
        given = self.settings["policy"]
        self.passive = given is not None
        self.behaviour = policy_table(self, given if self.passive else "random")
        self.curiosity, self.next_plan = Curiosity(self._choices.legal), 0

    def act(self, state: int) -> int:
        if not self.passive and self.curiosity.is_drawn(self.counts, state):
            return self.greedy(self.curiosity.scores)
        return self.sample(self.behaviour[state])

    def chance_of(self, state: int, action: int) -> float:
        if not self.passive and self.curiosity.is_drawn(self.counts, state):
            return float(self._choices.greedy_chances(self.curiosity.scores, 0.0, state)[action])
        return float(self._choices.among_available(self.behaviour[state], state)[action])

    def update(self, step: Step) -> None:
        self.counts.add(step)  # P(s' | s, a) = N(s, a, s') / N(s, a)
        self.curiosity.note(self.counts, step)

    def prepare(self, steps: int) -> int:
        if not self.passive:
            if self.steps >= self.next_plan:
                best = self.q == self.q.max(axis=1, keepdims=True)
                self.behaviour = best / best.sum(axis=1, keepdims=True)
                self.curiosity.plan(self.counts)
                self.next_plan = self.steps + max(100, self.steps // 4)
            steps = min(steps, self.next_plan - self.steps)
        return super().prepare(steps)

    @property
    def predicts(self) -> bool:
        return self.passive

    def _solve(self, model: MDP, gamma: float) -> Plan:
        if not self.passive:
            return super()._solve(model, gamma)
        values = evaluate_policy(model, self.behaviour, gamma)
        return Plan(backup(model, values, gamma)[0], values, self.behaviour.argmax(axis=1))

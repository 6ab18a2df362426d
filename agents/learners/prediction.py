"""What the agents that evaluate a given policy have in common."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..planning import policy_probabilities
from ..training.agent import Agent
from ..training.choices import Floats
from ..training.settings import Setting, number

KINDS_OF_POLICY = 'an action for each state, a chance for each state and action, or "random"'


class PolicySetting(Setting[Any]):
    """The setting `policy`. Reading it gives the policy as an array, or else `otherwise(agent)`."""

    def __init__(self, otherwise: Callable[[Any], Any]) -> None:
        super().__init__(None, fixed=True)
        self.otherwise = otherwise

    def __set__(self, agent: Any, policy: Any) -> None:
        if policy is not None:
            chances = policy_table(agent, policy)
            policy = chances.argmax(axis=1) if np.ndim(policy) == 1 else chances
        super().__set__(agent, policy)

    def __get__(self, agent: object, owner: type) -> Any:
        if agent is None:
            return self
        given = vars(agent)[self.name]
        return self.otherwise(agent) if given is None else given


def policy_table(agent: Agent, policy: Any) -> Floats:
    """The chance of each action in each state, from actions, chances or "random"."""
    if not isinstance(policy, str):
        return policy_probabilities(policy, agent.n_states, agent.n_actions)
    if policy != "random":
        raise ValueError(f"policy must be {KINDS_OF_POLICY}, not {policy!r}")
    return np.full((agent.n_states, agent.n_actions), 1 / agent.n_actions)


def _refuse_missing(agent: Agent) -> None:
    raise TypeError(f"{type(agent).__name__} needs policy= to evaluate: {KINDS_OF_POLICY}")


class PredictionAgent(Agent):
    """Follows a fixed policy and keeps a table `values` for it. A subclass adds `update`.

    Settings:
        policy: an action for each state, a chance for each state and action, or "random".
        initial_value: where every value starts.
    """

    policy = PolicySetting(otherwise=_refuse_missing)
    initial_value = Setting(0.0, number(), fixed=True)

    def setup(self) -> None:
        self.probabilities = policy_table(self, self.policy)
        self.values = np.full(self.n_states, self.initial_value)

    def act(self, state: int) -> int:
        return self.sample(self.probabilities[state])

    @property
    def predicts(self) -> bool:
        return True

"""What the agents that evaluate a given policy have in common."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from gridworld_env.inspection import encoding

from ...parts.arrays import Floats
from ...parts.indexing import by_state
from ...parts.part import declare
from ...parts.schedules import HorizonDecay, VisitDecay
from ...parts.step import UNKNOWN, Step
from ...parts.values import Values
from ...planning import policy_probabilities, read_policy
from ...training.agent import Agent
from ...training.own_code import definer, is_users
from ...training.settings import Setting
from ...training.trainer import current_table
from .estimating import StepSize, TracingAgent


class PolicySetting(Setting[Any]):
    """A policy in any form. Reading it gives an array, or if there is none `otherwise(agent)`."""

    def __init__(self, default: Any = None, otherwise: Callable[[Any], Any] | None = None) -> None:
        super().__init__(default, fixed=True)
        self.otherwise = otherwise

    def checked(self, agent: Any, value: Any) -> Any:
        return None if value is None else _read(read_policy, agent, value).copy()

    def __get__(self, agent: object, owner: type) -> Any:
        if agent is None:
            return self
        if (given := vars(agent)[self.name]) is not None:
            return given
        if self.otherwise is None:
            raise TypeError(
                f"{type(agent).__name__} needs policy= to evaluate: an action for each state, a "
                'chance for each state and action, "random", a dict, or a function'
            )
        return self.otherwise(agent)


def policy_table(agent: Agent, policy: Any) -> Floats:
    """The chance of each action in each state."""
    return np.asarray(_read(policy_probabilities, agent, policy))


def _read(reader: Any, agent: Agent, policy: Any) -> Any:
    if not agent.observations.is_finite:
        raise TypeError("a given policy needs a list of the states, so it cannot observe a Box")
    env = agent.env
    if not agent._trainer.sees_states(agent):  # Any table is not about what the agent observes.
        env = gym.Env()
        env.observation_space, env.action_space = (
            agent.env.observation_space,
            agent.env.action_space,
        )
    elif not hasattr(env.unwrapped, "mdp") and not encoding(env) and agent._trainer.follows_table():
        return reader(policy, current_table(env))  # Reading a toy-text table anew is slow.
    return reader(policy, env, numberings=(agent.observations, agent.actions))


class ValueStepSize(StepSize):
    """It gives way where a user's rule assigns its own, and calls no helper that reads ours."""

    def gives_way_in(self, cls: Any) -> bool:
        read, assigned = cls.mentions()
        uses_ours = {"move_toward", "step_size", "update"} & (read - assigned)
        return self.name in assigned and is_users(definer(cls, "update")) and not uses_ours


class PredictionAgent(TracingAgent):
    """Follows a fixed policy and keeps estimates of its `values`. A subclass adds `update`.

    Settings:
        policy: the policy, in any form.
        learning_rate: the step size α, a number or a schedule.
    """

    stored = declare("probabilities", values="_estimates")

    policy = PolicySetting()
    learning_rate = ValueStepSize(
        HorizonDecay(1, half_life=5, share=0.6), shared=VisitDecay(0.2, 0, half_life=100)
    )

    def value(self, state: int) -> float:
        """V(state)."""
        return self._estimates.value(state, 0)

    def step_size(self, step: Step) -> float:
        """α for the state of `step`."""
        earlier = self._tally.visits(step.state) - 1
        return self.after(self.learning_rate, earlier if earlier > 0 else 0)

    def correct(self, step: Step, step_size: float, error: float, target: float = UNKNOWN) -> None:
        """V(s) ← V(s) + step_size · error; with features, w ← w + step_size · error · ∇V(s)."""
        self._correct(step, 0, step_size, error, target)

    def move_toward(self, step: Step, target: float) -> None:
        """V(s) ← V(s) + α (target - V(s)). The step may be an earlier one."""
        self.correct(step, self.step_size(step), target - self.value(step.state), target)

    def act(self, state: int) -> int:
        return self.sample(self.probabilities[state])

    def chance_of(self, state: int, action: int) -> float:
        return float(self._choices.among_available(self.probabilities[state], state)[action])

    @property
    def values(self) -> Floats:
        """The estimate for each state. An assigned table is copied."""
        return by_state(self._estimates)

    @values.setter
    def values(self, table: Any) -> None:
        self._assign("values", table, (self.n_states,))

    @property
    def predicts(self) -> bool:
        return True

    def _verdict(self, state: int) -> tuple[int, float]:
        """No action, and `values[state]`, for compiled code."""
        return 0, self.value(state)

    def _assemble(self) -> None:
        self.probabilities = policy_table(self, self.policy)
        super()._assemble()

    def _new_estimates(self) -> Values:
        features = self._representation.features
        if features is not None and features.ndim == 3:
            raise ValueError(
                f"{type(self).__name__} estimates the values of states, so its features must have "
                "the shape (S, d), not (S, A, d)"
            )
        return self._new_start_values(None)

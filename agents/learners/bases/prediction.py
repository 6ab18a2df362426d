"""What the agents that evaluate a given policy have in common."""

import math
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from gridworld_env.inspection import encoding

from ...names import Names
from ...parts.arrays import Floats
from ...parts.part import saved
from ...parts.schedules import HorizonDecay, VisitDecay
from ...parts.step import UNKNOWN, Step
from ...parts.values.indexing import by_state
from ...parts.values.tables import Values
from ...policies import policy_probabilities, read_policy
from ...training.agent import Agent, Settings
from ...training.settings import Default, Setting
from ...training.spaces import Numbering
from ...training.subclasses import Computed
from ...training.trainer import current_table
from . import estimates


def read_setting(agent: Agent, name: str) -> None:
    """Turn a setting that is a policy, in any form, into an array."""
    if (policy := agent._setting(name)) is not None:
        vars(agent)[name] = _read(read_policy, agent, policy).copy()


def policy_table(agent: Agent, policy: object) -> Floats:
    """The probability of each action in each state."""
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
    return reader(policy, Names(env, Numbering))


class PredictionAgent(Agent):
    """Follows a fixed policy and keeps estimates of its `values`. A subclass adds `update`."""

    _saved = saved("probabilities", _estimates="values", _traces="resume.traces")

    policy = Setting[Any](None, fixed=True, help="The policy to evaluate, in any form.")
    learning_rate = estimates.LEARNING_RATE.with_default(
        Default(HorizonDecay(1, half_life=5, share=0.6), shared=VisitDecay(0.2, 0, half_life=100))
    )
    initial_value = estimates.INITIAL_VALUE
    trace_decay, traces = estimates.TRACE_DECAY, estimates.TRACES
    features, hidden, normalize = estimates.FEATURES, estimates.HIDDEN, estimates.NORMALIZE

    _estimates: Values

    def value(self, state: int) -> float:
        """V(state)."""
        return self._estimates.value(state, 0)

    def step_size(self, step: Step) -> float:
        """α for the state of `step`."""
        earlier = self._counters.visits(step.state) - 1
        return self._counters.value_of(self.learning_rate, max(earlier, 0), self.gamma)

    def correct(self, step: Step, step_size: float, error: float, target: float = UNKNOWN) -> None:
        """V(s) ← V(s) + step_size · error; with features, w ← w + step_size · error · ∇V(s)."""
        old = self.value(step.state) if self._watcher.watches else 0.0
        if self._traces is None:
            self._estimates.correct(step.state, 0, step_size, error)
        else:
            self._traces.correct(step.state, 0, step_size, error, self.gamma * self.trace_decay)
        if self._watcher.watches:
            target = old + error if math.isnan(target) else target
            self._report(step, old, target, step_size, self.value(step.state))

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
    def values(self, table: ArrayLike) -> None:
        estimates.assign(self._estimates, "values", table, (self.n_states,))

    @Computed
    def weights(self) -> Floats:
        """The parameters of V, which can be edited in place."""
        return self._estimates.weights

    @property
    def predicts(self) -> bool:
        return True

    def _action_and_value(self, state: int) -> tuple[int, float]:
        return 0, self.value(state)

    def _linked(self, values: Settings, given: Settings) -> Settings:
        return estimates.in_the_books_units(values, given)

    def _assemble(self) -> None:
        super()._assemble()
        read_setting(self, "policy")
        if self.policy is None:
            raise TypeError(
                f"{type(self).__name__} needs policy= to evaluate: an action for each state, a "
                'probability for each state and action, "random", a dict, or a function'
            )
        self.probabilities = policy_table(self, self.policy)
        features = self._representation.features
        if features is not None and features.ndim == 3:
            raise ValueError(
                f"{type(self).__name__} estimates the values of states, so its features must have "
                "the shape (S, d), not (S, A, d)"
            )
        self._estimates = estimates.new_values(self, None)

    def _refresh(self) -> None:
        super()._refresh()
        estimates.fit_traces(self, self._estimates)

"""Sees an agent's latest step and update, so that the page can write them out."""

import math
from typing import Any

from ..learners.bases.action_values import ActionValueAgent
from ..learners.bases.prediction import PredictionAgent
from ..learners.bases.softmax_policy import SoftmaxPolicyAgent
from ..learners.double_q import DoubleQLearning
from ..parts.step import Step
from ..training.agent import Agent
from ..training.watching import Watcher


class Witness(Watcher):
    """Keeps the latest step, and the first update and ascent of the latest step that made any."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.step: Step | None = None
        self.update: dict[str, Any] | None = None
        self.ascent: dict[str, Any] | None = None
        self.is_scouted = False  # Whether the scout chose the latest step.
        self._onward: tuple[str, float] | None = None
        self._has_ascended = False

    def stepped(self, step: Step) -> None:
        scout = self.agent._scout
        self.is_scouted = scout is not None and scout.is_acting
        self.step, self._onward, self._has_ascended = step, _onward(self.agent, step), False
        if self.update:
            self.update["age"] += 1

    def updated(self, step: Step, old: float, target: float, step_size: float, new: float) -> None:
        if self.update and not self.update["age"]:
            self.update["others"] += 1
            return
        self.update = {
            "step": step._asdict(),
            "scouted": self.is_scouted and step is self.step,
            "future": self._future(step, target),
            "ofTwo": isinstance(self.agent, DoubleQLearning),
            **{"old": old, "target": target, "size": step_size, "new": new, "age": 0, "others": 0},
        }

    def ascended(
        self, state: int, action: int, old: float, new: float, was: float, chance: float
    ) -> None:
        if not self._has_ascended:
            numbers = {"theta": (old, new), "chance": (was, chance)}
            self.ascent, self._has_ascended = {"state": state, "action": action, **numbers}, True

    def _future(self, step: Step, target: float) -> tuple[str, float] | None:
        """The x in target = reward + γ x. It is named only if that estimate gives this target."""
        gamma = self.agent.gamma
        if step.terminated or not gamma or math.isnan(target - step.reward):
            return None
        onward = self._onward if step is self.step else None
        if onward and math.isclose(target, step.reward + gamma * onward[1]):
            return onward
        return "rest", round((target - step.reward) / gamma, 12)


def _onward(agent: Agent, step: Step) -> tuple[str, float] | None:
    """The kind and size of the estimate that a one-step rule would take from the next state."""
    if step.terminated or isinstance(agent, DoubleQLearning):
        return None
    if isinstance(agent, PredictionAgent | SoftmaxPolicyAgent):
        return "value", agent.value(step.next_state)
    if not isinstance(agent, ActionValueAgent):
        return None
    if agent.needs_next_action:
        return "next", agent.action_value(step.next_state, step.next_action)
    if agent.on_policy:
        return "mean", agent.expected_value(step.next_state)
    return "max", agent.best_value(step.next_state)

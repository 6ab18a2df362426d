"""Adds up regret step by step, where an agent's own counts cannot give it."""

import copy
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from gridworld_env.inspection import Env

from ..parts.step import Step
from ..planning.arrays import Floats
from ..training.watching import Watcher


class Ledger(Watcher):
    """Sums `costs[steps into the episode, state, action]`. Its last table serves from then on."""

    compiles = True

    def __init__(self, costs: Floats) -> None:
        self.costs, self.total, self.stage = costs, 0.0, 0

    def add(self, state: int, action: int) -> None:
        self.total += self.costs[self.stage, state, action]
        if self.stage + 1 < len(self.costs):
            self.stage += 1

    def stepped(self, step: Step) -> None:
        self.add(step.state, step.action)
        if step.terminated or step.truncated:
            self.stage = 0


class Tap(gym.Wrapper[Any, Any, Any, Any]):
    """Tells a ledger of each step."""

    keeps_dynamics = True

    def __init__(self, env: Env, ledger: Ledger) -> None:
        super().__init__(env)
        self._ledger, self._state = ledger, 0

    def reset(self, **keywords: Any) -> tuple[Any, dict[str, Any]]:
        self._state, info = self.env.reset(**keywords)
        self._ledger.stage = 0
        return self._state, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        result = self.env.step(action)
        self._ledger.add(self._state, int(action))
        self._state = result[0]
        return result


def tapped(env: Env, ledger: Ledger) -> Env:
    """`env` with a tap beneath its wrappers, where observations are still states."""
    if not isinstance(env, gym.Wrapper):
        return Tap(env, ledger)
    outer = copy.copy(env)
    outer.env = tapped(env.env, ledger)
    return outer


def as_played(costs: Floats, available: Any) -> Floats:
    """An unavailable action is played as the first available one, and costs what that does."""
    first = costs[:, np.arange(len(available)), available.argmax(axis=1)]
    return np.where(available, costs, first[..., None])

"""Runs an engine in short stretches, so that callbacks and Ctrl-C fall between two steps."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from .engines import NEVER, Engine

STRETCH_SECONDS = 0.05
FIRST_STRETCH, GROWTH = 128, 128  # Compiled steps at first, and the most that a stretch grows by.


def train(
    engine: Engine, steps: int, episodes: int, callback: Callable[[Any], object] | None, every: int
) -> None:
    """Run for `steps` steps or `episodes` episodes, whichever end first."""
    agent = engine.agent
    last_step, last_episode = min(agent.steps + steps, NEVER), min(agent.episodes + episodes, NEVER)
    next_call = agent.steps + every if callback else NEVER
    # Settings may have changed since the last call, so start small again.
    stretch = min(agent._stretch or FIRST_STRETCH, FIRST_STRETCH * GROWTH) if engine.compiled else 1
    agent.check()
    engine.open()
    try:
        if steps == 0:
            engine.advance(0, 0)  # So that `learn(0)` compiles ahead of time.
        while agent.steps < last_step and agent.episodes < last_episode:
            first, began = agent.steps, time.perf_counter()
            allowed = agent.prepare(min(stretch, last_step - first, next_call - first))
            engine.advance(first + allowed, last_episode)
            rate = (agent.steps - first) / (time.perf_counter() - began + 1e-9)
            agent._stretch = stretch = max(1, min(int(rate * STRETCH_SECONDS), GROWTH * stretch))
            if callback and agent.steps == next_call:
                next_call += every
                if _says_stop(callback, engine):
                    break
    finally:
        engine.close()


def _says_stop(callback: Callable[[Any], object], engine: Engine) -> bool:
    agent = engine.agent
    env, steps = agent.env, agent.steps
    with engine.paused():
        answer = callback(agent)
        if agent.env is not env or agent.steps != steps:
            raise ValueError("a callback cannot call learn or assign agent.env")
        agent.check()
    return answer is True or answer is np.True_

"""Runs an engine in short stretches, so that callbacks and Ctrl-C fall between two steps."""

import time
from collections.abc import Callable
from typing import Any

from .engines import NEVER, Engine

STRETCH_SECONDS = 0.05


def train(
    engine: Engine, steps: int, episodes: int, callback: Callable[[Any], object] | None, every: int
) -> None:
    """Run for `steps` steps or `episodes` episodes, whichever end first."""
    agent = engine.agent
    last_step, last_episode = min(agent.steps + steps, NEVER), min(agent.episodes + episodes, NEVER)
    next_call = agent.steps + every if callback else NEVER
    stretch = 2048 if engine.compiled else 1  # Until their speed is known.
    if agent.is_broken:
        raise ValueError("an error left this agent half-way through a step; make a new one")
    env = agent.env
    engine.open()
    try:
        if steps == 0:
            engine.advance(0, 0)  # So that `learn(0)` compiles ahead of time.
        while agent.steps < last_step and agent.episodes < last_episode:
            first, began = agent.steps, time.perf_counter()
            allowed = agent.prepare(min(stretch, last_step - first, next_call - first))
            engine.advance(first + allowed, last_episode)
            rate = (agent.steps - first) / (time.perf_counter() - began + 1e-9)
            stretch = max(1, min(int(rate * STRETCH_SECONDS), 100 * stretch))
            if callback and agent.steps == next_call:
                next_call += every
                with engine.paused():
                    if callback(agent):
                        break
                    if agent.env is not env:
                        raise ValueError("assign agent.env between calls to learn, not during one")
    finally:
        engine.close()

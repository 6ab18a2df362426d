"""Runs an engine in short stretches, so that callbacks and Ctrl-C fall between two steps."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from gridworld_env.jit import interpreted, signals_held

from ..compiling import compiled_run
from .compilation import Compilation
from .engines import NEVER, Engine

STRETCH_SECONDS = 0.05
GROWTH = 64  # The most that a stretch grows by.
FIRST_COMPILED = 2048  # Steps.
SETTLED = 4096  # The steps of plain Python that follow a stretch that compiled code gave up.


def train(
    engine: Engine,
    compilation: Compilation | None,
    steps: int,
    episodes: int,
    callback: Callable[[Any], object] | None,
    every: int,
) -> None:
    """Run for `steps` steps or `episodes` episodes, whichever end first."""
    agent, tally = engine.agent, engine.tally
    first_step, first_episode = tally.steps, tally.episodes
    last_step, last_episode = min(first_step + steps, NEVER), min(first_episode + episodes, NEVER)
    next_call = first_step + every if callback else NEVER
    compiled = compilation is not None and compilation.from_the_start(engine, steps)
    stretch, plain_seconds = FIRST_COMPILED if compiled else 1, 0.0
    engine.open()
    try:
        while tally.steps < last_step and tally.episodes < last_episode:
            first = tally.steps
            allowed = agent.prepare(min(stretch, last_step - first, next_call - first))
            may_compile = compilation is not None and not compilation.is_refused
            seconds = _advance(engine, first + allowed, last_episode, compiled, may_compile)
            rate = (tally.steps - first) / (seconds + 1e-9)
            stretch = max(1, min(int(rate * STRETCH_SECONDS), GROWTH * stretch))
            if compilation is not None and not compiled:
                plain_seconds += seconds
                done = max(
                    (tally.steps - first_step) / steps, (tally.episodes - first_episode) / episodes
                )
                # The first few steps say little of the rest, and an unfinished episode nothing.
                is_known = tally.steps - first_step >= GROWTH and (steps < NEVER or done > 1e-12)
                to_come = plain_seconds * (1 / done - 1) if is_known else 0.0
                compiled = compilation.from_now_on(engine, seconds, to_come)
            if callback and tally.steps == next_call:
                next_call += every
                if _says_stop(callback, engine):
                    break
    finally:
        engine.close()
        engine.watcher.drain()


def _advance(engine: Engine, step: int, episode: int, compiled: bool, may_compile: bool) -> float:
    """Run one stretch, and return its seconds. Ctrl-C and SIGTERM wait for it."""

    def settle(step: int, episode: int) -> None:
        """Compiled code has met something in users' code that only Python can decide."""
        engine.run(min(step, engine.tally.steps + SETTLED), episode)

    run = compiled_run(engine, settle) if compiled else engine.run
    with signals_held(), interpreted(may_compile or not engine.agent.computes_heavily):
        began = time.perf_counter()
        run(step, episode)
        seconds = time.perf_counter() - began
        engine.watcher.drain()
    return seconds


def _says_stop(callback: Callable[[Any], object], engine: Engine) -> bool:
    engine.pause()
    try:
        answer = callback(engine.agent)
    finally:
        engine.resume()
    engine.agent._refresh()
    return answer is True or answer is np.True_

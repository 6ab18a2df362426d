"""Runs an engine in short chunks, so that callbacks and Ctrl-C fall between two steps."""

import time
from collections.abc import Callable

import numpy as np

from gridworld_env.jit import interpreted, signals_held

from ...compiling import Call
from .compilation import (
    MICROSECONDS_TO_CALL,
    Compilation,
    is_worth_compiling,
    plain_microseconds,
    plain_steps,
)
from .loop import NEVER, Engine

CHUNK_SECONDS = 0.05
GROWTH = 64  # The most that a chunk grows by.
FIRST_COMPILED = 2048  # Steps.


def train(
    engine: Engine,
    call: Call | None,
    compilation: Compilation,
    steps: int,
    episodes: int = NEVER,
    callback: Callable[[], object] | None = None,
    every: int = NEVER,
) -> None:
    """Run for `steps` steps or `episodes` episodes, whichever end first.

    `call` could do the engine's work as machine code. With no steps to take, it is compiled ahead.
    """
    agent, counters = engine.agent, engine.counters
    last_step = min(counters.steps + steps, NEVER)
    last_episode = min(counters.episodes + episodes, NEVER)
    next_callback = counters.steps + every if callback else NEVER
    has_code = False
    if call:
        compilation.check(call)
        has_code = (compilation.insists or steps == 0) and compilation.attempt(call)
    if (
        not compilation.insists
        and plain_microseconds(agent, min(steps, every)) < MICROSECONDS_TO_CALL
    ):
        call, has_code = None, False
    chunk = 1
    engine.open()
    try:
        while counters.steps < last_step and counters.episodes < last_episode:
            first, call = counters.steps, None if compilation.is_refused else call
            surely_left = min(last_step - first, last_episode - counters.episodes)
            pays = has_code or is_worth_compiling(agent, surely_left, call)
            if call and pays and not has_code:
                has_code = compilation.attempt(call)
            if has_code and engine.compiles:
                chunk = max(chunk, FIRST_COMPILED * (last_step - first == steps))
            allowed = agent.prepare(min(chunk, last_step - first, next_callback - first))
            began = time.perf_counter()
            with signals_held(), interpreted(not pays):
                if call and has_code:
                    has_code = compilation.run(call, first + allowed, last_episode)
                else:
                    engine.run(first + allowed, last_episode)
                    plain_steps[type(agent)] += counters.steps - first
                engine.watcher.drain()
            chunk = next_chunk(chunk, counters.steps - first, time.perf_counter() - began)
            if callback and counters.steps == next_callback:
                next_callback += every
                if _says_stop(callback, engine):
                    break
    finally:
        engine.close()
        engine.watcher.drain()


def next_chunk(chunk: int, done: int, seconds: float) -> int:
    """The size of the next chunk, after `done` of the last one took so many seconds."""
    return max(1, min(int(done / (seconds + 1e-9) * CHUNK_SECONDS), GROWTH * chunk))


def _says_stop(callback: Callable[[], object], engine: Engine) -> bool:
    engine.pause()
    try:
        answer = callback()
    finally:
        engine.resume()
    engine.agent._refresh()
    return answer is True or answer is np.True_

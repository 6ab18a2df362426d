"""Runs an engine in short stretches, so that callbacks and Ctrl-C fall between two steps."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from gridworld_env.jit import interpreted, signals_held

from ..compiling import Call, CompileError
from .compilation import Compilation
from .engines import NEVER, Engine
from .relay import Relay, can_relay
from .stepping import GymnasiumEngine, RestoringEngine

STRETCH_SECONDS = 0.05
GROWTH = 64  # The most that a stretch grows by.
FIRST_COMPILED = 2048  # Steps.


def train(
    engine: Engine,
    compilation: Compilation,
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
    call = _call_for(engine)
    has_code = call is not None and compilation.from_the_start(call, steps)
    stretch, plain_seconds = FIRST_COMPILED if has_code and engine.compiles else 1, 0.0
    engine.open()
    try:
        while tally.steps < last_step and tally.episodes < last_episode:
            first, call = tally.steps, None if compilation.is_refused else call
            allowed = agent.prepare(min(stretch, last_step - first, next_call - first))
            is_worth_it = compilation.is_worth_a_call(min(steps, every if callback else NEVER))
            machine = call if has_code and is_worth_it else None
            with interpreted(call is not None or not agent.computes_heavily):
                try:
                    seconds, busy = _advance(engine, machine, first + allowed, last_episode)
                except CompileError:  # The agent has changed, and now needs other machine code.
                    if not machine or compilation.attempt(machine):
                        raise
                    has_code = False
                    continue
            rate = (tally.steps - first) / (seconds + 1e-9)
            stretch = max(1, min(int(rate * STRETCH_SECONDS), GROWTH * stretch))
            if not machine:
                compilation.note_plain(tally.steps - first, busy)
            if call and is_worth_it and not has_code:
                plain_seconds += busy
                done = max(
                    (tally.steps - first_step) / steps, (tally.episodes - first_episode) / episodes
                )
                # The first few steps say little of the rest, and an unfinished episode nothing.
                is_known = tally.steps - first_step >= GROWTH and (steps < NEVER or done > 1e-12)
                to_come = plain_seconds * (1 / done - 1) if is_known else 0.0
                has_code = compilation.from_now_on(call, busy, to_come)
            if callback and tally.steps == next_call:
                next_call += every
                if _says_stop(callback, engine):
                    break
    finally:
        engine.close()
        engine.watcher.drain()


def _advance(engine: Engine, call: Call | None, step: int, episode: int) -> tuple[float, float]:
    """Run one stretch, and return its seconds and the busy ones. Ctrl-C and SIGTERM wait for it."""
    with signals_held():
        began, busy = time.perf_counter(), time.thread_time()
        if call:
            call.thing.run_compiled(call, step, episode)
        else:
            engine.run(step, episode)
        seconds = time.perf_counter() - began, time.thread_time() - busy
        engine.watcher.drain()
    return seconds


def _call_for(engine: Engine) -> Call | None:
    """What could do the work of `engine` as machine code."""
    if isinstance(engine, GymnasiumEngine | RestoringEngine):
        return Call(Relay(engine)) if can_relay(engine.agent) else None
    is_allowed = engine.watcher.compiles and engine.agent._trainer.choice != "gymnasium"
    return Call(engine) if engine.compiles and is_allowed else None


def _says_stop(callback: Callable[[Any], object], engine: Engine) -> bool:
    engine.pause()
    try:
        answer = callback(engine.agent)
    finally:
        engine.resume()
    engine.agent._refresh()
    return answer is True or answer is np.True_

"""Runs an engine in short stretches, so that callbacks and Ctrl-C fall between two steps."""

import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator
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
    stretch = engine.first_stretch
    engine.open()
    try:
        engine.advance(0, 0)  # Any compiling happens here, where Ctrl-C acts at once.
        with _interrupt_deferred() as interrupts:
            while agent.steps < last_step and agent.episodes < last_episode and not interrupts:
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
    finally:
        engine.close()


@contextlib.contextmanager
def _interrupt_deferred() -> Iterator[list[object]]:
    """Holds back a first Ctrl-C until the block ends. A second one acts at once."""
    interrupts: list[object] = []
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield interrupts
        return

    def hold(number: int, frame: object) -> None:
        interrupts.append(number)
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, hold)
    try:
        yield interrupts
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if interrupts:
        raise KeyboardInterrupt

"""Runs our own agents as machine code between the calls to an environment's `reset` and `step`."""

import sys
import threading
from collections.abc import Callable
from typing import cast

import numpy as np

from ...compiling import Call
from ...parts.part import Part
from ...parts.step import NO_ACTION, UNKNOWN
from ..rule import Rule
from .compilation import has_users_code
from .loop import Engine

RESET, STEPPED, TERMINATED, TRUNCATED = 0, 1, 2, 4  # Bits of an event.


class Relay(Engine):
    """The agent's side of the loop. Each `run` hears of one event, and leaves the next action."""

    compiles = _is_brief = True
    _python_only = frozenset({"engine"})

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine.agent)
        self.engine = engine
        self.reward, self.action = np.zeros(1), np.full(1, NO_ACTION)
        self.state, self.chance, self.last_step = 0, UNKNOWN, np.zeros(1, np.int64)

    def run(self, state: int, event: int) -> None:
        if event != RESET:
            outcome = state, float(self.reward[0]), event & TERMINATED > 0, event & TRUNCATED > 0
            self.learn(self.complete(self.state, int(self.action[0]), self.chance, outcome))
            if event != STEPPED or self.counters.steps == self.last_step[0]:
                return
        self.state = state
        self.action[0], self.chance = self.decide(state)

    def run_compiled(self, call: Call, last_step: int, last_episode: int) -> None:
        if call.has_users_code:  # A callback has brought it in.
            self.engine.run(last_step, last_episode)
        else:
            self.serve(call, last_step, last_episode)

    def serve(self, call: Call, last_step: int, last_episode: int) -> None:
        """Do what the `engine`'s own `run` does.

        Meanwhile the numbers of the agent's parts are in the machine code's record. An environment
        that looks at the agent must not find stale ones, so the parts are lent out. Any use of one
        calls them all back, and plain Python goes on.
        """
        engine, counters, attributes = self.engine, self.counters, vars(self.agent)
        steps, episodes = last_step - counters.steps, last_episode - counters.episodes
        reward = cast("memoryview[float]", self.reward.data)
        action, step = self.action.data, engine.step
        self.last_step[0], tell, thread = last_step, call.open(), threading.get_ident()
        lent = {name: part for name, part in attributes.items() if isinstance(part, Part)}

        def call_back() -> None:
            nonlocal tell
            if lent and threading.get_ident() == thread:
                attributes.update(lent)
                lent.clear()
                call.close()
                tell = self.run

        state, is_under_way = counters.state, counters.episode_steps > 0
        attributes.update({name: _Lent(part, call_back) for name, part in lent.items()})
        try:
            if is_under_way:
                tell(state, RESET)
            for _ in range(steps):
                if not is_under_way:
                    state, is_under_way = engine.reset(), True
                    tell(state, RESET)
                state, reward[0], terminated, truncated = step(state, action[0])
                if not (terminated or truncated):
                    tell(state, STEPPED)
                    continue
                tell(state, STEPPED + TERMINATED * terminated + TRUNCATED * truncated)
                episodes, is_under_way = episodes - 1, False
                if episodes == 0:
                    break
        finally:
            call_back()


class _Lent:
    """Stands in for a part, and passes each use on to it, after `call_back`."""

    def __init__(self, part: object, call_back: Callable[[], None]) -> None:
        object.__setattr__(self, "loan", (part, call_back))

    def __getattribute__(self, name: str) -> object:
        return getattr(_recalled(self), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(_recalled(self), name, value)


def _recalled(stand_in: _Lent) -> object:
    part, call_back = object.__getattribute__(stand_in, "loan")
    call_back()
    return part


def can_relay(agent: Rule) -> bool:
    """Whether nothing needs Python to see each of the agent's steps."""
    monitoring = getattr(sys, "monitoring", None)
    if sys.gettrace() or (monitoring and monitoring.get_tool(monitoring.DEBUGGER_ID)):
        return False
    return agent.observations.is_finite and not (agent._watcher.watches or has_users_code(agent))

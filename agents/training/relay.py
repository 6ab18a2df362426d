"""Runs our own agents as machine code between the calls to an environment's `reset` and `step`."""

import functools
import sys
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from gridworld_env.jit import interpreted

from ..compiling import Call
from ..parts.step import NO_ACTION, UNKNOWN
from .compilation import has_users_code
from .engines import Engine

RESET, STEPPED, TERMINATED, TRUNCATED = 0, 1, 2, 4  # Bits of an event.
_on_touch: dict[tuple[int, int], Callable[[], None]] = {}  # By the ids of an agent and a thread.


class Relay(Engine):
    """The agent's side of the loop. Each `run` hears of one event, and leaves the next action."""

    compiles = is_brief = True
    python_only = frozenset({"engine"})

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine.agent)
        self.engine = engine
        self.reward, self.action = np.zeros(1), np.full(1, NO_ACTION)
        self.state, self.chance, self.last_step = 0, UNKNOWN, np.zeros(1, np.int64)

    def run(self, state: int, event: int) -> None:
        if event != RESET:
            outcome = state, float(self.reward[0]), event & TERMINATED > 0, event & TRUNCATED > 0
            self.learn(self.complete(self.state, int(self.action[0]), self.chance, outcome))
            if event != STEPPED or self.tally.steps == self.last_step[0]:
                return
        self.state = state
        self.action[0], self.chance = self.decide(state)

    def run_compiled(self, call: Call, last_step: int, last_episode: int) -> None:
        with interpreted(not self.agent.computes_heavily):  # For any steps that Python takes.
            if call.has_users_code:  # A callback has brought it in.
                self.engine.run(last_step, last_episode)
            else:
                self.serve(call, last_step, last_episode)

    def serve(self, call: Call, last_step: int, last_episode: int) -> None:
        """Do what the `engine`'s own `run` does.

        Meanwhile the agent's numbers are in the machine code's record. An environment that looks
        at the agent must not find stale ones, so they are given back, and plain Python goes on.
        """
        engine, agent, tally = self.engine, self.agent, self.tally
        steps, episodes = last_step - tally.steps, last_episode - tally.episodes
        reward: Any = self.reward.data
        cls: Any = type(agent)
        action, step, key = self.action.data, engine.step, (id(agent), threading.get_ident())
        self.last_step[0], tell = last_step, call.open()

        def stop() -> None:
            del _on_touch[key]
            object.__setattr__(agent, "__class__", cls)
            call.close()

        def touched() -> None:
            nonlocal tell
            stop()
            tell = self.run

        state, is_under_way = tally.state, tally.episode_steps > 0
        _on_touch[key], agent.__class__ = touched, _sensitive(cls)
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
            if key in _on_touch:
                stop()


def can_relay(agent: Any) -> bool:
    """Whether nothing needs Python to see each of its steps."""
    monitoring = getattr(sys, "monitoring", None)
    if sys.gettrace() or (monitoring and monitoring.get_tool(monitoring.DEBUGGER_ID)):
        return False
    return agent.observations.is_finite and not (agent.watcher.watches or has_users_code(agent))


@functools.cache
def _sensitive(cls: type) -> Any:
    """A subclass that reports the first use of any attribute."""

    def guarded(name: str) -> Callable[..., Any]:
        def method(agent: Any, *args: Any) -> Any:
            if touched := _on_touch.get((id(agent), threading.get_ident())):
                touched()
            return getattr(object, name)(agent, *args)

        return method

    methods = {name: guarded(name) for name in ("__getattribute__", "__setattr__")}
    return type(cls.__name__, (cls,), methods | {"__module__": cls.__module__})

"""Decides when machine code is worth waiting for, and does without where it cannot be had."""

import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

from gridworld_env.jit import DISABLED

from ..compiling import CompileError, compiled_run, is_cached, is_ready, obstacle
from ..parts.schedules import OfSteps, Schedule
from .engines import Engine
from .own_code import is_users

SECONDS_TO_LOAD, SECONDS_TO_COMPILE = 0.25, 1.3
_plain_seconds: dict[type, float] = defaultdict(float)  # So that many short runs add up.


class PlainPythonWarning(UserWarning):
    """An agent's code cannot be compiled, so it runs as it is."""


class Compilation:
    """Both ways give one result, so a run can change from plain to compiled at any step."""

    def __init__(self, insists: bool) -> None:
        self.insists, self.is_refused = insists, False

    def from_the_start(self, engine: Engine, steps: int) -> bool:
        """Whether the first step is compiled. `learn(0)` compiles ahead of time."""
        if self.is_refused or DISABLED:
            return False
        if not self.insists and has_users_code(engine.agent) and (reason := obstacle(engine)):
            return self.refuse(engine, reason)
        return is_ready(engine) or ((self.insists or steps == 0) and self.attempt(engine))

    def from_now_on(self, engine: Engine, spent: float, to_come: float) -> bool:
        """Whether to change over, after `spent` more seconds of plain Python."""
        kind = type(engine.agent)
        _plain_seconds[kind] += spent
        total = _plain_seconds[kind] + to_come
        if self.is_refused or total < SECONDS_TO_LOAD:
            return False
        if total < SECONDS_TO_COMPILE and not (is_ready(engine) or is_cached(engine)):
            return False
        _plain_seconds[kind] = 0.0
        return self.attempt(engine)

    def attempt(self, engine: Engine) -> bool:
        """Get the machine code, and return whether there is any."""
        if self.is_refused or DISABLED:
            return False
        try:
            compiled_run(engine)
        except CompileError as error:
            if not self.insists:
                return self.refuse(engine, error.reason)
            remedy = 'To run it as plain Python instead, leave out engine="compiled"'
            raise CompileError(f"{error}\n{remedy}") from None
        return True

    def refuse(self, engine: Engine, reason: str) -> bool:
        self.is_refused = True
        note = f"{type(engine.agent).__name__} runs as plain Python: {reason}"
        warnings.warn_explicit(
            note, PlainPythonWarning, Path(__file__).parts[-3], 0, registry=_noted
        )
        return False


_noted: dict[Any, Any] = {}


def has_users_code(agent: Any) -> bool:
    """Whether the agent's class or schedules are not all ours."""
    schedules = (value for value in agent.settings.values() if isinstance(value, Schedule))
    return is_users(type(agent)) or any(
        isinstance(s, OfSteps) or is_users(type(s)) for s in schedules
    )

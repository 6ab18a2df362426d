"""Decides when machine code is worth waiting for, and does without where it cannot be had."""

import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

from gridworld_env.jit import PlainPythonWarning, why_no_compiler

from ..compiling import Call, CompileError, obstacle
from ..parts.schedules import OfSteps, Schedule
from .own_code import is_users

SECONDS_TO_CALL, SECONDS_TO_LOAD, SECONDS_TO_COMPILE = 1e-4, 0.25, 1.3
_plain_seconds: dict[type, float] = defaultdict(float)  # So that many short runs add up.


class Compilation:
    """Both ways give one result, so a run can change from plain to compiled at any step."""

    step_seconds = 5e-6  # What a plain step has lately taken.

    def __init__(self, insists: bool) -> None:
        self.insists, self.is_refused = insists, False

    def from_the_start(self, call: Call, steps: int) -> bool:
        """Whether there is machine code before the first step. `learn(0)` compiles ahead."""
        if self.insists:
            return self.attempt(call)
        if self.is_refused or why_no_compiler():
            return False
        if has_users_code(call.thing.agent) and (reason := obstacle(call.record)):
            return self.refuse(call, reason)
        return self.attempt(call) if steps == 0 else self.is_worth_a_call(steps) and call.is_ready

    def is_worth_a_call(self, steps: int) -> bool:
        """Whether plain Python takes longer over these steps than entering machine code does."""
        return self.insists or steps * self.step_seconds > SECONDS_TO_CALL

    def note_plain(self, steps: int, seconds: float) -> None:
        self.step_seconds += (seconds - steps * self.step_seconds) / (steps + 100)

    def from_now_on(self, call: Call, spent: float, to_come: float) -> bool:
        """Whether to change over, after `spent` more seconds of plain Python."""
        kind = type(call.thing.agent)
        _plain_seconds[kind] += spent
        total = _plain_seconds[kind] + to_come
        if self.is_refused or total < SECONDS_TO_LOAD:
            return False
        if total < SECONDS_TO_COMPILE and not (call.is_ready or call.is_cached):
            return False
        _plain_seconds[kind] = 0.0
        return self.attempt(call)

    def attempt(self, call: Call) -> bool:
        """Get the machine code, and return whether there is any."""
        self.is_refused |= call.thing.is_brief and call.has_users_code  # A relay cannot undo it.
        if self.is_refused:
            return False
        try:
            call.open()
        except CompileError as error:
            if not self.insists:
                return self.refuse(call, error.reason)
            remedy = 'To run it as plain Python instead, leave out engine="compiled"'
            raise CompileError(f"{error}\n{remedy}") from None
        return True

    def refuse(self, call: Call, reason: str) -> bool:
        self.is_refused = True
        if why_no_compiler():  # It has been said once, for all agents.
            return False
        note = f"{type(call.thing.agent).__name__} runs as plain Python: {reason}"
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

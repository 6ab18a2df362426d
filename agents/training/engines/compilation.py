"""Gets an agent's machine code where that pays, and does without where it cannot be had."""

import warnings
from collections import defaultdict
from typing import Any

from gridworld_env.jit import PlainPythonWarning, pays_to_compile, why_no_compiler

from ...compiling import Call, CompileError, obstacle
from ...parts.schedules import OfSteps, Schedule
from ..rule import Rule
from ..subclasses import has_own_methods, is_users

MICROSECONDS_TO_CALL = 100  # To enter machine code and leave it again.
UNKNOWN_CODE = 5  # A user's rule is taken to be this many times as slow as ours.

plain_steps: dict[type, int] = defaultdict(int)  # By class, so that many short runs add up.
_warned: dict[Any, Any] = {}


def plain_microseconds(agent: Rule, steps: int) -> float:
    """About how long these steps take as plain Python."""
    slowness = UNKNOWN_CODE if has_own_methods(type(agent)) else 1
    return steps * slowness * agent._plain_microseconds()


def is_worth_compiling(agent: Rule, steps: int, call: Call | None = None) -> bool:
    """Whether machine code pays for so many more steps: that of `call`, or else of the kernels."""
    microseconds = plain_microseconds(agent, steps + plain_steps[type(agent)])
    return pays_to_compile(microseconds, call.program.kernel if call else None)


class Compilation:
    """Both ways give one result, so a run can change from plain to compiled at any step."""

    def __init__(self, insists: bool) -> None:
        self.insists, self.is_refused = insists, False

    def check(self, call: Call) -> None:
        """Give up at once on users' code that a quick look shows will not compile."""
        if self.insists or self.is_refused or not has_users_code(call.thing.agent):
            return
        if reason := obstacle(call.record):
            self.refuse(call, reason)

    def attempt(self, call: Call) -> bool:
        """Get the machine code, and return whether there is any."""
        self.is_refused |= call.thing._is_brief and call.has_users_code  # A relay cannot undo it.
        if self.is_refused:
            return False
        try:
            call.open()
        except CompileError as error:
            if self.insists:
                remedy = 'To run it as plain Python instead, leave out engine="compiled"'
                raise CompileError(f"{error}\n{remedy}") from None
            self.refuse(call, error.reason)
        return not self.is_refused

    def run(self, call: Call, last_step: int, last_episode: int) -> bool:
        """Run the machine code, and return whether there still is any."""
        try:
            call.thing.run_compiled(call, last_step, last_episode)
        except CompileError:  # The agent has changed, and now needs other machine code.
            if self.attempt(call):
                raise
        return not self.is_refused

    def refuse(self, call: Call, reason: str) -> None:
        self.is_refused = True
        if not why_no_compiler():  # That has been said once, for all agents.
            note = f"{type(call.thing.agent).__name__} runs as plain Python: {reason}"
            warnings.warn_explicit(note, PlainPythonWarning, __package__, 0, registry=_warned)


def has_users_code(agent: Rule) -> bool:
    """Whether the agent's class or schedules are not all ours."""
    schedules = (value for value in vars(agent).values() if isinstance(value, Schedule))
    return is_users(type(agent)) or any(
        isinstance(s, OfSteps) or is_users(type(s)) for s in schedules
    )

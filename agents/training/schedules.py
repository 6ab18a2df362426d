"""Numbers that change as an agent learns: step sizes, ε and the like."""

import math
from collections.abc import Callable
from typing import Any

from ..compiling import Compilable
from .settings import Check, number, whole_number

LN_2 = math.log(2)
_not_negative = number(0)


class Schedule(Compilable):
    """A number that depends on how much the agent has seen."""

    def at(self, steps: int, visits: int) -> float:
        """The value after `steps` steps in the agent's life and `visits` earlier visits here."""
        raise NotImplementedError

    def largest(self) -> float:
        """The most that `at` can return, where that is known."""
        return self.at(0, 0)

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({settings})"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(repr(self))


class Constant(Schedule):
    """Always `value`. A plain number given for a schedule becomes this."""

    def __init__(self, value: float) -> None:
        self.value = _not_negative(value, "value")

    def at(self, steps: int, visits: int) -> float:
        return self.value


class Linear(Schedule):
    """A straight line from `start` to `end` over the agent's first `steps` steps."""

    def __init__(self, start: float, end: float, steps: int) -> None:
        self.start = _not_negative(start, "start")
        self.end = _not_negative(end, "end")
        self.steps = whole_number(1)(steps, "steps")

    def at(self, steps: int, visits: int) -> float:
        if steps >= self.steps:
            return self.end
        return self.start + (self.end - self.start) * (steps / self.steps)

    def largest(self) -> float:
        return max(self.start, self.end)


class _Decay(Schedule):
    def __init__(self, start: float, end: float, half_life: float) -> None:
        self.start = _not_negative(start, "start")
        self.end = number(0, self.start)(end, "end")
        self.half_life = number(1e-9)(half_life, "half_life")


class Exponential(_Decay):
    """From `start` toward `end`, halving the distance every `half_life` steps."""

    def at(self, steps: int, visits: int) -> float:
        # Not `pow`, which the compiler would rewrite, changing the last bit.
        return self.end + (self.start - self.end) * math.exp(-LN_2 * steps / self.half_life)


class StepDecay(_Decay):
    """From `start` toward `end` as 1 / steps, half-way after `half_life` steps."""

    def at(self, steps: int, visits: int) -> float:
        return self.end + (self.start - self.end) * self.half_life / (self.half_life + steps)


class VisitDecay(_Decay):
    """From `start` toward `end` as 1 / visits, half-way after `half_life` visits.

    A step size counts the visits to the entry that it updates, and ε those to the state.
    `VisitDecay(1, 0, 1)` is the step size 1/n, which makes an estimate the mean of its targets.
    """

    def at(self, steps: int, visits: int) -> float:
        return self.end + (self.start - self.end) * self.half_life / (self.half_life + visits)


class OfSteps(Schedule):
    """`function(steps)`. A plain function given for a schedule becomes this."""

    def __init__(self, function: Callable[[int], float], most: float) -> None:
        self.function = function
        self.most = most

    def at(self, steps: int, visits: int) -> float:
        value = float(self.function(steps))
        if not 0 <= value <= self.most:
            raise ValueError("a schedule's function left the allowed range; it gave", value)
        return value


def schedule(most: float = math.inf) -> Check[Schedule]:
    """A check for a number, a function of the step count or a `Schedule`, from 0 to `most`."""
    in_range = number(0, most)

    def check(value: Any, name: str) -> Schedule:
        if isinstance(value, Schedule):
            in_range(value.largest(), name)
            return value
        if callable(value):
            in_range(value(0), name)
            return OfSteps(value, most)
        return Constant(in_range(value, name))

    return check


fraction = schedule(most=1.0)

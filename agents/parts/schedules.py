"""Numbers that change as an agent learns: step sizes, ε and the like."""

import copy
import math
from collections.abc import Callable

from gridworld_env.checks import count, number

from ..compiling import Compilable

LN_2 = math.log(2)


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

    def __mul__(self, other: object) -> float:
        raise TypeError(f"{self!r} is a schedule; its value is `self.now(schedule, state)`")

    __rmul__ = __lt__ = __gt__ = __rsub__ = __rtruediv__ = __mul__


class Linear(Schedule):
    """A straight line from `start` to `end` over the agent's first `steps` steps."""

    def __init__(self, start: float, end: float, steps: int) -> None:
        self.start = number("start", start, 0)
        self.end = number("end", end, 0)
        self.steps = count("steps", steps, 1)

    def at(self, steps: int, visits: int) -> float:
        if steps >= self.steps:
            return self.end
        return self.start + (self.end - self.start) * (steps / self.steps)

    def largest(self) -> float:
        return max(self.start, self.end)


class _Decay(Schedule):
    def __init__(self, start: float, end: float, half_life: float) -> None:
        self.start = number("start", start, 0)
        self.end = number("end", end, 0, self.start)
        self.half_life = number("half_life", half_life, 1e-9)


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


class HorizonDecay(Schedule):
    """From `start` toward 0 as 1 / visits, half-way after `half_life + share * horizon` visits.

    Values travel one step back with each update, so step sizes must last longer where returns are
    longer. With a fixed half-life they add up only as ln(visits), and a large maze stalls.
    """

    def __init__(self, start: float, half_life: float, share: float) -> None:
        self.start = number("start", start, 0)
        self.half_life = number("half_life", half_life, 1e-9)
        self.share = number("share", share, 0)

    def at(self, steps: int, visits: int) -> float:
        """The value before any horizon is known. Agents call `over`, with theirs."""
        return self.over(0.0, visits)

    def over(self, horizon: float, visits: int) -> float:
        """The value where a return takes `horizon` steps on average."""
        half_life = self.half_life + self.share * horizon
        return self.start * half_life / (half_life + visits)


class OfSteps(Schedule):
    """`function(steps)`. A plain function given for a schedule becomes this."""

    def __init__(self, function: Callable[[int], float], name: str, most: float) -> None:
        self.function, self.most = function, most
        self.complaint = f"the function given for {name} must stay from 0 to {most:g}, and has not"

    def at(self, steps: int, visits: int) -> float:
        value = float(self.function(steps))
        if not 0 <= value <= self.most:
            raise ValueError(self.complaint)
        return value


Rate = float | Schedule


def checked_rate(name: str, value: object, most: float = math.inf) -> Rate:
    """A number, a function of the step count or a `Schedule`, if it lies from 0 to `most`."""
    if isinstance(value, Schedule):
        number(name, value.largest(), 0, most)
        return copy.copy(value)
    if callable(value):
        number(name, value(0), 0, most)
        return OfSteps(value, name, most)
    return number(name, value, 0, most)

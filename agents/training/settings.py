"""An agent's settings: how a class declares them, and the checks on their values."""

import copy
import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, Literal, Protocol, Self, TypeVar

import numpy as np

from gridworld_env import checks
from gridworld_env.checks import refuse_unknown as refuse_unknown

from ..parts.schedules import Rate, checked_rate
from .subclasses import THEIRS_TO_DEFINE, is_method, is_users

Value = TypeVar("Value")
Check = Callable[[Any, str], Value]
Kind = Literal["table", "linear", "network", "shared"]
"""A representation: "shared" is any in which a step in one state also moves many others."""

OMITTED: Any = type("Omitted", (), {"__repr__": lambda _: "omitted"})()
"""Takes an inherited setting away from a rule that has no use for it: `traces = OMITTED`."""


class Default:
    """A default for each kind of representation. One that is left out takes after a simpler one.

    Given for a setting, it replaces that setting's default, and so chooses nothing else.
    """

    def __init__(self, table: object, **others: object) -> None:
        self.values = {"table": table, **others}

    def under(self, kind: Kind) -> object:
        return self.values.get(kind) if kind in self.values else self.under(_SIMPLER[kind])

    def __repr__(self) -> str:
        shown = (f"{kind}={value!r}" for kind, value in self.values.items())
        return f"Default({', '.join(shown)})"


_SIMPLER: dict[Kind, Kind] = {"linear": "table", "network": "table", "shared": "network"}


class Configurable(Protocol):
    def _assign(self, name: str, value: object) -> None: ...


class Setting(Generic[Value]):
    """A keyword that an agent takes, declared in its class: `decay = Setting(0.9)`.

    Args:
        default: its value if none is given.
        check: `check(value, name)` returns the value to keep, or raises. Without one, a setting
            takes what its default is: a number, or true and false.
        fixed: whether it cannot be assigned between calls to `learn`.
        help: what it means, for `help` and for the lab.
    """

    def __init__(
        self,
        default: object,
        check: Check[Value] | None = None,
        *,
        fixed: bool = False,
        help: str = "",
    ) -> None:
        by_type: dict[type, Check[Any]] = {bool: flag, int: _whole_if_possible, float: number()}
        self.default: object = default
        self.check = check or by_type.get(type(default), lambda value, _: copy.copy(value))
        self.given: dict[str, object] = {}  # Its name and value, if a user's class gives one.
        self.fixed, self.help, self.__doc__ = fixed, help, help

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.is_ours = name, not is_users(owner)

    def __set__(self, agent: Configurable, value: object) -> None:
        agent._assign(self.name, value)

    if TYPE_CHECKING:  # Without `__get__`, reading a setting is as fast as any attribute.

        def __get__(self, agent: object, owner: type) -> Value: ...

    def with_default(self, default: object) -> Self:
        """The same setting, for a class that starts from another value."""
        other = copy.copy(self)
        other.default = default
        return other

    def checked(self, value: object, kind: Kind) -> Value:
        """What to keep for `value`, under this kind of representation."""
        return self.check(under(kind, value), self.name)


def under(kind: Kind, value: object) -> object:
    """`value`, or if it is a `Default`, its value for this kind of representation."""
    return value.under(kind) if isinstance(value, Default) else value


def settings_of(cls: type) -> tuple[dict[str, Setting[Any]], list[str]]:
    """A class's settings by name, and a complaint about each of their names that it misuses.

    A value in a user's class, or a `Setting` there, gives the inherited setting of that name.
    """
    return (_collect if is_users(cls) else _collect_once)(cls)  # A user may edit a class.


def _collect(cls: type) -> tuple[dict[str, Setting[Any]], list[str]]:
    found: dict[str, Setting[Any]] = {}
    omitted, complaints = set(), []
    for base in cls.__mro__[::-1]:
        for name, member in vars(base).items():
            is_ours = name in found and found[name].is_ours
            if isinstance(member, Setting) and not (is_ours and is_users(base)):
                found[name] = member
            elif name in found and member is OMITTED:
                omitted.add(found.pop(name).name)
            elif name in found and is_method(member):
                del found[name]
                if name not in THEIRS_TO_DEFINE:
                    complaints.append(f"a method, {name!r}, with the name of a setting")
            elif name in found:
                found[name] = copy.copy(found[name])
                found[name].given = {name: _value_in_class(member)}
            elif name in omitted and is_users(base) and not is_method(member):
                complaints.append(f"a value for {name}, but its base has no setting {name!r}")
    return found, complaints


_collect_once = functools.cache(_collect)


def _value_in_class(member: object) -> object:
    if isinstance(member, Setting):
        return member.default
    return member.__func__ if isinstance(member, staticmethod) else member


def number(low: float = -math.inf, high: float = math.inf) -> Check[float]:
    """A check for a finite number from `low` to `high`."""
    return lambda value, name: checks.number(name, value, low, high)


def whole_number(low: float = -math.inf) -> Check[int]:
    """A check for a whole number of at least `low`."""
    return lambda value, name: checks.count(name, value, low)


def schedule(most: float = math.inf) -> Check[Rate]:
    """A check for a number, a function of the step count or a `Schedule`, from 0 to `most`."""
    return lambda value, name: checked_rate(name, value, most)


fraction = schedule(most=1.0)


def one_of(*choices: str) -> Check[str]:
    """A check for one of a few names, which it lists in `choices`."""

    def check(value: object, name: str) -> str:
        if isinstance(value, str) and value in choices:
            return value
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")

    vars(check)["choices"] = choices
    return check


def optional(check: Check[Value]) -> Check[Value | None]:
    """A check that also lets `None` through."""
    return lambda value, name: None if value is None else check(value, name)


def flag(value: object, name: str) -> bool:
    """A check for true or false."""
    if isinstance(value, bool | np.bool):
        return bool(value)
    raise ValueError(f"{name} must be True or False, not {value!r}")


def _whole_if_possible(value: object, name: str) -> float:
    given = checks.number(name, value)
    return checks.count(name, value) if given.is_integer() else given

"""An agent's settings, and the checks on their values."""

import copy
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

import numpy as np

from gridworld_env import checks
from gridworld_env.checks import refuse_unknown as refuse_unknown

from ..parts.schedules import Rate, checked_rate
from .own_code import definer, is_users

Value = TypeVar("Value")
Check = Callable[[Any, str], Value]
Names = tuple[str, ...]


class Setting(Generic[Value]):
    """A keyword that an agent takes, declared in its class: `decay = Setting(0.9)`.

    `check(value, name)` returns the value to keep, or raises. Without one, a setting takes what
    its default is: a number, or true and false. Unless it is `fixed`, a setting can be assigned
    between calls to `learn`. A flag goes off when a setting that it names in `unless` is given.

    `network` is the default behind hidden layers, `shared` where states share features, and
    `scouted` (or behind hidden layers `scouted_network`) where a scout does the exploring.
    """

    @overload
    def __init__(
        self, default: Value, *, fixed: bool = ..., unless: Names = ..., **defaults: Any
    ) -> None: ...

    @overload
    def __init__(
        self, default: Any, check: Check[Value], *, fixed: bool = ..., **defaults: Any
    ) -> None: ...

    def __init__(
        self,
        default: Any,
        check: Any = None,
        *,
        fixed: bool = False,
        unless: Names = (),
        **defaults: Any,
    ) -> None:
        refuse_unknown(
            defaults,
            ("network", "shared", "scouted", "scouted_network", "fixed", "unless"),
            "Setting",
        )
        by_type: dict[type, Check[Any]] = {bool: flag, int: _whole_if_possible, float: number()}
        self.default, self.fixed, self.unless = default, fixed, unless
        self.check = check or by_type.get(type(default), lambda value, _: copy.copy(value))
        network = defaults.get("network", default)
        self.defaults = {"table": default, "network": network, "shared": network} | defaults

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __set__(self, agent: Any, value: Any) -> None:
        declared, is_change = agent.declared_settings(), self.name in vars(agent)
        if self.name not in declared:  # A user's class has taken the name for an attribute.
            vars(agent)[self.name] = value
            return
        if "_trainer" not in vars(agent):
            raise TypeError(f"give {self.name} to super().__init__, or assign it after that call")
        if is_change and self.fixed:
            raise AttributeError(f"{self.name} cannot change once the agent is made")
        vars(agent)[self.name] = self.checked(agent, value)
        if is_change:
            for name, other in declared.items():
                if self.name in other.unless and not other.fixed:
                    vars(agent)[name] = False

    def checked(self, agent: Any, value: Any) -> Any:
        """What to keep, when `agent` is given `value`."""
        return self.check(value, self.name)

    def gives_way_in(self, cls: Any) -> bool:
        """Whether a user's class has a use of its own for this name."""
        return False

    def is_taken_in(self, cls: Any) -> bool:
        """Whether a user's class that declares this name means something of its own by it."""
        return False

    if TYPE_CHECKING:  # Without `__get__`, reading a setting is as fast as any attribute.

        def __get__(self, agent: object, owner: type) -> Value: ...


class Optional(Setting[Value]):
    """A base class's setting that gives way where a user's class has its own use for the name."""

    def gives_way_in(self, cls: Any) -> bool:
        return self.name in cls.mentions().assigned

    def is_taken_in(self, cls: Any) -> bool:
        return self.name in cls.mentions().read | cls.mentions().assigned


def overridden(cls: type) -> dict[str, Setting[Any]]:
    """Our settings for which a user's class has a value, as in `epsilon = 0.1`."""
    ours = {
        name: value
        for base in cls.__mro__[::-1]
        for name, value in vars(base).items()
        if isinstance(value, Setting) and not is_users(base)
    }
    return {
        name: setting
        for name, setting in ours.items()
        if is_users(home := definer(cls, name)) and not hasattr(vars(home)[name], "__get__")
    }


class Computed(Generic[Value]):
    """A read-only property that gives way likewise."""

    def __init__(self, getter: Callable[[Any], Value]) -> None:
        self.getter, self.__doc__ = getter, getter.__doc__

    def __get__(self, agent: object, owner: type) -> Value:
        return self if agent is None else self.getter(agent)  # type: ignore[return-value]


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

    def check(value: Any, name: str) -> str:
        if isinstance(value, str) and value in choices:
            return value
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")

    vars(check)["choices"] = choices
    return check


def optional(check: Check[Value]) -> Check[Value | None]:
    """A check that also lets `None` through."""
    return lambda value, name: None if value is None else check(value, name)


def flag(value: Any, name: str) -> bool:
    """A check for true or false."""
    if isinstance(value, bool | np.bool):
        return bool(value)
    raise ValueError(f"{name} must be True or False, not {value!r}")


def _whole_if_possible(value: Any, name: str) -> float:
    return int(value) if checks.number(name, value).is_integer() else float(value)

"""An agent's settings, and the checks on their values."""

import copy
import difflib
import math
from collections.abc import Callable, Iterable
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

import numpy as np

Value = TypeVar("Value")
Check = Callable[[Any, str], Value]
Names = tuple[str, ...]


class Setting(Generic[Value]):
    """A keyword that an agent takes, declared in its class: `decay = Setting(0.9)`.

    `check(value, name)` returns the value to keep, or raises. Without one, a setting takes what
    its default is: a number, a whole number, or true and false. Unless it is `fixed`, a setting
    can be assigned between calls to `learn`. A flag goes off when a setting that it names in
    `unless` is given.
    """

    @overload
    def __init__(self, default: Value, *, fixed: bool = ..., unless: Names = ...) -> None: ...

    @overload
    def __init__(self, default: Any, check: Check[Value], *, fixed: bool = ...) -> None: ...

    def __init__(
        self, default: Any, check: Any = None, *, fixed: bool = False, unless: Names = ()
    ) -> None:
        by_type: dict[type, Check[Any]] = {bool: flag, int: whole_number(), float: number()}
        self.default = default
        self.check = check or by_type.get(type(default), lambda value, _: copy.copy(value))
        self.fixed, self.unless = fixed, unless

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __set__(self, agent: Any, value: Any) -> None:
        is_change = self.name in vars(agent)
        if is_change and self.fixed:
            raise AttributeError(f"{self.name} cannot change once the agent is made")
        vars(agent)[self.name] = self.check(value, self.name)
        if is_change:
            for name, other in agent.declared_settings().items():
                if self.name in other.unless and not other.fixed:
                    vars(agent)[name] = False

    if TYPE_CHECKING:  # Without `__get__`, reading a setting is as fast as any attribute.

        def __get__(self, agent: object, owner: type) -> Value: ...


def refuse_unknown(names: Iterable[str], allowed: Iterable[str], owner: str) -> None:
    """Raise if `owner` is given a setting that it does not have."""
    allowed = list(allowed)
    for name in names:
        if name not in allowed:
            close = difflib.get_close_matches(name, allowed, n=1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            raise TypeError(
                f"{owner} has no setting {name!r}; it takes {', '.join(allowed)}.{hint}"
            )


def number(low: float = -math.inf, high: float = math.inf) -> Check[float]:
    """A check for a finite number from `low` to `high`."""

    def check(value: Any, name: str) -> float:
        if _is(value, Real) and low <= value <= high and math.isfinite(value):
            return float(value)
        raise ValueError(f"{name} must be a finite number{_between(low, high)}, not {value!r}")

    return check


def whole_number(low: float = -math.inf) -> Check[int]:
    """A check for a whole number of at least `low`. It takes `1e6`, as people write it."""

    def check(value: Any, name: str) -> int:
        whole = _is(value, Integral) or (_is(value, Real) and float(value).is_integer())
        if whole and value >= low:
            return int(value)
        raise ValueError(f"{name} must be a whole number{_between(low, math.inf)}, not {value!r}")

    return check


def one_of(*choices: str) -> Check[str]:
    """A check for one of a few names."""

    def check(value: Any, name: str) -> str:
        if isinstance(value, str) and value in choices:
            return value
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")

    return check


def optional(check: Check[Value]) -> Check[Value | None]:
    """A check that also lets `None` through."""
    return lambda value, name: None if value is None else check(value, name)


def flag(value: Any, name: str) -> bool:
    """A check for true or false."""
    if isinstance(value, bool | np.bool):
        return bool(value)
    raise ValueError(f"{name} must be True or False, not {value!r}")


def _is(value: object, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def _between(low: float, high: float) -> str:
    if high < math.inf:
        return f" from {low:g} to {high:g}"
    return f" of at least {low:g}" if low > -math.inf else ""

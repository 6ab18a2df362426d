"""Checks of single values, with messages that name the value and what is allowed."""

import difflib
import math
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

ROUNDING = 1e-12  # Chances that sum to 1 this closely differ from it by rounding alone.


class WrongKindError(TypeError, ValueError):
    """A value is not of the kind that was asked for."""


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """`value` as a finite float from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise WrongKindError(f"{name} must be a number, not {value!r}")
    if not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value}")
    if not low <= float(value) <= high:
        allowed = f"from {low:g} to {high:g}" if high < math.inf else f"at least {low:g}"
        raise ValueError(f"{name} must be {allowed}, not {value}")
    return float(value)


def fraction(name: str, value: object) -> float:
    """`value` as a float from 0 to 1."""
    return number(name, value, 0, 1)


def whole_number(name: str, value: object, least: float = -math.inf) -> int:
    """`value` as an int, no smaller than `least`."""
    wanted = "a whole number" + f" of at least {least:g}" * (least > -math.inf)
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise WrongKindError(f"{name} must be {wanted}, not {value!r}")
    if int(value) < least:
        raise ValueError(f"{name} must be {wanted}, not {value}")
    return int(value)


def count(name: str, value: object, least: float = -math.inf) -> int:
    """As `whole_number`, but it also takes `1e6`, as people write it."""
    is_whole = isinstance(value, Real) and not isinstance(value, Integral) and not value % 1
    return whole_number(name, int(value) if is_whole else value, least)  # type: ignore[call-overload]


def refuse_unknown(names: Iterable[str], allowed: Iterable[str], owner: str) -> None:
    """Raise if `owner` is given a setting that it does not have."""
    allowed = list(allowed)
    for name in names:
        if name not in allowed:
            close = difflib.get_close_matches(name.lower(), allowed, n=1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            raise TypeError(
                f"{owner} has no setting {name!r}; it takes {', '.join(allowed)}.{hint}"
            )


def time_limit(max_episode_steps: object) -> int | None:
    """A positive number of steps, or None for None and for Gymnasium's -1."""
    if max_episode_steps in (None, -1):
        return None
    return whole_number("max_episode_steps", max_episode_steps, least=1)


def render_mode(mode: str | None, metadata: Mapping[str, Any]) -> str | None:
    """`mode`, if it is None or one that an environment with this metadata offers."""
    modes = metadata["render_modes"]
    if mode is not None and mode not in modes:
        raise ValueError(f"render_mode must be one of {', '.join(modes)}, not {mode!r}")
    return mode

"""Checks of single values, with messages that name the value and what is allowed."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

ROUNDING = 1e-12  # Chances that sum to 1 this closely differ from it by rounding alone.


def number(name: str, value: object) -> float:
    """`value` as a finite float."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value}")
    return float(value)


def fraction(name: str, value: object) -> float:
    """`value` as a float from 0 to 1."""
    checked = number(name, value)
    if not 0 <= checked <= 1:
        raise ValueError(f"{name} must be from 0 to 1, not {value}")
    return checked


def whole_number(name: str, value: object, least: int | None = None) -> int:
    """`value` as an int, no smaller than `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if least is not None and int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    return int(value)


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

"""Where episodes start: one state by name, or chances in a dict or a list."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import checks
from .names import Naming
from .outcomes import TOLERANCE, vector

Start = Hashable | Mapping[Any, float] | ArrayLike | None


def read_start(name: str, given: Start, states: Naming) -> NDArray[np.float64]:
    """A checked chance for each state. `name` is the keyword, for messages."""
    if not isinstance(given, Mapping) and _is_one_state(given, states):
        given = {np.asarray(given).item() if isinstance(given, np.ndarray) else given: 1.0}
    if isinstance(given, Mapping):
        try:
            indices = [states.index(state) for state in given]
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        given = np.bincount(indices, list(given.values()), len(states.names))
    chances = vector(name, given, np.float64)  # type: ignore[arg-type]
    if len(chances) != len(states.names):
        raise ValueError(f"{name} has {len(chances)} chances for {len(states.names)} states")
    total = chances.sum()
    if not (chances.min() >= 0 and abs(total - 1) <= TOLERANCE):
        raise ValueError(
            f"{name} must be chances from 0 to 1 that sum to 1; "
            f"its smallest is {chances.min()} and its sum {total:.9g}"
        )
    return chances if abs(total - 1) <= checks.ROUNDING else chances / total


def _is_one_state(given: Any, states: Naming) -> bool:
    if isinstance(given, tuple):  # A name, or a chance for each state.
        return len(given) != len(states.names) or given in states.names
    return not isinstance(given, list) and np.ndim(given) == 0

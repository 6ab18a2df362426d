"""The unit of experience."""

import math
from typing import NamedTuple

NO_ACTION = -1
NOT_ASKED_FOR = -(2**40)  # No table can be indexed by this, as it silently can by -1.
UNKNOWN = math.nan


class Step(NamedTuple):
    """One action and what came of it. States and actions are indices from 0."""

    state: int
    action: int
    reward: float
    next_state: int
    terminated: bool
    """The episode really ended: nothing follows, so do not bootstrap."""
    truncated: bool
    """The episode was only cut short: `next_state` still has its value."""
    next_action: int = NOT_ASKED_FOR
    """What is done in `next_state`, if the agent sets `needs_next_action`."""
    chance: float = UNKNOWN
    """The probability with which `action` was chosen; NaN if that is unknown."""

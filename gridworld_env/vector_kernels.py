"""The compiled loops of the vector environment.

Each copy is a row of one int64 array, as every array passed in costs as much as several steps.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from .jit import kernel
from .sampling import draw

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

STATE, ELAPSED, FINISHED, STREAM = range(4)  # The columns of `copies`.
BAD_ACTION = -1

register_jitable(forceinline=True)(draw)


@register_jitable(forceinline=True)  # type: ignore[untyped-decorator]
def scramble(bits: Any) -> Any:
    """SplitMix64's output function (Steele, Lea and Flood, 2014), on one uint64 or an array."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@register_jitable(forceinline=True)  # type: ignore[untyped-decorator]
def _random(copies: Ints, i: int) -> Any:
    """The next number in copy i's own stream. Passing in a NumPy generator costs microseconds."""
    copies[i, STREAM] += -0x61C8864680B583EB
    return np.int64(scramble(np.uint64(copies[i, STREAM])) >> np.uint64(11)) * 2.0**-53


@register_jitable(forceinline=True)  # type: ignore[untyped-decorator]
def _restart(copies: Ints, i: int, start_cumulative: Floats) -> None:
    copies[i, STATE] = np.searchsorted(start_cumulative, _random(copies, i), side="right")
    copies[i, ELAPSED] = copies[i, FINISHED] = 0


@kernel
def reset_copies(copies: Ints, chosen: Flags, start_cumulative: Floats) -> None:
    """Start a new episode in each chosen copy."""
    for i in range(len(copies)):
        if chosen[i]:
            _restart(copies, i, start_cumulative)


@kernel
def step_copies(
    actions: Ints,
    observed: Ints,
    rewarded: Floats,
    terminations: Flags,
    truncations: Flags,
    copies: Ints,
    n_actions: int,
    time_limit: int,
    offsets: Ints,
    cumulative: Floats,
    next_states: NDArray[np.int32],
    rewards: Floats,
    terminated: Flags,
    start_cumulative: Floats,
) -> int:
    """Step every copy, or restart it if it had finished, and fill in the four results.

    Returns how many episodes finished, or BAD_ACTION with nothing changed.
    """
    valid = True
    for i in range(len(copies)):
        valid &= (actions[i] >= 0) & (actions[i] < n_actions)
    if not valid:
        return BAD_ACTION

    n_finished = 0
    for i in range(len(copies)):
        if copies[i, FINISHED]:
            _restart(copies, i, start_cumulative)
            rewarded[i], terminations[i], truncations[i] = 0.0, False, False
        else:
            first = offsets[copies[i, STATE] * n_actions + actions[i]]
            outcome = draw(cumulative, first, _random(copies, i))
            copies[i, STATE] = next_states[outcome]
            copies[i, ELAPSED] += 1
            rewarded[i] = rewards[outcome]
            terminations[i] = terminated[outcome]
            truncations[i] = copies[i, ELAPSED] == time_limit
            copies[i, FINISHED] = terminations[i] | truncations[i]
            n_finished += copies[i, FINISHED]
        observed[i] = copies[i, STATE]
    return n_finished

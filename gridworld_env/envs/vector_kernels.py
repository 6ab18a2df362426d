"""The compiled loops of the vector environment.

They are shaped by three costs. Each array passed in costs as much as many steps, so the copies
share one, `copies`, with a column for each. A branch that depends on chance costs more than a
step, so the main loop has none. And a signed index is checked for being negative, so indices are
made unsigned.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from ..jit import inline, kernel
from ..mdp.outcomes import draw
from ..mdp.process import MDP
from ..readonly import freeze

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# The rows of `copies`. WAITING lists the copies that are about to restart.
STATE, ELAPSED, FINISHED, STREAM, WAITING = ROWS = range(5)
# The columns of `starts`: a state, and the range of random numbers that choose it.
START, BELOW, ABOVE = range(3)

inline(draw)


def scramble(bits: Any) -> Any:
    """SplitMix64's output function (Steele, Lea and Flood, 2014), on one uint64 or an array."""
    bits = (bits ^ (bits >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> uint64(27))) * uint64(0x94D049BB133111EB)
    return bits ^ (bits >> uint64(31))


def _random(copies: Ints, i: Any) -> Any:
    """The next number in copy i's own stream. Passing in a NumPy generator costs microseconds."""
    copies[STREAM, i] += -0x61C8864680B583EB
    return np.int64(scramble(uint64(copies[STREAM, i])) >> uint64(11)) * 2.0**-53


def _restart(copies: Ints, i: Any, starts: Floats) -> None:
    u = _random(copies, i)
    k = uint64(int(u * len(starts)))  # Right at once if the starts are equally likely.
    if not starts[k, BELOW] <= u < starts[k, ABOVE]:
        low, high = 0, len(starts) - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if u < starts[middle, ABOVE] else (middle + 1, high)
        k = uint64(low)
    copies[STATE, i] = int(starts[k, START])
    copies[ELAPSED, i] = copies[FINISHED, i] = 0


for helper in (scramble, _random, _restart):
    inline(helper)


@kernel
def reset_copies(copies: Ints, chosen: Flags, starts: Floats) -> None:
    """Start a new episode in each chosen copy."""
    for i in range(len(chosen)):
        if chosen[i]:
            _restart(copies, i, starts)


@kernel
def pay_with_noise(copies: Ints, rewarded: Floats, means: Floats, deviations: Floats) -> None:
    """Turn the outcomes' numbers, which `stepper` has a noisy MDP pay, into their rewards."""
    for i in range(len(rewarded)):
        outcome = int(rewarded[i]) - 1
        if outcome >= 0:  # A copy that restarts is paid 0.
            radius = np.sqrt(-2 * np.log1p(-_random(copies, i)))  # Box and Muller's method
            normal = radius * np.cos(2 * np.pi * _random(copies, i))
            rewarded[i] = means[outcome] + deviations[outcome] * normal


def start_table(mdp: MDP) -> Floats:
    """The `starts` that the kernels take."""
    states = np.flatnonzero(mdp.start)
    above = mdp.start_cumulative[states]
    return np.column_stack([states, np.append(0, above[:-1]), above])


def stepper(copies: Ints, mdp: MDP, starts: Floats, time_limit: int | None) -> Callable[..., bool]:
    """`_step_copies`, left to be given its last five arrays.

    Numba's look at the types, a third of a small step, is done once here. So the caller must pass
    contiguous arrays of exactly the annotated types, with an entry for each copy.
    """
    offsets, rewards = mdp.offsets, mdp.rewards
    if mdp.restricted:  # An action that is not available leads to the row of the first that is.
        rows = offsets[:-1].reshape(mdp.available.shape)
        first = np.where(mdp.available.any(axis=1), rows[:, 0], 0)
        offsets = freeze(np.where(mdp.available, rows, first[:, None]).ravel())
    if mdp.reward_noise is not None:
        rewards = freeze(np.arange(1.0, len(rewards) + 1))
    table = offsets, mdp.cumulative, mdp.next_states, rewards, mdp.terminated
    fixed = copies, mdp.n_actions, time_limit or -1, *table, starts
    others = (np.empty(0, dtype) for dtype in (np.int64, np.int64, float, bool, bool))
    return partial(_step_copies.for_arguments(*fixed, *others), *fixed)  # type: ignore[attr-defined]


@kernel
def _step_copies(
    copies: Ints,
    n_actions: int,
    time_limit: int,
    offsets: Ints,
    cumulative: Floats,
    next_states: NDArray[np.int32],
    rewards: Floats,
    terminated: Flags,
    starts: Floats,
    actions: Ints,
    observed: Ints,
    rewarded: Floats,
    terminations: Flags,
    truncations: Flags,
) -> bool:
    """Step every copy, or restart it if it had finished, and fill in the four results.

    Returns False, with nothing changed, if an action is out of range. The work is split into
    simple loops, most of which the compiler can run on several copies at once.
    """
    n = len(actions)
    valid = True
    for i in range(n):
        valid &= (actions[i] >= 0) & (actions[i] < n_actions)
    if not valid:
        return False

    draws = rewarded  # Borrowed: each is read before its place is written.
    for i in range(n):
        draws[i] = _random(copies, i)

    n_waiting = 0
    for i in range(n):  # Finished copies step too; their results are overwritten below.
        copies[WAITING, uint64(n_waiting)] = i
        n_waiting += copies[FINISHED, i]

        u = draws[i]
        first = offsets[uint64(copies[STATE, i] * n_actions + actions[i])]
        for _ in range(2):  # Most rows are this short, which leaves `draw` nothing to search.
            first += cumulative[uint64(first)] <= u
        outcome = uint64(draw(cumulative, first, u))
        observed[i] = next_states[outcome]
        rewarded[i] = rewards[outcome]
        terminations[i] = terminated[outcome]

    for i in range(n):
        copies[STATE, i] = observed[i]
        copies[ELAPSED, i] += 1
    for i in range(n):
        truncations[i] = copies[ELAPSED, i] == time_limit
    for i in range(n):
        copies[FINISHED, i] = terminations[i] | truncations[i]

    for k in range(n_waiting):
        j = uint64(copies[WAITING, k])
        _restart(copies, j, starts)
        observed[j], rewarded[j] = copies[STATE, j], 0.0
        terminations[j] = truncations[j] = False
    return True

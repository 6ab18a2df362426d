"""Policies' expected returns over a limited number of steps.

If d(t) holds the expected discounted reward of step t from each state, then d(t + 1) = γ P d(t),
and the return is Σ d(t). Once P d = d, the rest of the sum is known without taking the steps.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from gridworld_env import MDP

from ..arrays import ROUNDING, Floats, Indices, Integers, Outcomes, outcomes_of
from ..kernels import charge, kernel
from .graph import mixes_quickly
from .interrupts import interruptibly
from .krylov import leap, sum_by_squaring

CHUNK = 50_000_000  # The edges to follow between chances for Ctrl-C.
FIRST_LEAP = 1024  # The steps to take one by one before trying to leap.
GROWTH = 32  # A leap is at most this many times the steps taken before it.
MOST_DENSE = 128  # Up to this many states, one leap by dense matrices goes to the end.
ERROR = 1e-10  # What a leap may miss by, as a share of the largest possible return.


class Chain(NamedTuple):
    """The states that policies can reach, renumbered as they are found, and the moves between."""

    first_edge: Indices
    targets: Indices
    weights: Floats
    rewards: Floats


def returns_within(mdp: MDP, policies: Floats, roots: Integers, gamma: float, steps: int) -> Floats:
    """The returns of (k, S, A) policies from each of the states `roots`, as (k, len(roots))."""
    most_states, most_edges = len(policies) * mdp.n_states, len(policies) * len(mdp.next_states)
    first_edge, targets = np.zeros(most_states + 1, np.uint32), np.empty(most_edges, np.uint32)
    chain = Chain(first_edge, targets, np.empty(most_edges), np.empty(most_states))
    size = _gather(outcomes_of(mdp), policies, roots, np.zeros((2, most_states), np.int64), chain)

    returns, expected, spare = np.zeros(size), chain.rewards[:size], np.empty(size)
    chunk = CHUNK // (size + int(first_edge[size])) + 1
    taken, next_leap = 0, FIRST_LEAP
    while taken < steps:
        count = min(steps - taken, next_leap - taken, chunk, max(taken, 64))
        count, steady = _step(chain, expected, spare, returns, gamma, count, steps - taken)
        taken += count
        charge(_step, count * int(first_edge[size]))
        if steady:
            returns += _discounted_steps(gamma, steps - taken) * expected
            break
        if taken == next_leap and steps - taken <= FIRST_LEAP:
            next_leap = steps
        elif taken == next_leap:
            count = _try_leap(mdp, chain, expected, returns, gamma, GROWTH * taken, steps - taken)
            taken += count
            next_leap = taken + 8 if count else 2 * taken
    return returns[: len(policies) * len(roots)].reshape(len(policies), len(roots))


def _discounted_steps(gamma: float, steps: int) -> float:
    """1 + γ + γ² + ..., with `steps` terms."""
    if gamma in (0, 1):
        return steps if gamma else min(steps, 1)
    return -math.expm1(steps * math.log(gamma)) / (1 - gamma)


def _try_leap(
    mdp: MDP, chain: Chain, expected: Floats, returns: Floats, gamma: float, most: int, left: int
) -> int:
    """Do what `_step` does for many steps at once, and return how many; 0 if that failed."""
    size = len(expected)
    first_edge = chain.first_edge[: size + 1].astype(np.int64)
    targets, weights = chain.targets[: first_edge[-1]], gamma * chain.weights[: first_edge[-1]]
    if size <= MOST_DENSE:
        count, moves = left, np.zeros((size, size))
        np.add.at(moves, (np.arange(size).repeat(np.diff(first_edge)), targets), weights)
        far: tuple[Floats, Floats] | None = sum_by_squaring(moves, expected, count)
    else:
        count = min(most, left)
        scale = abs(returns).max() + abs(expected).max() * _discounted_steps(gamma, left)
        work = partial(leap, (weights, targets, first_edge), expected, count, left, ERROR * scale)
        # Factors of a quickly mixing chain would fill the whole matrix.
        far = None if mixes_quickly(mdp) else interruptibly(work, size)
    if far is None:
        return 0
    returns += far[0]
    expected[:] = far[1]
    return count


@kernel
def _gather(mdp: Outcomes, policies: Floats, roots: Integers, work: Integers, chain: Chain) -> int:
    """Search forward from the roots, with a copy of the states for each policy."""
    n_states = policies.shape[1]
    found, numbers = work[0], work[1]  # Numbers count from 1, so 0 is a state not yet found.
    size = place = n_edges = 0
    for policy in range(len(policies)):
        for root in roots:
            found[size] = policy * n_states + root
            numbers[found[size]] = size + 1
            size += 1
    while place < size:
        policy, state = found[place] // n_states, found[place] % n_states
        reward = 0.0
        for action in range(mdp.n_actions):
            if policies[policy, state, action] == 0:
                continue
            row = state * mdp.n_actions + action
            for i in range(mdp.offsets[row], mdp.offsets[row + 1]):
                chance = policies[policy, state, action] * mdp.probabilities[i]
                reward += chance * mdp.rewards[i]
                if not mdp.terminated[i]:
                    target = policy * n_states + mdp.next_states[i]
                    if not numbers[target]:
                        found[size], numbers[target] = target, size + 1
                        size += 1
                    chain.targets[n_edges], chain.weights[n_edges] = numbers[target] - 1, chance
                    n_edges += 1
        chain.rewards[place] = reward
        place += 1
        chain.first_edge[place] = n_edges
    return size


@kernel
def _step(
    chain: Chain,
    expected: Floats,
    spare: Floats,
    returns: Floats,
    gamma: float,
    count: int,
    horizon: int,
) -> tuple[int, bool]:
    """Add up to `count` steps to `returns`. Return how many, and whether `expected` is steady."""
    reach = float(horizon) if horizon * (1 - gamma) < 1 else 1 / (1 - gamma)
    for step in range(count):
        for state in range(len(expected)):
            total = 0.0
            for edge in range(chain.first_edge[state], chain.first_edge[state + 1]):
                total += chain.weights[edge] * expected[chain.targets[edge]]
            spare[state] = total
        steady = step % 8 == 7
        if steady:
            change = largest_return = 0.0
            for state in range(len(expected)):
                difference = abs(spare[state] - expected[state])
                if difference > ROUNDING / 8 * abs(expected[state]):
                    change = max(change, difference)
                largest_return = max(largest_return, abs(returns[state]))
            # No later change is larger than this one, which bounds what they can add up to.
            steady = change * reach * reach <= ROUNDING * largest_return
        for state in range(len(expected)):
            returns[state] += expected[state]
            expected[state] = gamma * spare[state]
        if steady:
            return step + 1, True
    return count, False

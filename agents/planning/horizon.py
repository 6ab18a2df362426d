"""Policies' expected returns over a limited number of steps.

If d(t) holds the expected reward of step t from each state, then d(t + 1) = P d(t), and the return
is Σ γ^t d(t). Once d stops changing, the rest of the sum is known without taking the steps.
"""

import math
from typing import NamedTuple

import numpy as np

from gridworld_env import MDP
from gridworld_env.jit import kernel

from .arrays import ROUNDING, Floats, Indices, Integers, Outcomes, outcomes_of

CHUNK = 50_000_000  # The edges to follow between chances for Ctrl-C.
DENSE_SPEEDUP = 20  # How much quicker an operation is in a dense product than in a sparse one.
MOST_DENSE = 3_000  # The most states for which a dense matrix is made.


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
    step_cost = size + int(first_edge[size])
    squaring_cost = (size**3 / DENSE_SPEEDUP + 5_000) * steps.bit_length()
    taken = 0
    while taken < steps:
        count = min(steps - taken, CHUNK // step_cost + 1)
        if size <= MOST_DENSE and (steps - taken) * step_cost > 2 * squaring_cost:
            if taken * step_cost >= squaring_cost / 4:
                returns += gamma**taken * _sum_by_squaring(chain, expected, gamma, steps - taken)
                break
            count = min(count, math.ceil(squaring_cost / 4 / step_cost))
        count, steady = _step(chain, expected, spare, returns, gamma, gamma**taken, count, steps)
        taken += count
        if steady:
            returns += gamma**taken * _geometric_sum(gamma, steps - taken) * expected
            break
    return returns[: len(policies) * len(roots)].reshape(len(policies), len(roots))


def _geometric_sum(gamma: float, terms: int) -> float:
    if gamma in (0, 1):
        return terms if gamma else min(terms, 1)
    return -math.expm1(terms * math.log(gamma)) / (1 - gamma)


def _sum_by_squaring(chain: Chain, rewards: Floats, gamma: float, steps: int) -> Floats:
    """Σ (γP)^t rewards over t < steps, from the sums over 1, 2, 4... steps."""
    size = len(rewards)
    sources = np.arange(size).repeat(np.diff(chain.first_edge[: size + 1]))
    power = np.zeros((size, size))
    np.add.at(power, (sources, chain.targets[: len(sources)]), chain.weights[: len(sources)])
    power *= gamma
    total = np.zeros(size)
    while True:
        if steps % 2:
            total = rewards + power @ total
        if not (steps := steps // 2):
            return total
        rewards, power = rewards + power @ rewards, power @ power
        power[power < 1e-150] = 0.0  # Products of these would be subnormal, which is slow.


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
    discount: float,
    count: int,
    horizon: int,
) -> tuple[int, bool]:
    """Add up to `count` steps to `returns`. Return how many, and whether `expected` is steady."""
    reach = min(float(horizon), 1 / (1 - gamma))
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
            steady = discount * change * reach * reach <= ROUNDING * largest_return
        for state in range(len(expected)):
            returns[state] += discount * expected[state]
            expected[state] = spare[state]
        discount *= gamma
        if steady:
            return step + 1, True
    return count, False

"""The step rewards at which a world's optimal policy changes.

Any one policy's values are a straight line in the step reward, and the optimal values are the
upper edge of those lines. Where two of them cross, either a third policy is better than both, or
the edge has a corner (Eisner and Severance's method). So corners are computed, not searched for.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gridworld_env import MDP, World
from gridworld_env.sources import Source, as_world, discount

from .accelerated.graph import end_components
from .accelerated.problem import Problem
from .arrays import Flags, Floats, Integers
from .errors import NoFiniteValueError
from .evaluation import evaluate_policy
from .solution import Solution
from .solvers import value_iteration

MOST_CELLS = 1_000
# These two are in units of the world's largest other reward.
FARTHEST = 1e6  # Changes are looked for this far from 0,
FINEST = 1e-9  # and told apart when they are this far from each other.
NOISE = 1e-12  # The relative difference between two values that may be rounding.


class PolicyRange(NamedTuple):
    """`policy` is optimal for step rewards between `low` and `high`, which can be infinite."""

    low: float
    high: float
    policy: Integers
    optimal_actions: Flags


class _Line(NamedTuple):
    """A policy's finite values: `at_zero + slope * step_reward`."""

    at_zero: Floats
    slope: Floats

    def beats(self, other: "_Line", step_reward: float) -> bool:
        lead = self.at_zero - other.at_zero + (self.slope - other.slope) * step_reward
        size = (abs(self.at_zero) + abs(self.slope * step_reward)).max(initial=0.0)
        return bool((lead > NOISE * size).any())

    def crossing(self, other: "_Line") -> float:
        return float((self.at_zero - other.at_zero).sum() / (other.slope - self.slope).sum())


class _Family:
    """A world at every step reward. The tables differ only in their rewards."""

    def __init__(self, world: World) -> None:
        self.base = world.replace(step_reward=0).mdp
        self.unit = float(abs(self.base.rewards).max()) or 1.0
        # A step that dwarfed the bump would round it away, and so merge outcomes.
        probe = world.replace(step_reward=world.settings.bump_reward or self.unit)
        self.pays_step = probe.mdp.rewards != self.base.rewards

    def mdp(self, step_reward: float) -> MDP:
        return self.base.replace(rewards=self.base.rewards + step_reward * self.pays_step)

    def has_paying_loop(self, step_reward: float) -> bool:
        """Whether, with no discount, one can go on for ever by steps that all pay."""
        mdp = self.mdp(step_reward)
        problem = Problem.of(mdp, discount(mdp.gamma, None))
        return bool(end_components(mdp, (problem.leaks == 0) & (problem.rewards > 0))[0].any())

    def solve(self, step_reward: float) -> Solution:
        return value_iteration(self.mdp(step_reward), tol=0)


def thresholds(world: Source) -> list[PolicyRange]:
    """The optimal policy for every step reward, as ranges in rising order.

    The policy changes at the `low` of each range but the first. At γ = 1 the last range ends where
    some loop stops losing reward, which is usually 0.
    """
    world = as_world(world)
    if (cells := int(world.floor.sum())) > MOST_CELLS:
        raise ValueError(
            f"thresholds are found for up to {MOST_CELLS:,} floor cells; this world has {cells:,}"
        )
    family = _Family(world)
    unit = family.unit
    limit = _highest_step_reward(family)
    edges = [-np.inf, *_corners(family, min(limit - FINEST * unit, FARTHEST * unit)), limit]

    ranges: list[PolicyRange] = []
    for low, high in pairwise(edges):
        inside = np.clip(0.0, low + min(unit, (high - low) / 2), high - min(unit, (high - low) / 2))
        best = family.solve(float(inside))
        policy = _closest_policy(best, ranges[-1].policy) if ranges else best.policy
        ranges.append(PolicyRange(low, high, policy, best.optimal_actions))
    return ranges


def _highest_step_reward(family: _Family) -> float:
    unit = family.unit

    def is_solvable(step_reward: float) -> bool:
        if family.has_paying_loop(step_reward):  # The solver would load SciPy to find that out.
            return False
        try:
            family.solve(step_reward)
        except NoFiniteValueError:
            return False
        return True

    low, high = -FARTHEST * unit, FARTHEST * unit
    if is_solvable(high):
        return np.inf
    family.solve(low)  # If even this has no answer, say why.
    if is_solvable(0.0) and not is_solvable(FINEST * unit):
        return 0.0
    while high - low > FINEST * unit:
        middle = (low + high) / 2
        low, high = (middle, high) if is_solvable(middle) else (low, middle)
    return low


def _corners(family: _Family, top: float) -> list[float]:
    unit = family.unit
    anchor = min(top, 0.0) - unit
    near, far = family.mdp(anchor), family.mdp(anchor - unit)
    finite = np.isfinite(family.solve(anchor).values)

    def best_line(step_reward: float) -> _Line:
        policy = family.solve(step_reward).policy
        values = evaluate_policy(near, policy)[finite]
        slope = (values - evaluate_policy(far, policy)[finite]) / unit
        return _Line(values - slope * anchor, slope)

    corners: list[float] = []
    low, left = -FARTHEST * unit, best_line(-FARTHEST * unit)
    ahead = [(top, best_line(top))]
    while ahead:
        high, right = ahead[-1]
        if right.beats(left, high) or left.beats(right, low):
            crossing = min(max(left.crossing(right), low), high)
            middle = best_line(crossing)
            if middle.beats(left, crossing) and middle.beats(right, crossing):
                ahead.append((crossing, middle))
                continue
            corners.append(crossing)
        low, left = ahead.pop()
    return [x for x, after in pairwise([*corners, top]) if after - x > FINEST * unit]


def _closest_policy(best: Solution, previous: Integers) -> Integers:
    """An optimal policy that differs from `previous` only where it has to."""
    still_optimal = best.optimal_actions[np.arange(len(previous)), previous]
    policy = np.where(still_optimal, previous, best.policy)
    return policy if np.allclose(evaluate_policy(best.mdp, policy), best.values) else best.policy

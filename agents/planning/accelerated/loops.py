"""Loops that never end, without a discount. Those that do not lose reward are dealt with here.

A loop that gains is an error. States joined by loops that break even become one group, with the
option of staying there for good, which counts as an ending. All loops that are left lose reward.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import ROUNDING, Flags, Floats, Indices
from ..errors import REMEDY, NoFiniteValueError
from .graph import end_components
from .iteration import iterate_values, optimise
from .problem import Problem


@dataclass(frozen=True)
class FreeLoops:
    """The loops of a problem that break even.

    Attributes:
        moves: the rows that move within a group for free.
        resting: those of them that make up the group's best way to stay forever.
        swinging: those of the resting rows on which the total reward has no limit.
        potential: what to add to each state's value in the edited problem.
    """

    moves: Flags
    resting: Flags
    swinging: Flags
    potential: Floats


def close_free_loops(problem: Problem) -> FreeLoops | None:
    """Edit an undiscounted `problem` so that every loop in it loses reward."""
    mdp, rewards = problem.mdp, problem.rewards
    endless = problem.leaks == 0
    best = rewards.max(where=endless, initial=-np.inf)
    if best < 0:
        return None
    if best > 0:
        looping, _ = end_components(mdp, endless)
        if (rewards[looping] > 0).any():
            from .mixed_loops import close_mixed_loops  # It needs SciPy, which is slow to load.

            return FreeLoops(*close_mixed_loops(problem, looping))
    moves, groups = end_components(mdp, endless & (rewards == 0))
    if not moves.any():
        return None
    problem.groups, problem.leaks[moves] = groups, 1.0
    return FreeLoops(moves, moves, np.zeros_like(moves), np.zeros(mdp.n_states))


def rows_that_attain(
    problem: Problem, loops: FreeLoops, rows: Indices, q: Floats, values: Floats
) -> Indices:
    """Go from the one best row of each group to one for each state.

    Moves within a group all tie, yet a policy that only makes such moves never collects its value.
    So among the optimal rows, this takes those that end, or come to rest, in the fewest steps.
    """
    mdp = problem.mdp
    chosen = np.zeros_like(loops.moves)
    chosen[rows] = True
    if (swinging := chosen & loops.swinging).any():
        name = mdp.describe(int(swinging.argmax()) // mdp.n_actions)
        raise NoFiniteValueError(
            f"the total reward has no limit: on a loop through {name} it rises and falls forever. "
            + REMEDY
        )
    if problem.groups is None or mdp.n_actions == 1:
        return rows
    groups = problem.groups.repeat(mdp.n_actions)
    stays = np.zeros(mdp.n_states, np.bool_)
    stays[groups[chosen & loops.resting]] = True
    rests = loops.resting & stays[groups]
    ties = (q >= (values - ROUNDING * abs(values))[:, None]).ravel()
    optimal = (ties | chosen | loops.moves) & problem.allowed()
    costs = np.where(rests, 0.0, np.where(optimal, -1.0, -np.inf))
    leaks = np.where(loops.resting, rests, problem.leaks)
    return optimise(Problem(mdp, 1.0, costs, leaks), iterate_values, tol=0.01).rows

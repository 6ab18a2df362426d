"""Loops that never end, without a discount. Those that do not lose reward are dealt with here.

A loop that gains is an error. States joined by loops that break even become one group, with the
option of staying there for good, which counts as an ending. All loops that are left lose reward.
"""

from dataclasses import dataclass

import numpy as np

from .arrays import Flags, Floats
from .errors import NoFiniteValueError
from .graph import end_components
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


def refuse_swinging(problem: Problem, loops: FreeLoops, chosen: Flags) -> None:
    """Raise if the best thing to do somewhere is to stay on a loop whose total has no limit."""
    if (rows := chosen & loops.swinging).any():
        name = problem.mdp.state_name(int(rows.argmax()) // problem.mdp.n_actions)
        raise NoFiniteValueError(
            f"the total reward has no limit: on a loop through {name} it rises and falls forever. "
            "Use a gamma below 1, or a horizon"
        )

"""The array types and the rounding allowance that the planners share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridworld_env import MDP

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Integers = NDArray[np.int64]
Indices = NDArray[np.uint32]  # Unsigned, which spares compiled code the test for negative ones.

ROUNDING = 2.0**-48  # Sixteen roundings: smaller relative differences are noise.


class Outcomes(NamedTuple):
    """An MDP's table in a form that compiled code accepts."""

    n_actions: int
    offsets: Integers
    next_states: NDArray[np.int32]
    probabilities: Floats
    rewards: Floats
    terminated: Flags


def outcomes_of(mdp: MDP) -> Outcomes:
    return Outcomes(
        mdp.n_actions, mdp.offsets, mdp.next_states, mdp.probabilities, mdp.rewards, mdp.terminated
    )

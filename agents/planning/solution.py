"""What a planner returns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gridworld_env import MDP
from gridworld_env.sources import Source

from .arrays import Flags, Floats, Integers

TIE = 1e-12  # Actions tie when their q differ by less than this share of the values.


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """Optimal values and a policy that attains them, indexed by observation.

    Attributes:
        values: (S,). At γ = 1, -inf where no policy can be sure to stop paying.
        q: (S, A), the value of taking each action and then acting optimally.
        policy: (S,), one optimal action for each state.
        residuals: the largest change that the Bellman backup made in each iteration.
        error: how far the values may be from the optimum, apart from rounding.
        source: what was solved, as it was given.
    """

    values: Floats
    q: Floats
    policy: Integers
    residuals: Floats
    error: float
    gamma: float
    mdp: MDP
    source: Source

    @cached_property
    def optimal_actions(self) -> Flags:
        """(S, A): the actions that tie for the best q, as far as `error` lets one tell.

        At γ = 1 a free move into a wall can tie, so not every choice among these is optimal.
        """
        sizes = np.where(np.isfinite(self.values), abs(self.values), 0.0)
        typical = np.median(sizes[sizes > 0]) if sizes.any() else 0.0
        lowest_tie = self.values - 2 * self.error - TIE * (sizes + typical)
        return np.asarray(self.q >= lowest_tie[:, None])

    @property
    def start_value(self) -> float:
        """The optimal expected return from the start."""
        starts = self.mdp.scored_start > 0
        return float(self.mdp.scored_start[starts] @ self.values[starts])

    def __repr__(self) -> str:
        return (
            f"<Solution: {self.mdp.n_states:,} states, gamma={self.gamma:g}, "
            f"worth {self.start_value:.6g} from the start>"
        )

    def _repr_png_(self) -> bytes | None:
        from .. import plots  # Matplotlib is slow to load.

        return plots.solution_png(self)

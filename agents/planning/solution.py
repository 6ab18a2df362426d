"""What a planner returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from gridworld_env import MDP
from gridworld_env.sources import Source

from .accelerated.graph import end_components
from .accelerated.problem import Problem
from .arrays import Flags, Floats, Integers

if TYPE_CHECKING:
    import pandas as pd

TIE = 1e-12  # Actions tie when their q differ by less than this share of the values.


def from_start(mdp: MDP, values: Floats) -> float:
    """The mean of `values` over the states that a policy is judged from."""
    starts = mdp.scored_start > 0
    return float(mdp.scored_start[starts] @ values[starts])


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """Optimal values and a policy that attains them, indexed by observation.

    Attributes:
        values: (S,). At γ = 1, -inf where no policy can be sure to stop paying.
        q: (S, A), the value of taking each action and then acting optimally; -inf if unavailable.
        policy: (S,), one optimal action for each state.
        residuals: the largest change in each round of the accelerated solver. These are not the
            textbook's iterations; `convergence` has those.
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
        return np.asarray((self.q >= lowest_tie[:, None]) & self.mdp.available)

    @property
    def ties_may_idle(self) -> bool:
        """Whether some choice among `optimal_actions` circles forever, and so misses `values`."""
        if self.gamma < 1:
            return False
        is_owed = np.isfinite(self.values) & (self.values != 0)
        rows = (self.optimal_actions & is_owed[:, None]).ravel()
        return bool(
            end_components(self.mdp, rows & (Problem.of(self.mdp, 1.0).leaks == 0))[0].any()
        )

    @property
    def start_value(self) -> float:
        """The optimal expected return from the start."""
        return from_start(self.mdp, self.values)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each state, under its name: `value`, the best `action`, and each q."""
        import pandas as pd

        mdp, has_action = self.mdp, self.mdp.available.any(axis=1)
        states: list[Any] = list(mdp.state_names)
        chosen = zip(self.policy.tolist(), np.ravel(has_action), strict=True)
        actions = [mdp.action_names[action] if is_real else None for action, is_real in chosen]
        index: pd.Index[Any] = pd.Index(states, name="state", tupleize_cols=False)
        if all(isinstance(name, tuple) and len(name) == len(states[0]) > 0 for name in states):
            axes = ("x", "y") if mdp.grid_shape else mdp.state_axes
            index = pd.MultiIndex.from_tuples(states, names=axes)
        frame = pd.DataFrame(
            self.q, index, [f"q({mdp.action_name(a)})" for a in range(mdp.n_actions)]
        )
        frame.insert(0, "action", pd.Series(actions, dtype=object).to_numpy())
        frame.insert(0, "value", self.values)
        return frame

    def __repr__(self) -> str:
        return (
            f"<Solution: {self.mdp.n_states:,} states, gamma={self.gamma:g}, "
            f"worth {self.start_value:.6g} from the start>"
        )

    def _repr_png_(self) -> bytes | None:
        from .. import plots  # Matplotlib is slow to load.

        return plots.solution_png(self)

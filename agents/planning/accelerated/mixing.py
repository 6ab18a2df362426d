"""Problems in which every state is a few steps from every other, such as random MDPs.

They have no outward order, and eliminating their states fills the whole matrix. But sweeps soon
leave the same error in every state, and that one can be solved for and removed.
"""

import numpy as np

from ..arrays import ROUNDING, Floats, Indices
from .improvement import TRUSTED_STEPS, error_per_residual
from .sweeps import sweep_greedily, sweep_policy
from .table import Packed, Table

STALLED = 8  # Give up after this many sweeps or rounds that do not halve the change.


def approach(packed: Packed, tol: float, residuals: list[float]) -> None:
    """Bring the values to about `tol` by modified policy iteration, or else leave them be."""
    table, values, choices = packed.table, packed.values.copy(), packed.choices
    changes: list[float] = []
    goal = 0.0
    while not _stalled(changes):
        changes.append(sweep_greedily(table, values, choices, 0, len(values)))
        if not goal:
            steps, size = error_per_residual(table, values, tol)
            goal = max(tol / steps, ROUNDING * size / 4)
        # Evaluate roughly while the policy is still changing much.
        enough = changes[-1] * min(0.1, changes[-1] / (changes[0] or 1.0))
        if not relax(table, choices, values, max(enough, goal / 2)):
            break
        if enough <= goal:
            packed.values = values
            break
    residuals += changes


def relax(table: Table, choices: Indices, values: Floats, goal: float = 0.0) -> bool:
    """Sweep a policy's values until they change by at most `goal`. Return whether that worked."""
    # An error of e in every state would make one sweep change the values by -e × `removed`.
    removed = np.zeros(len(values))
    sweep_policy(table._replace(rewards=table.leaks), removed, choices, 0, len(values))
    if (mean_removed := removed.mean()) * TRUSTED_STEPS < 1:
        return False
    remedy = (1 - removed) / mean_removed
    changes: list[float] = []
    while not _stalled(changes):
        before = values.copy()
        sweep_policy(table, values, choices, 0, len(values))
        change = values - before
        changes.append(abs(change).max())
        if changes[-1] <= max(goal, ROUNDING / 2 * abs(values).max()):
            return True
        values += remedy * change.mean()
    return False


def _stalled(changes: list[float]) -> bool:
    return len(changes) > STALLED and not min(changes[-STALLED:]) < min(changes[:-STALLED]) / 2

"""How far values can be from the optimum, given their Bellman residual."""

import numpy as np

from gridworld_env.jit import kernel

from .arrays import Floats
from .table import Table


@kernel
def error_per_residual(table: Table, values: Floats, tol: float) -> tuple[float, float]:
    """Return N such that error ≤ N × residual if that is within `tol`, and the largest |value|.

    N bounds the expected number of steps of any good policy. It is inf if neither argument holds:

    - If every choice leaks at least l, as under a discount, then N = 1 / l.
    - If every choice made from a constant ceiling M falls at least c below M, as when every step
      costs, then values ± t (M - values) enclose the optimum for t = residual / (c - residual).
      So N = (M - lowest value + 2 tol) / c.
    """
    lowest, highest = np.inf, -np.inf
    for value in values:
        lowest, highest = min(lowest, value), max(highest, value)
        if np.isnan(value):
            return np.inf, np.inf
    size = max(-lowest, highest)
    n_choices = table.end_choice[-1]
    least_leak, ceiling = 1.0, highest
    for choice in range(n_choices):
        least_leak = min(least_leak, table.leaks[choice])
        if table.leaks[choice] > 0 and table.rewards[choice] > ceiling * table.leaks[choice]:
            ceiling = table.rewards[choice] / table.leaks[choice]
    ceiling += 0.25 * (ceiling - lowest)
    least_fall = np.inf
    for choice in range(n_choices):
        least_fall = min(least_fall, ceiling * table.leaks[choice] - table.rewards[choice])
    steps = 1 / least_leak
    if least_fall > 0:
        steps = min(steps, (ceiling - lowest + 2 * tol) / least_fall)
    return max(steps, 1.0), size

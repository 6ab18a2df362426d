"""From any source to a `Solution`, by the accelerated solvers."""

import numpy as np

from gridworld_env import MDP, checks
from gridworld_env.sources import Source, as_mdp, discount

from .accelerated.iteration import Method, iterate_policies, iterate_values, optimise
from .accelerated.loops import close_free_loops, rows_that_attain
from .accelerated.problem import Problem
from .arrays import ROUNDING, Floats
from .bellman import backup
from .errors import GainingLoopError
from .solution import Solution


def value_iteration(source: Source, gamma: float | None = None, tol: float = 1e-8) -> Solution:
    """Solve u(s) = max over a of Σ P(s' | s, a) (r + γ u(s')) by repeating that backup.

    The sweeps are made in place, outward from the exits. Where they would settle slowly or cannot
    prove their accuracy, policy iteration finishes from where they stand. So they are far fewer
    than the textbook's, which `convergence` counts.

    Args:
        source: an environment, an id, a built-in name, a path, a `World` or an `MDP`.
        gamma: the discount; by default the source's own, and 0.99 if it has none.
        tol: a bound on the error of every value, and on what the policy loses. Rounding sets a
            floor of about 4e-15 × the largest value × the expected steps, which a smaller
            `tol` gives way to.

    Raises:
        NoFiniteValueError: at γ = 1, if the best total reward grows or swings forever.
    """
    return _solve(source, gamma, tol, iterate_values)


def policy_iteration(source: Source, gamma: float | None = None, tol: float = 1e-8) -> Solution:
    """Evaluate a policy exactly, make it greedy for those values, and repeat until it stands.

    The arguments and errors are those of `value_iteration`, which is quicker on large worlds.
    """
    return _solve(source, gamma, tol, iterate_policies)


def _solve(source: Source, gamma: float | None, tol: float, method: Method) -> Solution:
    if checks.number("tol", tol) < 0:
        raise ValueError(f"tol must be 0 or more, not {tol}")
    mdp = as_mdp(source)
    gamma = discount(mdp.gamma, gamma)
    problem = Problem.of(mdp, gamma)
    loops = close_free_loops(problem) if gamma == 1 else None
    # The values are then within half of tol of both the optimal ones and the policy's own.
    values, rows, residuals, error = optimise(problem, method, float(tol) / 2)
    q, values = backup(mdp, values if loops is None else values + loops.potential, gamma)
    if gamma == 1 and mdp.n_actions > 1:
        _refuse_vast_gains(mdp, values)
    if loops is not None:
        rows = rows_that_attain(problem, loops, rows, q, values)
    policy = mdp.available.argmax(axis=1) if mdp.restricted else np.zeros(mdp.n_states, np.int64)
    states, actions = np.divmod(rows, mdp.n_actions)
    policy[states] = actions
    return Solution(values, q, policy, np.array(residuals), error, gamma, mdp, source)


def _refuse_vast_gains(mdp: MDP, values: Floats) -> None:
    """Actions cannot be compared once every reward is below the rounding of the values."""
    if (top := values.max()) > 0 and ROUNDING * top > mdp.rewards.max() > 0:
        raise GainingLoopError.too_long(mdp.describe(int(values.argmax())))

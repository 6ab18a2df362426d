"""Value iteration and policy iteration."""

from collections.abc import Callable

import numpy as np

from gridworld_env import checks
from gridworld_env.sources import Source, as_mdp, discount

from .arrays import ROUNDING, Flags, Floats, Indices
from .bellman import backup
from .improvement import iterate_policies
from .loops import FreeLoops, close_free_loops, refuse_swinging
from .problem import Problem
from .solution import Solution
from .sweeps import settle
from .table import Packed, pack

# A method solves a table to a tolerance, lists its residuals, and returns the error that is left.
Method = Callable[[Packed, float, list[float]], float]


def value_iteration(source: Source, gamma: float | None = None, tol: float = 1e-8) -> Solution:
    """Solve u(s) = max over a of Σ P(s' | s, a) (r + γ u(s')) by repeating that backup.

    The sweeps are made in place, outward from the exits. Where they would settle slowly or cannot
    prove their accuracy, policy iteration finishes from where they stand.

    Args:
        source: an environment, an id, a built-in name, a path, a `World` or an `MDP`.
        gamma: the discount; by default the source's own, and 0.99 if it has none.
        tol: a bound on the error of every value, and on what the policy loses. Rounding sets a
            floor of about 1e-15 × the largest value × the expected steps, which a smaller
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


def iterate_values(packed: Packed, tol: float, residuals: list[float]) -> float:
    error = settle(packed, tol, residuals)
    return iterate_policies(packed, tol, residuals) if error is None else error


def _solve(source: Source, gamma: float | None, tol: float, method: Method) -> Solution:
    if checks.number("tol", tol) < 0:
        raise ValueError(f"tol must be 0 or more, not {tol}")
    mdp = as_mdp(source)
    gamma = discount(mdp.gamma, gamma)
    problem = Problem.of(mdp, gamma)
    loops = close_free_loops(problem) if gamma == 1 else None
    residuals: list[float] = []
    values, rows, error = optimise(problem, method, float(tol), residuals)
    if loops is not None:
        values += loops.potential
    q, best = backup(mdp, values, gamma)
    if loops is not None and mdp.n_actions > 1:
        rows = _quickest_rows(
            problem, loops, rows, (q >= best[:, None] - ROUNDING * abs(best[:, None])).ravel()
        )
    elif loops is not None:
        chosen = np.zeros(len(problem.rewards), np.bool_)
        chosen[rows] = True
        refuse_swinging(problem, loops, chosen)
    policy = np.zeros(mdp.n_states, np.int64)
    states, actions = np.divmod(rows, mdp.n_actions)
    policy[states] = actions
    return Solution(best, q, policy, np.array(residuals), error, gamma, mdp, source)


def optimise(
    problem: Problem, method: Method, tol: float, residuals: list[float]
) -> tuple[Floats, Indices, float]:
    """The values of the states, the rows that attain them, and their error."""
    packed = pack(problem)
    error = method(packed, tol, residuals) if len(packed.values) else 0.0
    return packed.state_values(), packed.chosen_rows(), error


def _quickest_rows(problem: Problem, loops: FreeLoops, rows: Indices, ties: Flags) -> Indices:
    """Among optimal rows, those that end soonest: others may circle forever and earn nothing."""
    chosen = np.zeros_like(ties)
    chosen[rows] = True
    refuse_swinging(problem, loops, chosen)
    assert problem.groups is not None
    groups = problem.groups.repeat(problem.mdp.n_actions)
    staying = np.zeros(problem.mdp.n_states, np.bool_)
    staying[groups[chosen & loops.resting]] = True
    stops = loops.resting & staying[groups]
    optimal = (ties | chosen | loops.moves) & problem.allowed()
    costs = np.where(stops, 0.0, np.where(optimal, -1.0, -np.inf))
    leaks = np.where(loops.resting, stops, problem.leaks)
    return optimise(Problem(problem.mdp, 1.0, costs, leaks), iterate_values, 1e-3, [])[1]

"""How the textbook's two algorithms converge, iteration by iteration."""

import itertools
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gridworld_env import checks
from gridworld_env.sources import Source

from ..policies import Policy, as_probabilities, read_policy
from .arrays import Floats
from .bellman import backup
from .kernels import PatientKernel, eagerly
from .solution import Solution
from .solvers import value_iteration
from .textbook import first_policy, improve, rounds, sweeps

if TYPE_CHECKING:
    import pandas as pd

METHODS = ("value-iteration", "policy-iteration")
MOST_SWEEPS = 1_000_000


class Iteration(NamedTuple):
    """A sweep of value iteration, or an evaluation and the improvement that follows it.

    Attributes:
        iteration: counted from 1.
        residual: the largest change that the sweep made, or that one would make to the values
            of the evaluation.
        error: the largest distance of a value from the optimal one.
        changed_actions: the states whose greedy action changed; a tie changes none.
        seconds: the algorithm's own time so far.
    """

    method: str
    iteration: int
    residual: float
    error: float
    changed_actions: int
    seconds: float


def convergence(
    source: Source,
    gamma: float | None = None,
    tol: float = 1e-6,
    policy: Any = None,
    methods: str | Sequence[str] = METHODS,
) -> "pd.DataFrame":
    """A row for each `Iteration` of the textbook's value iteration and policy iteration.

    The first sweeps from zero until the largest change is under `tol`. The second starts from
    `policy`, as `policy_steps` does. States whose optimal value is -inf are not measured.
    """
    import pandas as pd

    names = [methods] if isinstance(methods, str) else methods
    runs = timed_runs(source, names, gamma, tol, policy)
    return pd.DataFrame(itertools.chain(*runs.values()), columns=list(Iteration._fields))


def timed_runs(
    source: Source, methods: Sequence[str], gamma: float | None, tol: float, policy: Any
) -> dict[str, list[Iteration]]:
    """Each method's `iterations`, all in plain Python or all in machine code that is loaded.

    Only so can their `seconds` be compared.
    """

    def run(*names: str) -> dict[str, list[Iteration]]:
        return {name: list(iterations(source, name, gamma, tol, policy)) for name in names}

    if not PatientKernel.any_loaded:
        runs = run(*methods)
        if not PatientKernel.any_loaded:
            return runs
    with eagerly():
        run(*{"policy-iteration"} & {*methods})  # To load its kernels. Solving loads the sweep's.
        return run(*methods)


def iterations(
    source: Source, method: str, gamma: float | None = None, tol: float = 1e-6, policy: Any = None
) -> Iterator[Iteration]:
    """The rows of `convergence` for one method, each computed when it is asked for.

    Their `seconds` may include compiling.
    """
    if method not in METHODS:
        raise ValueError(f"method must be {' or '.join(METHODS)}, not {method!r}")
    if checks.number("tol", tol) <= 0:
        raise ValueError(f"tol must be above 0, since sweeps stop at a change under it; not {tol}")
    best = value_iteration(source, gamma, tol=0)
    first = first_policy(best.mdp) if policy is None else read_policy(policy, source)
    return _measured(method, best, first, tol)


def _measured(method: str, best: Solution, policy: Policy, tol: float) -> Iterator[Iteration]:
    mdp, states = best.mdp, np.flatnonzero(np.isfinite(best.values))

    def distance(one: Floats, other: Floats) -> float:
        one, other = one[states], other[states]
        return float(abs(one[one != other] - other[one != other]).max(initial=0.0))

    by_values, before, seconds = method == METHODS[0], np.zeros(mdp.n_states), 0.0
    steps: Any = sweeps(mdp, best.gamma) if by_values else rounds(mdp, best.gamma, policy)
    for count in itertools.count(1):
        began = time.perf_counter()
        if (step := next(steps, None)) is None:
            return
        seconds += time.perf_counter() - began
        if by_values:
            q, values = step
        else:
            policy, values = step
            q, before = backup(mdp, values, best.gamma)
        improved = improve(mdp, q, policy)
        kept = as_probabilities(policy, mdp.available)[states, improved[states]] == 1
        changed = int((~kept & mdp.available[states, improved[states]]).sum())
        residual = distance(values, before)
        yield Iteration(method, count, residual, distance(values, best.values), changed, seconds)
        if by_values and residual < tol:
            return
        if count == MOST_SWEEPS:
            raise ValueError(f"after {count:,} sweeps the largest change is still {residual:.3g}")
        before, policy = values, improved

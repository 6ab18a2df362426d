"""Every exact score, against one problem that is solved once."""

import contextlib
import itertools
import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gridworld_env import checks
from gridworld_env.inspection import time_limit
from gridworld_env.sources import Source, as_mdp, discount, make_env

from ..planning import (
    NoFiniteValueError,
    Solution,
    evaluate_policy,
    horizon_values,
    value_iteration,
)
from ..planning.accelerated.graph import reachable
from ..planning.accelerated.problem import Problem
from ..planning.arrays import Floats, Integers
from ..planning.horizon import LARGEST_PLAN
from ..planning.solution import TIE, from_start
from ..planning.textbook import sweeps
from ..policies import Policy, PolicyReader, as_probabilities, checked_actions
from .returns import Memo, limited_returns, unlimited_returns

SOLVED = 0.02  # The scaled gap, or scaled value error, up to which a run counts as solved.
HORIZON_WITHOUT_TIME_LIMIT = 1000
NEGLIGIBLE = 1e-9  # A difference that is a smaller share of a return than this makes no scale.
BLOCK = 32_768  # The entries of a stack to work on at once, so that they stay in the cache.


class Scorer:
    """Scores policies, histories of actions and estimates.

    A score is for the problem with no time limit, since agents bootstrap through truncation. Given
    a `horizon`, or where γ = 1 leaves the start without a finite optimum, it is for the problem
    that ends at the horizon. A method that takes a stack of tables gives an array, whose entries
    equal what it gives for each alone.
    """

    def __init__(
        self, source: Source, gamma: float | None = None, horizon: int | None = None
    ) -> None:
        env = make_env(source)
        self.mdp = as_mdp(env)
        self.gamma = discount(self.mdp.gamma, gamma)
        self.horizon = time_limit(env) or HORIZON_WITHOUT_TIME_LIMIT
        self._is_cut = horizon is not None
        if horizon is not None:
            self.horizon = checks.whole_number("horizon", horizon, least=1)
        self._reader, self._gaps = PolicyReader(env), Memo(self.mdp.n_actions)
        self._truths: dict[bytes | None, tuple[Integers, Floats]] = {}

    @cached_property
    def solution(self) -> Solution | None:
        """The optimum with no time limit, if that is the problem and the start has one."""
        if self._is_cut:
            return None
        try:
            best = value_iteration(self.mdp, self.gamma, tol=0)
        except NoFiniteValueError:
            return None
        return best if math.isfinite(best.start_value) else None

    @cached_property
    def best_return(self) -> float:
        """The optimal expected return from the start."""
        if self.solution is None:
            return from_start(self.mdp, self._best_values)
        return float(self._returns(self.solution.policy[None])[0])

    @cached_property
    def random_return(self) -> float:
        """The `expected_return` of choosing among the available actions at random."""
        return self.expected_return("random")

    def expected_return(self, policy: Any) -> float:
        """The expected return of `policy` from the start, over the time limit."""
        policies = self._reader.read(policy)[None]
        return float(limited_returns(self.mdp, policies, self.gamma, self.horizon)[0])

    def gap(self, policy: Any) -> float:
        """The expected return that `policy` loses from the start. It is exact up to a cap.

        The cap is what dawdling until the time limit and then taking the worst exit would lose,
        or what the policy does lose by the time limit, if that is more.
        """
        policies = self._reader.read(policy)[None]
        return float((self.gaps if policies.ndim == 2 else self._capped_losses)(policies)[0])

    def gaps(self, policies: ArrayLike) -> Floats:
        """The `gap` of each row of actions, in an array whose last axis is the state."""
        mdp, stack = self.mdp, _stack("policies", policies, self.mdp.n_states)
        actions = checked_actions(stack, mdp.available, mdp.describe).reshape(-1, mdp.n_states)
        return self._gaps.scores(actions, self._capped_losses).reshape(stack.shape[:-1])

    def is_capped(self, gap: float) -> bool:
        """Whether a policy with this gap may lose more than that."""
        return self.solution is not None and gap >= self._dawdling_losses[0]

    @cached_property
    def random_loss(self) -> float:
        """What random play loses from the start, with no cap."""
        loss = self.best_return - float(self._returns(self._reader.read("random")[None])[0])
        return loss if loss > NEGLIGIBLE * abs(self.best_return) else 0.0

    @cached_property
    def scale(self) -> float:
        """The smaller of what random play loses and the largest |u(s)| within reach.

        One that is 0 or infinite is passed over. If both are, it is the largest |reward|.
        """
        largest = float(abs(self._best_values[self._within_reach(self._best_values)]).max())
        sizes = [size for size in (self.random_loss, largest) if 0 < size < math.inf]
        return min(sizes, default=float(abs(self.mdp.rewards).max()) or 1.0)

    def scaled(self, gap: Any) -> Any:
        """gap / `scale`, at most 1."""
        return np.minimum(np.divide(gap, self.scale), 1.0)

    @cached_property
    def costs(self) -> Floats:
        """u(s) - q(s, a), which is 0 for an unavailable action; all NaN without a `solution`."""
        if self.solution is None:
            return np.full(self.mdp.available.shape, np.nan)
        return self._costs(self.solution.q, self.solution.values)

    def regret(self, visit_counts: ArrayLike) -> Any:
        """The sum of `costs` over the counted steps, for (S, A) counts or a stack of them."""
        counts = _stack("visit_counts", visit_counts, *self.costs.shape)
        costs, ruinous = self._finite_costs

        def total(block: Floats) -> Any:
            sums = (block * costs).cumsum(axis=1)[:, -1]  # In order, as a sweep's kernel adds.
            return np.where(block[:, ruinous].any(axis=1), np.inf, sums) if len(ruinous) else sums

        return _by_blocks(total, counts.reshape(*counts.shape[:-2], self.costs.size))

    @cached_property
    def horizon_costs(self) -> Floats:
        """`costs` when episodes end at the `horizon`, indexed [steps taken, state, action]."""
        if (size := self.horizon * self.mdp.available.size) > LARGEST_PLAN:
            raise ValueError(
                f"regret over a horizon of {self.horizon:,} needs a table of {size:,} entries, "
                f"past the limit of {LARGEST_PLAN:,}"
            )
        stages = itertools.islice(sweeps(self.mdp, self.gamma), self.horizon)
        return np.array([self._costs(q, values) for q, values in stages][::-1])

    def horizon_regret(self, states: Any, actions: Any, steps_taken: Any) -> float:
        """The sum of `horizon_costs` over logged steps. An episode's first has taken 0 before."""
        steps = np.array([steps_taken, states, actions], np.int64).reshape(3, -1)
        if ((steps < 0) | (self.horizon_costs.shape <= steps.T).T).any():
            raise ValueError(
                "steps_taken, states and actions must count from 0 and stay under "
                f"{self.horizon_costs.shape}"
            )
        return float(self.horizon_costs[tuple(steps)].sum())

    def value_error(self, values: ArrayLike, policy: Any = None) -> Any:
        """The root mean square distance from the optimal values, or from those of `policy`.

        It is over the states that can be reached, by `policy` if one is given, and whose true
        value is finite. `values` is one for each state, or a stack of those.
        """
        states, truth = self._truth(policy)

        def root_mean_square(block: Floats) -> Any:
            errors = block.take(states, axis=1) - truth
            return np.sqrt((errors * errors).sum(axis=1) / (len(states) or np.nan))

        return _by_blocks(root_mean_square, _stack("values", values, self.mdp.n_states))

    def value_scale(self, policy: Any = None) -> float:
        """The largest |true value| in `value_error`; if that is 0, the largest |reward|."""
        _, truth = self._truth(policy)
        if not len(truth):
            return math.nan
        return float(abs(truth).max() or abs(self.mdp.rewards).max()) or 1.0

    def scores(self, agent: Any) -> dict[str, float]:
        """All scores of an agent as it stands; NaN for those that do not apply to it."""
        gap = scaled_gap = regret = error = scaled_error = math.nan
        if not agent.predicts:
            gap, regret = self.gap(agent), agent.regret
            scaled_gap = float(self.scaled(gap))
        if (
            self._reader.names.shows_states
            and (values := getattr(agent, "values", None)) is not None
        ):
            policy = agent.policy if agent.predicts else None
            error = self.value_error(values, policy)
            scaled_error = error / self.value_scale(policy)
        return {
            "gap": gap,
            "scaled_gap": scaled_gap,
            "regret": regret,
            "value_error": error,
            "scaled_value_error": scaled_error,
        }

    @cached_property
    def _problem(self) -> Problem:
        return Problem.of(self.mdp, self.gamma)

    @cached_property
    def _best_values(self) -> Floats:
        if self.solution is None:
            return horizon_values(self.mdp, self.horizon, self.gamma)[0]
        return self.solution.values

    def _returns(self, policies: Policy, floor: float = -math.inf) -> Floats:
        if self.solution is None:
            return limited_returns(self.mdp, policies, self.gamma, self.horizon)
        return unlimited_returns(self._problem, policies, self.solution.values, floor)

    def _capped_losses(self, policies: Policy) -> Floats:
        best, (cap, most) = self.best_return, self._dawdling_losses
        losses = best - self._returns(policies, floor=best - most)
        losses[losses <= TIE * abs(best)] = 0.0
        if self.solution is not None and (over := losses > cap).any():
            caps: Any = cap
            if most > cap:  # As by falling off a cliff.
                limited = limited_returns(self.mdp, policies[over], self.gamma, self.horizon)
                caps = np.maximum(cap, best - limited)
            losses[over] = np.minimum(losses[over], caps)
        return losses

    @cached_property
    def _dawdling_losses(self) -> tuple[float, float]:
        """The loss of taking usual steps, or the dearest, to the limit and then the worst exit."""
        mdp, gamma = self.mdp, self.gamma
        steps = self.horizon if gamma == 1 else min(self.horizon, 1 / (1 - gamma))
        loss = self.best_return - mdp.rewards.min(where=mdp.terminated, initial=0.0)
        costs = np.maximum(-mdp.rewards[~mdp.terminated], 0.0)
        usual = np.median(costs) if len(costs) else 0.0
        cap = max(self.value_scale(), float(loss + steps * usual))  # So that it scales to 1.
        return cap, max(cap, float(loss + steps * costs.max(initial=0.0)))

    def _costs(self, q: Floats, values: Floats) -> Floats:
        counts = self.mdp.available & np.isfinite(values)[:, None]
        return np.asarray(np.subtract(values[:, None], q, out=np.zeros_like(q), where=counts))

    @cached_property
    def _finite_costs(self) -> tuple[Floats, Integers]:
        """Flat `costs` with 0 for inf, which a count of 0 would turn into NaN, and those places."""
        is_ruinous = np.isinf(self.costs).ravel()
        return np.where(is_ruinous, 0.0, self.costs.ravel()), np.flatnonzero(is_ruinous)

    def _truth(self, policy: Any) -> tuple[Integers, Floats]:
        """The states that `value_error` is over, and their true values."""
        table = None if policy is None else self._reader.read(policy)
        key = None if table is None else table.tobytes()
        if key not in self._truths:
            truth = np.full(self.mdp.n_states, np.nan)
            if table is not None:
                with contextlib.suppress(NoFiniteValueError):
                    truth = evaluate_policy(self.mdp, table, self.gamma)
            elif self.solution is not None:
                truth = self.solution.values
            states = self._within_reach(truth, table)
            self._truths[key] = states, truth[states]
        return self._truths[key]

    def _within_reach(self, values: Floats, policy: Policy | None = None) -> Integers:
        mdp = self.mdp
        rows = mdp.available if policy is None else as_probabilities(policy, mdp.available)
        reached = reachable(mdp, rows.ravel() > 0, mdp.start + mdp.scored_start)
        return np.sort(reached[np.isfinite(values[reached])])


def _stack(name: str, given: ArrayLike, *shape: int) -> Any:
    array = np.asarray(given)
    if array.shape[-len(shape) :] != shape or array.dtype.kind not in "iuf":
        raise ValueError(
            f"{name} must be numbers of shape {shape}, or a stack of those; "
            f"this holds {array.dtype} of shape {array.shape}"
        )
    return array


def _by_blocks(measure: Callable[[Any], Floats], stack: Any) -> Any:
    """`measure` of each row along the last axis; a float if there is only that axis."""
    rows, size = stack.reshape(-1, stack.shape[-1]), 1 + BLOCK // stack.shape[-1]
    results = np.empty(len(rows))
    with np.errstate(over="ignore"):  # A learner may diverge.
        for first in range(0, len(rows), size):
            results[first : first + size] = measure(
                np.ascontiguousarray(rows[first : first + size])
            )
    return results.reshape(stack.shape[:-1]) if stack.ndim > 1 else float(results[0])

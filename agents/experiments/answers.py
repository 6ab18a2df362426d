"""What outside code gives for scoring: a policy in any form, or a table of q."""

import copy
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from gridworld_env.inspection import Env

from ..names import Names
from ..policies import Policy, PolicyReader, certain
from ..training.spaces import Numbering, is_finite
from ..value_tables import read_table


def as_it_is_now(answer: Any) -> Any:
    """A copy of a table, which goes on changing after it is given. Anything else is itself."""
    if not _is_table(answer):
        return answer
    if not isinstance(answer, dict | list):
        return answer.clone() if hasattr(answer, "clone") else answer.copy()
    kept = copy.copy(answer)
    for key, row in answer.items() if isinstance(answer, dict) else enumerate(answer):
        kept[key] = as_it_is_now(row)
    return kept


class AnswerReader(PolicyReader):
    """Takes rows of numbers that are not probabilities for q, and gives their greedy policy.

    Outside code sees only observations, so its tables are by those. Without a transition table to
    say which states are reached, a row that holds NaN gives NaN.
    """

    def __init__(self, env: Env) -> None:
        states, observed = Names(env), Names(env, Numbering)
        super().__init__(states if states.table else observed, as_sent=True)
        is_recoded = states.table and not states.shows_states and is_finite(env.observation_space)
        self.observed = observed if is_recoded else self.names

    def read(self, policy: Any) -> Policy:
        if (
            isinstance(policy, tuple)
            and len(policy) != self.n_states
            and any(map(_is_table, policy[:1]))
        ):
            raise TypeError(f"it gave a tuple of {len(policy)}; give the policy or q alone")
        if not self._has_rows(policy):
            if self.observed is self.names or not _is_table(policy):
                return super().read(policy)
            return super().read(self._by_state(PolicyReader(self.observed, True).read(policy)))
        rows = self._by_state(read_table(policy, self.observed, self.n_actions, missing=0))
        unknown = np.asarray((np.isnan(rows) & self.available).any(axis=1))
        rows = np.where(np.isnan(rows) | unknown[:, None], 0, rows)
        is_blank = np.asarray(~rows.any(axis=1))
        greedy = np.where(self.available, rows, -np.inf).argmax(axis=1)
        with np.errstate(invalid="ignore", over="ignore"):  # A learner may diverge.
            sums_to_one = (rows >= 0).all(axis=1) & np.isclose(rows.sum(axis=1), 1, atol=1e-3)
        table = greedy.astype(float)
        if (sums_to_one | is_blank).all():
            table = np.where(is_blank[:, None], certain(greedy, self.n_actions), rows)
        table[unknown] = np.nan
        return super().read(table) if self.names.table else table

    def _has_rows(self, table: Any) -> bool:
        """Whether `table` has a number for each action, in each state that it holds."""
        if isinstance(table, Mapping):
            shapes = {np.shape(row) if _is_table(row) else () for row in table.values()}
            return shapes == {(self.n_actions,)}
        if not _is_table(table) or "action" in getattr(table, "columns", ()):
            return False
        shape = (len(table), *np.shape(table[0])) if isinstance(table, list) else table.shape
        is_whole = math.prod(shape[:-1]) == self.observed.n_states
        return len(shape) > 1 and shape[-1] == self.n_actions and is_whole

    def _by_state(self, table: Policy) -> Policy:
        """A table by observation as one by state, which differs under a user's wrapper."""
        if self.observed is self.names:
            return table
        seen = np.zeros(self.n_states, int)
        for state in self.choosing:
            seen[state] = self.observed.observations.encode(self.names.observation(state))
        return table[seen]


def _is_table(answer: object) -> bool:
    return isinstance(answer, dict | list) or getattr(answer, "ndim", 0) > 0

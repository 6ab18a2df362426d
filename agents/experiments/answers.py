"""What outside code gives for scoring: a policy in any form, or a table of q."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..planning.policies import Policy, certain
from ..planning.reading import PolicyReader

TABLES = np.ndarray, dict, list


def as_it_is_now(answer: Any) -> Any:
    """A copy of a table, which goes on changing after it is given. Anything else is itself."""
    if not isinstance(answer, TABLES):
        return answer
    kept = copy.copy(answer)
    if not isinstance(kept, np.ndarray):
        for key, row in answer.items() if isinstance(answer, dict) else enumerate(answer):
            if isinstance(row, TABLES):
                kept[key] = row.copy()
    return kept


class AnswerReader(PolicyReader):
    """Takes rows of numbers that are not chances for q, and gives their greedy policy."""

    def read(self, policy: Any) -> Policy:
        if isinstance(policy, tuple) and any(map(self._is_table, policy[:1])):
            raise TypeError(f"it gave a tuple of {len(policy)}; give the policy or q alone")
        if (rows := self._rows(policy)) is None:
            return super().read(policy)
        is_blank = ~rows.any(axis=1)
        are_chances = (rows >= 0).all(axis=1) & np.isclose(rows.sum(axis=1), 1, atol=1e-3)
        greedy = np.where(self.available, rows, -np.inf).argmax(axis=1)
        if not (are_chances | is_blank).all():
            return super().read(greedy)
        return super().read(np.where(is_blank[:, None], certain(greedy, self.n_actions), rows))

    def _is_table(self, part: Any) -> bool:
        is_listed = isinstance(part, list) or getattr(part, "ndim", 0) > 0
        return isinstance(part, dict) or (is_listed and len(part) == self.n_states)

    def _rows(self, table: Any) -> Any:
        """`table` as (S, A) numbers, if it has a row of them for each state that it holds."""
        if isinstance(table, Mapping) and table and all(map(self._is_row, table.values())):
            rows = np.zeros(self.available.shape)
            for state, row in table.items():
                rows[self.names.state(state)] = row
            return rows
        is_whole = isinstance(table, np.ndarray | list) and self._is_table(table)
        return np.asarray(table, float) if is_whole and self._is_row(table[0]) else None

    def _is_row(self, row: Any) -> bool:
        if not isinstance(row, np.ndarray | list):
            return False
        return np.shape(row) == (self.n_actions,) and np.asarray(row).dtype.kind in "iuf"

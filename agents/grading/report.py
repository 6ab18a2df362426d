"""What `grade` found."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

from ..planning.arrays import Floats


@dataclasses.dataclass(frozen=True, repr=False)
class Report:
    """Whether a table is what a rule gives. It is true only on a pass.

    Attributes:
        diagnosis: the finding, in sentences.
        mistakes: on a failure, the names of the usual mistakes that give this very table.
        undetectable: on a pass, those that would have given it too, on these steps.
        error: the largest difference from the rule's table.
        expected: the rule's table.
        episode: of a table for each episode, the first that differs, from 1.
    """

    passed: bool
    diagnosis: str
    mistakes: tuple[str, ...] = ()
    undetectable: tuple[str, ...] = ()
    error: float = math.nan
    expected: Floats | None = dataclasses.field(default=None, compare=False)
    episode: int | None = None

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"{'Passed' if self.passed else 'Failed'}. {self.diagnosis}"

    def as_json(self) -> dict[str, Any]:
        """All but `expected`, as plain data."""
        fields = {name: value for name, value in vars(self).items() if name != "expected"}
        return fields | {"error": self.error if math.isfinite(self.error) else None}


def explained(mistakes: Sequence[tuple[str, str]]) -> str:
    """The sentences about mistakes that each give the table, from their names and remedies."""
    if len(mistakes) == 1:
        return "It is the table that this mistake gives: {}. {}.".format(*mistakes[0])
    opening = "Each of these mistakes gives this table; the data cannot tell them apart:"
    return opening + _listed(mistakes)


def suspected(mistakes: Sequence[tuple[str, str]]) -> str:
    """The same, for mistakes whose bounds hold the table, as those of others may too."""
    opening = "Its start is unknown (give initial_value= to be sure), but it could come from:"
    return opening + _listed(mistakes)


def _listed(mistakes: Sequence[tuple[str, str]]) -> str:
    return "".join(f"\n- {name}. {remedy}." for name, remedy in mistakes)


def untested(names: Sequence[str]) -> str:
    if not names:
        return ""
    return f" The data cannot tell the rule from these mistakes: {'; '.join(names)}."


NO_KNOWN_MISTAKE = "None of the usual mistakes gives this table."

"""Reads a sweep's seeds, checkpoints and grid, and holds what all of its runs have in common."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ..training.settings import whole_number
from .columns import EXACT, RESERVED, SAMPLED

DEFAULT_STEPS = 100_000
USUAL_EPISODE = 50
MOST_ROWS = 20_000_000

Metrics = Mapping[str, Callable[[Any], float]]
Unit = Literal["steps", "episodes"]


@dataclass(frozen=True, eq=False)
class Plan:
    """How long a run is, and what is measured when."""

    marks: list[int]  # The checkpoints, rising.
    unit: Unit  # What they count.
    steps: int | None  # The most that a run takes.
    metrics: Metrics
    horizon: int | None
    timed: bool
    sampled_episodes: int

    @cached_property
    def measures(self) -> list[str]:
        """What a run notes at each checkpoint."""
        return ["step", *EXACT, *SAMPLED, *self.metrics, "episodes", "episode_return", "seconds"]

    @property
    def budget(self) -> dict[str, int]:
        return {**({"steps": self.steps} if self.steps else {}), self.unit: self.marks[-1]}

    @property
    def likely_steps(self) -> int:
        """A guess at the length of a run, to tell a small job from a large one."""
        guess = self.marks[-1] * (1 if self.unit == "steps" else USUAL_EPISODE)
        return min(guess, self.steps or guess)


def read_seeds(seeds: int | Iterable[int]) -> list[int]:
    """A count of seeds from 0, or the seeds themselves."""
    if isinstance(seeds, str) or not isinstance(seeds, Iterable):
        seeds = range(whole_number(1)(seeds, "seeds"))
    listed = _whole_numbers(seeds, "a seed")
    refuse_empty_or_repeated(listed, "seeds")
    return listed


def read_checkpoints(checkpoints: int | Iterable[int], length: int | None, unit: str) -> list[int]:
    """When to score, rising: a count of evenly spaced times, or those listed."""
    last = None if length is None else whole_number(1)(length, unit)
    if isinstance(checkpoints, str) or not isinstance(checkpoints, Iterable):
        last = last or DEFAULT_STEPS
        count = min(whole_number(1)(checkpoints, "checkpoints"), last)
        refuse_too_many_rows(count)
        return [last * i // count for i in range(1, count + 1)]
    listed = _whole_numbers(checkpoints, "a checkpoint")
    last = last or max(listed, default=DEFAULT_STEPS)
    if max(listed, default=0) > last:
        raise ValueError(f"the checkpoint {max(listed):,} is past {unit}={last:,}")
    return sorted({*listed, last})


def read_grid(grid: Mapping[str, Iterable[Any]] | None) -> dict[str, list[Any]]:
    if not isinstance(grid, Mapping | None):
        raise TypeError(f"grid must be a dict from settings to lists of values, not {grid!r}")
    axes = {}
    for name, given in (grid or {}).items():
        if name in RESERVED:
            raise ValueError(f"{name!r} cannot be in the grid: the frame has a column of that name")
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise TypeError(f"the grid needs a list of values for {name}, such as [{given!r}]")
        axes[name] = list(given)
        refuse_empty_or_repeated(map(as_cell, axes[name]), f"the grid's {name}")
    return axes


def read_metrics(metrics: Metrics | None, swept: Iterable[str]) -> Metrics:
    metrics = {} if metrics is None else metrics
    if not (isinstance(metrics, Mapping) and all(map(callable, metrics.values()))):
        raise TypeError(f"metrics must be a dict from names to functions, not {metrics!r}")
    if taken := metrics.keys() & {*RESERVED, *swept}:
        raise ValueError(f"no metric can be named {min(taken)!r}: the frame has such a column")
    return dict(metrics)


def refuse_too_many_rows(rows: int) -> None:
    if rows > MOST_ROWS:
        raise ValueError(
            f"the sweep would have {rows:,} rows or more, past the limit of {MOST_ROWS:,}; "
            "use fewer seeds, settings or checkpoints"
        )


def refuse_empty_or_repeated(items: Iterable[Any], name: str) -> None:
    counts = Counter(items)
    if not counts:
        raise ValueError(f"{name} must hold at least one item")
    item, count = counts.most_common(1)[0]
    if count > 1:
        raise ValueError(f"{name} must not repeat, but {item!r} is there {count} times")


def as_cell(value: Any) -> Any:
    """A setting's value in a form that pandas can group by: a list as a tuple, a dict as text."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return tuple(map(as_cell, value))
    return repr(value) if value.__hash__ is None else value


def _whole_numbers(given: Iterable[int], name: str) -> list[int]:
    if isinstance(given, range):  # It may be far too long to list, or even for `len`.
        refuse_too_many_rows((given.stop - given.start) // given.step)
        if min(given.start, given.stop + 1) >= 0:
            return list(given)
    check = whole_number(0)
    return [check(number, name) for number in given]

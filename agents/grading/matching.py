"""How near a version of a rule comes to a table, where the log leaves some things open."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import least_squares

from ..planning.arrays import Flags, Floats
from .updates import MAX, MIN, NEAREST_ZERO, apply
from .versions import LEFT_OUT, NEXT_ACTION, SAME_ACTION, Steps, Version

SINGLE = 1e-5  # What single precision can lose in a few operations, relative to the largest value.
DOUBLE = 1e-11


class Range(NamedTuple):
    """A field of a `Version` that the log does not settle. Values rise from `low` to `high`."""

    low: Any
    high: Any


class Known(NamedTuple):
    """What the world says.

    Attributes:
        weights: (S, A), above 0 for the actions that a backup looks at.
        must_mask: whether looking at the others is wrong, or only a choice.
        ends: the states where an episode can end, whose rows people often treat apart.
    """

    weights: Floats
    must_mask: bool
    ends: Flags


class Matcher:
    """Compares versions of one rule with one table, in which NaN marks a missing entry."""

    def __init__(self, steps: Steps, table: Floats, known: Known, rule: Version) -> None:
        self.steps, self.table, self.known = steps, table, known
        self.touched = np.zeros(table.shape, bool)
        self.touched[steps.states, steps.actions] = True
        self.exits = np.zeros(len(table), bool)
        self.exits[steps.states[steps.log.exit_steps]] = True
        self.exits[steps.states[~steps.log.exit_steps]] = False
        # Minus infinity in an entry that was never updated is how many mark an illegal action.
        self.weights = known.weights * ~(np.isinf(table) & ~self.touched)

        double = self.run(rule)
        self.scale = float(np.abs(double[self.touched]).max()) or 1.0
        drift = np.abs(self.run(rule, single=True) - double)[self.touched].max()
        self.tolerance = SINGLE * self.scale + 8 * drift + rounding(table, self.scale)
        values = table[np.abs(table) < 1e30].tolist()
        self.is_double = any(float(f"{x:.9g}") != x != float(np.float32(x)) for x in values)

    def tables(
        self, version: Version, stops: Iterable[int], single: bool = False
    ) -> Iterator[Floats]:
        """The version's table after each of these numbers of steps."""
        updates, start = self.steps.updates(version), np.zeros_like(self.table) + version.initial
        if version.exits_start is not None:
            as_they_end = isinstance(version.exits_start, str)
            start[self.exits] = self.table[self.exits] if as_they_end else version.exits_start
        # An entry that nothing updates still shows where it began.
        kept = ~self.touched & ~np.isnan(self.table)
        kept[updates.states, updates.actions] = kept[updates.states[updates.whole_row]] = False
        self.start = np.where(kept, self.table, np.nan_to_num(start))
        q, weights = self.start.copy(), self.weights if version.masked else np.ones_like(start)
        for first, end in itertools.pairwise([0, *updates.when.searchsorted(list(stops)).tolist()]):
            apply(q, weights, updates, first, end, single)
            yield q

    def run(self, version: Version, single: bool = False) -> Floats:
        return next(self.tables(bounds(version)[0], [len(self.steps)], single))

    def excess(self, version: Version) -> Floats:
        """How far each entry of the table lies outside what the version can give."""
        return self.outside(self.table, [self.run(bound) for bound in bounds(version)])

    def outside(self, table: Floats, results: Sequence[Floats]) -> Floats:
        table = np.where(np.isnan(table), self.start, table)
        low, high = np.fmin(results[0], results[-1]), np.fmax(results[0], results[-1])
        with np.errstate(invalid="ignore", over="ignore"):
            excess = table - table.clip(low, high)
            # Where a mistake makes values explode, only their leading digits can agree.
            excess /= np.maximum(1, np.abs(table) / self.scale)
        overflowed = (np.isinf(table) | np.isnan(self.table)) & ~np.isfinite(low)
        return np.where(overflowed, 0, np.nan_to_num(excess, nan=np.inf, posinf=np.inf))

    def error(self, version: Version) -> float:
        return float(np.abs(self.excess(version)).max())

    def fitted(self, version: Version, starts: Mapping[str, Sequence[float]]) -> Version:
        """The version with the numbers for these fields that bring it nearest to the table."""

        def with_(numbers: Any) -> Version:
            return version.but(**dict(zip(starts, map(float, numbers), strict=True)))

        def residuals(numbers: Any) -> Floats:
            return (self.excess(with_(numbers))[self.touched] / self.scale).clip(-1e6, 1e6)

        best = min(itertools.product(*starts.values()), key=lambda x: (residuals(x) ** 2).sum())
        if np.abs(residuals(best)).max() * self.scale <= self.tolerance:
            return with_(best)
        limits = np.transpose([(-np.inf, np.inf) if n == "initial" else (0, 1.5) for n in starts])
        found = least_squares(residuals, best, bounds=tuple(limits), gtol=1e-14, max_nfev=20).x
        rounded = with_([float(f"{number:.4g}") for number in found.round(9)])
        return rounded if self.error(rounded) <= self.tolerance else with_(found)

    def untouched(self) -> Floats:
        """The entries that were never updated: those of visited states, if there are any."""
        unused = ~self.touched & ~self.known.ends[:, None] & (self.weights > 0)
        near = unused & self.touched.any(axis=1, keepdims=True)
        return self.table[near if near.any() else unused]

    def constant_starts(self) -> list[float]:
        """The likely values of a table that began with one number everywhere."""
        found, counts = np.unique(self.table[~self.touched], return_counts=True)
        own = np.isin(found, self.untouched())
        likely = found[np.lexsort((-counts, ~own))]
        return list(dict.fromkeys([*likely[np.isfinite(likely)][:2].tolist(), 0.0]))

    def shown_start(self) -> Range | None:
        """Where the table began, if the entries that were never updated differ from each other."""
        near = self.untouched()
        shown = self.table[~self.touched & np.isfinite(self.table) & (self.table != 0)]
        if np.isnan(near).any() or (near == 0).any() or len(near) > 1 == len(set(near)):
            return None
        if len(set(shown)) < 4:
            size = max([4.0, self.scale, *np.abs(shown)])
            return Range(-size, size) if len(near) or len(set(shown)) > 1 else None
        margin = np.ptp(shown) * (1 + 30 / len(shown))
        return Range(min(0.0, shown.min() - margin), max(0.0, shown.max() + margin))

    def hidden_start(self, version: Version) -> Range | None:
        """Where it may have begun, if all entries were updated and it looks as if it was random.

        A random start shows in every entry, and most in those that were updated least. A mistake
        grows with the updates instead.
        """
        if len(self.untouched()):
            return None
        low, middle, high = (self.run(version.but(initial=c))[self.touched] for c in (-1, 0, 1))
        left, off = (high - low) / 2, np.abs(self.table[self.touched] - middle)
        if ((off <= DOUBLE * self.scale) & (left > SINGLE)).any():
            return None
        least_updated = left.argsort()[-max(6, len(left) // 4) :]
        size = min(4 * (off / (left + DOUBLE))[least_updated].max(), max(4.0, self.scale))
        return Range(-size, size)

    def conventions(self, rule: Version) -> dict[str, list[Any]]:
        """For each choice that right code is free to make here, the options, commonest first."""
        steps, options = self.steps, dict[str, list[Any]]()
        if rule.backup is None:
            if not steps.terminated[steps.last].all():
                options["cut_episodes"] = ["kept", "dropped", "completed"]
                if not (steps.terminated | steps.truncated)[steps.in_order[-1]]:
                    options["learns_last_step"] = [True, False]
            options["backward"] = [False, True]
        else:
            options["learns_last_step"] = [True, False][: 2 - steps.terminated[steps.in_order[-1]]]
            if steps.calls is not None:
                options["together"] = [None, "assigned", "summed"]
        if rule.backup == NEXT_ACTION and steps.unseen.any():
            options["unseen_action"] = [MAX, MIN, NEAREST_ZERO, SAME_ACTION, LEFT_OUT]
        if self.exits.any():
            options["one_exit_value"] = [False, True][: min(steps.width, 2)]
            options["exits_start"] = [None, 0.0, "as they end"]
        if not (self.known.must_mask or self.known.weights.all()):
            options["masked"] = [True, False]
        return options


def bounds(version: Version) -> list[Version]:
    """The version itself, or the two that give the least and the most that it can give."""
    ranges = {name: value for name, value in vars(version).items() if isinstance(value, Range)}
    if not ranges:
        return [version]
    return [version.but(**{name: ends[i] for name, ends in ranges.items()}) for i in (0, 1)]


def rounding(table: Floats, scale: float) -> float:
    """Half of the last digit, if the table was printed with few of them, but three at least."""
    values = table[np.isfinite(table)]
    largest = np.abs(values).max(initial=0)
    for decimals in range(max(0, 2 - int(np.floor(np.log10(scale)))), 9):
        if np.array_equal(values.round(decimals), values) and largest:
            return 0.51 * 10.0**-decimals
    for digits in range(3, 6):
        if all(float(f"{value:.{digits}g}") == value for value in values.tolist()):
            return float(5.1 * 10.0**-digits * largest)
    return 0.0

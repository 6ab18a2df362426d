"""Finds the version of a rule, right or wrong, that gives a table."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..names import Names
from ..planning.arrays import Floats
from .matching import DOUBLE, Known, Matcher, Range, bounds
from .mistakes import DISCOUNTS, ENDS, TARGETS, Mistake, mistakes_in
from .report import NO_KNOWN_MISTAKE, Report, explained, suspected, untested
from .updates import EPSILON_GREEDY, MAX, MIN
from .versions import NEXT_ACTION, ONE_OVER_N, Steps, Version

USUAL = {
    "learning_rate": (0.1, 0.5, 0.01, 0.05, 0.2, 0.3, 0.8, 1.0),
    "gamma": (0.9, 0.99, 0.95, 1.0, 0.8, 0.5),
    "spread": (0.1, 0.3, 0.9),
    "initial": (0.0, 1.0),
}
MEANINGS = {"learning_rate": "step size", "gamma": "discount (gamma)", "spread": "epsilon"}
MEANINGS["initial"] = "initial value"
LEFT_OPEN = {
    "initial": "the initial values (give initial_value=)",
    "unseen_action": "the action chosen after a cut (log it as next_action)",
}
LEAST = 1e-4  # A step size or an ε that is inferred to be smaller is taken for none.
MOST_FOR_PAIRS = 30_000  # Steps. Trying mistakes in pairs takes a thousand replays.


class Rule(NamedTuple):
    """What was asked for. `unknown` holds the fields of `version` that nobody gave."""

    name: str
    version: Version
    unknown: frozenset[str]
    known: Known
    names: Names


class Diagnosis:
    """The verdict on one table. On a pass, `version` is the right version that gives it."""

    def __init__(self, rule: Rule, steps: Steps, table: Floats) -> None:
        self.rule, self.steps, self.table = rule, steps, table
        self.matcher = matcher = Matcher(steps, table, rule.known, rule.version)
        self.starts = (
            matcher.constant_starts() if "initial" in rule.unknown else [rule.version.initial]
        )
        self.version = rule.version.but(initial=self.starts[0])
        self.mistakes = list(mistakes_in(rule.version, steps, rule.known.must_mask))
        self.report = self._decide()

    def _decide(self) -> Report:
        # What gives the table exactly comes before what only could have, right or wrong.
        if right := self._first_match(self._right_versions()):
            return self._pass_unless_a_mistake_is_nearer(right)
        if wrong := self._matching(self.mistakes, self._likely_versions(), exactly=True):
            return self._fail(wrong)
        if right := self._first_match(self._open_versions()):
            return self._pass_unless_a_mistake_is_nearer(right)
        widened = [self._widened(version) for version in self._likely_versions()]
        if wrong := self._matching(self.mistakes, filter(self._is_open, widened)):
            return self._fail(wrong)
        if wrong := self._other_numbers(widened) or self._with_any_numbers():
            return self._fail(wrong)
        if (stopped := self._stopped_learning()) is not None:
            return stopped
        pairs = self._pairs() if len(self.steps) <= MOST_FOR_PAIRS else []
        wrong = self._matching(pairs, widened[:1])
        if not wrong and (right := self._first_match(self._randomly_started())):
            return self._pass_unless_a_mistake_is_nearer(right)
        return self._fail(wrong)

    def _right_versions(self) -> Iterator[Version]:
        base, unknown = self.version, self.rule.unknown
        options = {"initial": self.starts} | self.matcher.conventions(base)
        if "learning_rate" in unknown:
            options["learning_rate"] = [base.learning_rate, ONE_OVER_N]
        if base.backup == EPSILON_GREEDY and "spread" not in unknown:
            # Some give all of ε to the actions that are not greedy.
            width = self.steps.width
            others = base.spread * width / (width - 1) if _is_numeric(base.spread) else base.spread
            options["spread"] = [base.spread, others]
        yield from _combinations(base, options)
        if free := self._free():
            for version in self._likely_versions(every=True, rates=False):
                yield from self._fitted(version, free)

    def _fitted(self, version: Version, free: dict[str, Any]) -> Iterator[Version]:
        """The version with the `free` numbers that suit the table, if it is then still the rule."""
        tries = [(version, free)]
        if "learning_rate" in free:
            others = {name: usual for name, usual in free.items() if name != "learning_rate"}
            tries += [(version.but(learning_rate=ONE_OVER_N), others)] * bool(others)
        for start, numbers in tries:
            found = self.matcher.fitted(start, numbers)
            # With ε = 0 it is Q-learning, and with α = 1 Monte Carlo averages nothing.
            most = 1 - LEAST if found.backup is None else 1 + LEAST
            if all(LEAST < getattr(found, n) < most for n in numbers if n != "initial"):
                yield found

    def _open_versions(self) -> Iterator[Version]:
        for version in self._likely_versions(every=True):
            yield self._with(self._widened(version), None)
        version = self._with(self._widened(self.version), None)
        free = {n: v for n, v in self._free().items() if not isinstance(getattr(version, n), Range)}
        if free and len(bounds(version)) > 1:
            yield from self._fitted(version, free)

    def _free(self) -> dict[str, Any]:
        """The numbers that nobody gave and the table does not show, with their usual values."""
        shown, visited = self.matcher.untouched(), self.matcher.touched[self.steps.states]
        shows_start = np.isfinite(shown).any() and not (visited.all() and self.starts == [0])
        return {n: USUAL[n] for n in sorted(self.rule.unknown) if n != "initial" or not shows_start}

    def _randomly_started(self) -> Iterator[Version]:
        for version in self._likely_versions(every=True) if "initial" in self.rule.unknown else ():
            if start := self.matcher.hidden_start(version):
                yield self._with(self._widened(version), None).but(initial=start)

    def _likely_versions(self, every: bool = False, rates: bool = True) -> Iterator[Version]:
        """The right versions that are worth trying each mistake on, or a few more with `every`."""
        conventions = self.matcher.conventions(self.version)
        wanted = {"cut_episodes", "backward", "masked", "together"}
        if every or self.version.backup is None:
            wanted |= {"learns_last_step"}
        if every:
            wanted |= {"exits_start", "one_exit_value"}
        options = {name: conventions[name] for name in conventions if name in wanted}
        options["initial"] = self.starts[: 2 if every else 1]
        if rates and "learning_rate" in self.rule.unknown:
            options["learning_rate"] = [ONE_OVER_N, *USUAL["learning_rate"][:6]]
        return _combinations(self.version, options)

    def _widened(self, version: Version) -> Version:
        """The version with a range for all that the log leaves open."""
        if "initial" in self.rule.unknown and (start := self.matcher.shown_start()):
            version = version.but(initial=start)
        return version

    def _is_open(self, version: Version) -> bool:
        """Whether the log leaves anything open about it, or about its form with SARSA's backup."""
        has_unseen_actions = version.backup is not None and self.steps.unseen.any()
        return len(bounds(version)) > 1 or bool(has_unseen_actions)

    def _with(self, version: Version, mistake: Mistake | None, exactly: bool = False) -> Version:
        version = version.but(**mistake.changes) if mistake else version
        if not exactly and version.backup == NEXT_ACTION and self.steps.unseen.any():
            return version.but(unseen_action=Range(MIN, MAX))
        return version

    def _first_match(self, versions: Iterable[Version]) -> Version | None:
        return next((v for v in versions if self.matcher.error(v) <= self.matcher.tolerance), None)

    def _matching(
        self, mistakes: Iterable[Mistake], versions: Iterable[Version], exactly: bool = False
    ) -> list[Mistake]:
        rights = [(version, self.matcher.run(version)) for version in versions]
        return [
            mistake
            for mistake in mistakes
            if any(self._explains(self._with(v, mistake, exactly), right) for v, right in rights)
        ]

    def _explains(self, wrong: Version, right: Floats) -> bool:
        """Whether `wrong` gives the table, and not just because it could give almost any."""
        matcher = self.matcher
        results = [matcher.run(bound) for bound in bounds(wrong)]
        if np.abs(matcher.outside(self.table, results)).max() > matcher.tolerance:
            return False
        excludes_right = np.abs(matcher.outside(right, results)) > matcher.tolerance
        least = 0.25 if isinstance(wrong.initial, Range) else 0  # An open start widens every entry.
        return len(results) == 1 or bool(excludes_right[matcher.touched].mean() > least)

    def _with_any_numbers(self) -> list[Mistake]:
        """The mistakes that give the table with some ε, where none was given."""
        if "spread" not in self.rule.unknown:
            return []
        free = {name: USUAL[name] for name in sorted(self.rule.unknown - {"initial"})}
        return [
            mistake
            for mistake in ENDS + DISCOUNTS
            if self._first_match([self.matcher.fitted(self._with(self.version, mistake), free)])
        ]

    def _pairs(self) -> Iterator[Mistake]:
        for one, other in itertools.combinations(self.mistakes, 2):
            if not one.changes.keys() & other.changes.keys():
                name, remedy = f"{one.name}, and {other.name}", f"{one.remedy}. {other.remedy}"
                yield Mistake(name, remedy, one.changes | other.changes)

    def _other_numbers(self, versions: list[Version]) -> list[Mistake]:
        """The rule itself with another constant, or Expected SARSA for any ε."""
        version = versions[0]
        fields = [["learning_rate"], ["gamma"]] + [["spread"]] * (version.backup == EPSILON_GREEDY)
        fields += [["initial"]] * ("initial" not in self.rule.unknown)
        tries = [*itertools.product(versions, fields), (version, ["learning_rate", "gamma"])]
        for start, names in tries:
            found = self.matcher.fitted(self._with(start, None), {n: USUAL[n] for n in names})
            if self._explains(found, self.matcher.run(start)):
                name = " and ".join(f"a different {MEANINGS[name]}" for name in names)
                used = " and ".join(f"{MEANINGS[n]} {getattr(found, n):.4g}" for n in names)
                return [Mistake(name, f"The table is the rule's with {used}", {})]
        if version.backup in (MAX, NEXT_ACTION) and self.steps.width > 1:
            expected = version.but(backup=EPSILON_GREEDY)
            if self._first_match([self.matcher.fitted(expected, {"spread": USUAL["spread"]})]):
                return [Mistake("Expected SARSA's backup", TARGETS[version.backup], {})]
        return []

    def _stopped_learning(self) -> Report | None:
        """The verdict, if the table is the rule's at the end of an earlier episode."""
        steps, matcher = self.steps, self.matcher
        stops = np.sort(steps.time[steps.last])[:-1] + 1
        for version in self._likely_versions():
            widened = bounds(self._with(self._widened(version), None))
            runs = zip(*(matcher.tables(bound, stops) for bound in widened), strict=True)
            for episodes, (stop, results) in enumerate(zip(stops, runs, strict=True), 1):
                if np.abs(matcher.outside(self.table, results)).max() <= matcher.tolerance:
                    later = steps.time >= stop
                    q = np.where(matcher.weights > 0, results[0], -np.inf)
                    q = np.where(np.isnan(self.table) | np.isinf(q), q, self.table)
                    q = q[steps.states[later]]
                    taken = q[np.arange(len(q)), steps.actions[later]]
                    found = f"The table is {self.rule.name}'s after episode {episodes:,}."
                    if steps.width > 1 and (taken >= q.max(axis=1)).all() and np.ptp(taken) > 0:
                        return Report(True, f"{found} The later ones only play its best actions.")
                    if len(widened) == 1 and not np.array_equal(results[0], matcher.start):
                        found += " It learned nothing from the later ones."
                        return Report(False, found, ("episodes left out",), episode=episodes + 1)
        return None

    def _pass_unless_a_mistake_is_nearer(self, right: Version) -> Report:
        matcher, self.version = self.matcher, right
        error, exact = matcher.error(right), DOUBLE * matcher.scale
        is_open = len(bounds(right)) > 1
        errors = [matcher.error(self._with(right, m, not is_open)) for m in self.mistakes]
        # Old updates fade, so a mistake may leave a trace that only double precision shows.
        nearer = [
            m for m, e in zip(self.mistakes, errors, strict=True) if e <= exact < error / 1000
        ]
        if (
            nearer
            and matcher.is_double
            and not any(matcher.error(v) <= 1000 * exact for v in self._right_versions())
        ):
            return self._fail(nearer)
        near = matcher.tolerance if is_open else min(matcher.tolerance, max(exact, 1000 * error))
        alike = tuple(m.name for m, e in zip(self.mistakes, errors, strict=True) if e <= near)
        found = f"The table is what {self.rule.name} gives on these {len(self.steps):,} steps"
        inferred = (
            f"{MEANINGS[name]} {value if isinstance(value, str) else format(value, '.4g')}"
            for name in sorted(self.rule.unknown)
            if isinstance(value := getattr(right, name), str | float) and value != 0
        )
        found += f", with {used}." if (used := " and ".join(inferred)) else "."
        if ranges := [LEFT_OPEN[n] for n, v in vars(right).items() if isinstance(v, Range)]:
            found += f" It is within the bounds that hold whatever {' and '.join(ranges)}."
        return Report(True, found + untested(alike), (), alike, error, self._expected())

    def _fail(self, mistakes: Sequence[Mistake]) -> Report:
        names = self.rule.names
        self.version = min(
            (self._with(self._widened(v), None) for v in self._likely_versions()),
            key=self.matcher.error,
        )
        excess, expected = np.abs(self.matcher.excess(self.version)), self.matcher.run(self.version)
        with np.errstate(invalid="ignore"):
            differences = np.nan_to_num(np.abs(self.table - expected), nan=1, posinf=np.inf)
        worst = np.where(excess > min(self.matcher.tolerance, excess.max() / 2), differences, 0)
        state, action = divmod(int(worst.argmax()), self.steps.width)
        entry = f"V({names.state(state)})"
        if self.steps.width > 1:
            entry = f"q({names.state(state)}, {names.actions[action]})"
        given = self.table[state, action]
        found = (
            f"The table is not what {self.rule.name} gives on these {len(self.steps):,} steps: "
            f"{entry} is {'missing' if np.isnan(given) else format(given, '.8g')}, not "
            f"{expected[state, action]:.8g}. "
        )
        if not mistakes:
            found += NO_KNOWN_MISTAKE + self._hint()
        elif isinstance(self.version.initial, Range):
            found += suspected([mistake[:2] for mistake in mistakes])
        else:
            found += explained([mistake[:2] for mistake in mistakes])
        found_names = tuple(mistake.name for mistake in mistakes)
        return Report(False, found, found_names, (), float(worst.max()), self._expected())

    def _hint(self) -> str:
        learned = self.table[self.matcher.touched]
        if np.array_equal(learned, learned.round()):
            return " It holds only whole numbers: is it an array of integers?"
        unknown, shown = self.rule.unknown, self.matcher.untouched()
        hints = {
            " If the step size changes with time, give it as learning_rate=.": (
                "learning_rate" in unknown
            ),
            " If ε changes with time, give it as epsilon=.": "spread" in unknown,
            " If the table began with random values, give them as initial_value=.": (
                "initial" in unknown and len(np.unique(shown)) != 1
            ),
            " Is the a' of each update the action that is then taken?": (
                self.rule.version.backup == NEXT_ACTION
            ),
            " Does it learn from a call of `step` that only resets a copy?": (
                self.steps.calls is not None
            ),
        }
        return "".join(hint for hint, applies in hints.items() if applies)

    def _expected(self) -> Floats:
        expected = self.matcher.run(self.version)
        return expected if self.steps.width > 1 else expected[:, 0]


def _combinations(base: Version, options: dict[str, list[Any]]) -> Iterator[Version]:
    for values in itertools.product(*options.values()):
        yield base.but(**dict(zip(options, values, strict=True)))


def _is_numeric(amount: Any) -> bool:
    return isinstance(amount, float | np.ndarray)

"""Grades a counted model: its chances or counts, its rewards, or the values that solve it."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from gridworld_env import MDP

from ..names import Names
from ..planning import NoFiniteValueError, value_iteration
from ..planning.arrays import Floats
from ..recordings.counting import count_outcomes
from ..recordings.steps import Recording
from ..value_tables import from_dict, loaded, read_table
from .matching import SINGLE, rounding
from .report import NO_KNOWN_MISTAKE, Report, explained, untested

MOST_ENTRIES = 20_000_000
CHANCES = "P(s' | s, a) = N(s, a, s') / N(s, a)"
REWARDS = "R is the mean of the rewards that were paid"
PLANNED = 1e-3  # How near to the exact values someone's planner is expected to stop.


def grade_model(log: Recording, given: Any, names: Names, gamma: float) -> Report:
    """Only what was tried is compared: the rest of a model is a matter of convention."""
    shape = names.n_states, names.n_actions, names.n_states
    if np.prod(shape) > MOST_ENTRIES:
        raise ValueError(f"a model of shape {shape} is past the limit of {MOST_ENTRIES:,} entries")
    counted = _Counted(log, shape)
    chances, rewards = given if isinstance(given, tuple) and len(given) == 2 else (given, None)
    if isinstance(chances, MDP):
        chances, rewards = _dense(chances, shape)
    elif rewards is None and (values := _as_values(chances, names)) is not None:
        return counted.grade_values(values, gamma)
    report = counted.grade_chances(_array(chances, names, [shape]), names)
    if report and rewards is not None:
        return counted.grade_rewards(_array(rewards, names, [shape[:2], shape]), names, report)
    return report


class _Counted:
    def __init__(self, log: Recording, shape: tuple[int, int, int]) -> None:
        self.log, self.shape = log, shape
        self.outcomes = log.states, np.maximum(log.actions, 0), log.next_states
        self.counts, self.rewards = self.total(log), self.total(log, "total")
        # Many give an exit no outcome at all, or send it to a state of their own.
        self.tried = np.asarray(self.total(log[~log.exit_steps]).any(axis=2))

    def total(self, steps: Recording, column: str = "count") -> Floats:
        sums = np.zeros(self.shape)
        if len(steps):
            seen = count_outcomes([steps])
            np.add.at(sums, (seen["state"], seen["action"], seen["next_state"]), seen[column])
        return sums

    def grade_chances(self, given: Floats, names: Names) -> Report:
        are_counts = np.array_equal(given, given.round()) and given.max() > 1
        if are_counts and np.array_equal(given[self.tried], self.counts[self.tried]):
            given = _shares(given, 2)
        wrong = {name: (table, CHANCES) for name, table in self._wrong_chances()}
        return self._compare("P", given, _shares(self.counts, 2), self.tried, wrong, names)

    def _wrong_chances(self) -> Iterator[tuple[str, Floats]]:
        counts, log = self.counts, self.log
        yield "counts divided by the visits to the state, N(s)", _shares(counts, (1, 2))
        yield "counts divided by the number of all steps", counts / len(log)
        yield "counts divided by N(s, a) + 1", counts / (counts.sum(axis=2, keepdims=True) + 1)
        yield "counts normalised over the actions", _shares(counts, 1)
        yield "counts normalised over the states left", _shares(counts, 0)
        yield "the indices of state and next state swapped", _shares(counts.transpose(), 2)
        yield "one added to every count", _shares(counts + 1, 2)
        yield "counts set to 1 (= for +=)", _shares(np.sign(counts), 2)
        yield "terminal steps left out", _shares(self.total(log[~log.terminated]), 2)
        yield "each episode's last step left out", _shares(self.total(log[~log.last]), 2)
        latest = np.zeros(self.shape[:2], int)
        latest[self.outcomes[:2]] = log.next_states
        yield "only the latest outcome kept", 1.0 * (latest[..., None] == np.arange(self.shape[2]))

    def grade_rewards(self, given: Floats, names: Names, chances: Report) -> Report:
        totals, counts, latest = self.rewards, self.counts, np.zeros(given.shape)
        if given.ndim == 2:
            totals, counts = totals.sum(axis=2), counts.sum(axis=2)
        latest[self.outcomes[: given.ndim]] = self.log.rewards
        means = totals / np.maximum(counts, 1)
        wrong = {
            "rewards summed, not averaged": (totals, REWARDS),
            "only the latest reward kept": (latest, REWARDS),
            "the sign of the reward swapped": (-means, REWARDS),
        }
        seen = self.tried if given.ndim == 2 else self.tried[..., None] & (counts > 0)
        report = self._compare("R", given, means, seen, wrong, names)
        return chances if report else report

    def grade_values(self, given: Floats, gamma: float) -> Report:
        acted = np.asarray(self.counts.any(axis=2))
        errors = []
        for q in self._solutions(gamma):
            expected, seen = (q, acted) if given.shape[1] > 1 else (q.max(1)[:, None], acted.any(1))
            errors.append(float(np.abs(given[seen] - expected[seen]).max()))
            if errors[-1] <= PLANNED * np.abs(expected[seen]).max() + rounding(given, 1):
                found = f"The values solve the model counted from these {len(self.log):,} steps."
                return Report(True, found, error=errors[-1], expected=expected.squeeze())
        found = (
            f"The values do not solve the model counted from these {len(self.log):,} steps at "
            f"gamma {gamma:g}. {NO_KNOWN_MISTAKE} Grade the model's chances too."
        )
        return Report(False, found, error=min(errors, default=np.nan))

    def _solutions(self, gamma: float) -> Iterator[Floats]:
        """The optimal q, if an untried action ends, is barred, stays put, or goes anywhere."""
        n_states, n_actions, _ = self.shape
        tries = self.counts.sum(axis=2, keepdims=True)
        onward = self.total(self.log[~self.log.terminated]) / np.maximum(tries, 1)
        paid = self.rewards.sum(axis=2) / np.maximum(tries[..., 0], 1)
        untried = tries[..., 0] == 0
        barred = np.where(untried & ~untried.all(axis=1, keepdims=True), -np.inf, paid)
        stays = np.eye(n_states)[:, None]
        for moves, rewards in ((0, paid), (0, barred), (stays, paid), (1 / n_states, paid)):
            chances = np.zeros((n_states + 1, n_actions, n_states + 1))  # With a state for the end.
            chances[:-1, :, :-1] = onward + untried[..., None] * moves
            chances[..., -1] = (1 - chances.sum(axis=2)).round(12).clip(0)
            padded = np.vstack([rewards, np.zeros(n_actions)])
            mdp = MDP.from_arrays(chances, padded, layout="state-first", terminal=[n_states])
            with contextlib.suppress(NoFiniteValueError):
                yield value_iteration(mdp, gamma).q[:-1]

    def _compare(
        self,
        symbol: str,
        given: Floats,
        right: Floats,
        seen: Any,
        wrong: dict[str, tuple[Floats, str]],
        names: Names,
    ) -> Report:
        scale = np.abs(right).max() or 1.0
        tolerance = 10 * SINGLE * scale + rounding(given[seen], scale)

        def error_of(table: Floats) -> float:
            return float(np.abs(given[seen] - table[seen]).max(initial=0))

        alike = {name: why for name, (table, why) in wrong.items() if error_of(table) <= tolerance}
        steps = f"counted from these {len(self.log):,} steps"
        if (error := error_of(right)) <= tolerance:
            found = f"The model is the one {steps}.{untested(list(alike))}"
            return Report(True, found, (), tuple(alike), error, right)
        differences = np.zeros(right.shape)
        differences[seen] = np.abs(given - right)[seen]
        state, action, *onward = worst = np.unravel_index(differences.argmax(), right.shape)
        parts = (
            names.state(int(state)),
            names.actions[action],
            *(names.state(int(s)) for s in onward),
        )
        found = (
            f"The model is not the one {steps}: {symbol}({', '.join(parts)}) is "
            f"{given[worst]:.6g}, not {right[worst]:.6g}. "
        )
        found += explained(list(alike.items())) if alike else NO_KNOWN_MISTAKE
        return Report(False, found, tuple(alike), (), error, right)


def _shares(counts: Floats, axis: Any) -> Floats:
    return np.asarray(counts / np.maximum(counts.sum(axis=axis, keepdims=True), 1))


def _as_values(given: Any, names: Names) -> Floats | None:
    for width in (names.n_actions, 1):
        with contextlib.suppress(ValueError):
            return read_table(given, names, width)
    return None


def _dense(mdp: MDP, shape: tuple[int, int, int]) -> tuple[Floats, Floats]:
    if (mdp.n_states, mdp.n_actions) != shape[:2]:
        raise ValueError(f"{mdp} is not of this world's size; count it with env=")
    rows = np.arange(shape[0] * shape[1]).repeat(np.diff(mdp.offsets))
    chances = np.bincount(rows * shape[2] + mdp.next_states, mdp.probabilities, np.prod(shape))
    rewards = np.bincount(rows, mdp.probabilities * mdp.rewards, shape[0] * shape[1])
    return np.asarray(chances, float).reshape(shape), rewards.reshape(shape[:2])


def _array(given: Any, names: Names, shapes: list[tuple[int, ...]]) -> Floats:
    """An array of one of these shapes, from an array, a dict or a file."""
    given = loaded(given, names, names.n_actions)
    for shape in shapes:
        if isinstance(given, Mapping):
            with contextlib.suppress(*[ValueError, TypeError] * (shape != shapes[-1])):
                return from_dict(given, names, shape, missing=0)
        elif np.shape(given) in (shape, (shape[0] * shape[1], *shape[2:])):
            return np.array(given, float).reshape(shape)
        elif np.shape(given) == (shape[1], shape[0], *shape[2:]):
            return np.array(given, float).swapaxes(0, 1)
    wanted = " or ".join(map(str, shapes))
    raise ValueError(f"the model has the shape {np.shape(given)}, and not {wanted}")

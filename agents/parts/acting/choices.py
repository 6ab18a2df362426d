"""The ways to pick among actions, given a number for each."""

import math

import numpy as np
from numpy.typing import NDArray

from gridworld_env.readonly import freeze

from ...compiling import numbers
from ..arrays import Floats, Integers
from ..part import Part, saved, saved_to_resume
from ..rng import UNIT, Rng
from ..step import NO_ACTION
from .mask import ActionMask

FEW = 7  # Actions. Up to this many, every set of them is listed.
DIGITS = 24  # The last bits of a draw, which break ties. Its first decide whether to explore.


def _list_sets() -> NDArray[np.uint8]:
    """A row for each set of actions, with its members and, last, their number.

    The row's own number is, in binary, a 1 and then for each action a 1 if it is left out.
    """
    rows = np.zeros((2 << FEW, FEW + 1), np.uint8)
    for number, row in enumerate(rows):
        members = [action for action, bit in enumerate(f"{number:b}"[1:]) if bit == "0"]
        row[: len(members)], row[FEW] = members, len(members)
    return freeze(rows.ravel())


SETS = _list_sets()


class Choices(Part):
    """Functions of a row with one number for each action, where an unavailable one has -inf.

    They are explicit loops over `math`, because NumPy's `sum` and `exp` round differently from
    Numba's, and the two engines must agree to the last bit.
    """

    _saved = saved(mask="available") | saved_to_resume("rng")
    _never_changes = frozenset({"n_actions", "is_batched"})  # So that these loops are unrolled.

    is_batched = False
    """A run on its own is quickest if the processor guesses at branches and goes ahead. Runs in a
    batch are quickest with no random branch at all. The result is the same."""

    def __init__(self, mask: ActionMask, rng: Rng) -> None:
        self.mask, self.rng, self.n_actions = mask, rng, mask.n_actions

    def any_action(self, state: int) -> int:
        """An available action, with equal probabilities."""
        rank = self.rng.below(self.mask.count(state))
        if not self.mask.restricted:
            return rank
        for action in range(self.n_actions):
            rank -= self.mask.allows(state, action)
            if rank < 0:
                return action
        return 0

    def first_best(self, scores: Floats) -> int:
        """The first action with the highest score."""
        row = numbers(scores)
        choice, best = 0, row[0]
        for action in range(1, self.n_actions):
            choice, best = (action, row[action]) if row[action] > best else (choice, best)
        return choice

    def ties(self, scores: Floats, best: float) -> int:
        """How many actions have the score `best`."""
        row, count = numbers(scores), 0
        for action in range(self.n_actions):
            count += row[action] == best
        return count

    def greedy(self, scores: Floats) -> int:
        """The action with the highest score. Ties are broken at random."""
        u = self.rng.random()
        action = NO_ACTION if self.is_batched else self.clear_best(scores)
        return self.any_from(scores, max(numbers(scores)), u) if action == NO_ACTION else action

    def epsilon_greedy(self, scores: Floats, epsilon: float, state: int) -> int:
        """Any available action with probability ε, and otherwise the best."""
        u = self.rng.random()
        explores = u < epsilon
        if self.mask.restricted and explores:
            return self.any_action(state)
        if not (self.is_batched or explores):
            action = self.clear_best(scores)
            if action != NO_ACTION:
                return action
        best = max(numbers(scores))
        return self.any_from(scores, -math.inf if explores else best, u)

    def clear_best(self, scores: Floats) -> int:
        """A short cut to the best action, which gives up with `NO_ACTION` on meeting a tie."""
        row = numbers(scores)
        choice, best = 0, row[0]
        for action in range(1, self.n_actions):
            if row[action] > best:
                choice, best = action, row[action]
            elif not row[action] < best:
                return NO_ACTION
        return choice

    def any_from(self, scores: Floats, least: float, u: float) -> int:
        """Any action that scores at least `least`, each as likely as the others. No branch."""
        row, fraction = numbers(scores), int(u / UNIT) & ((1 << DIGITS) - 1)
        if self.n_actions <= FEW:
            left_out = 1
            for action in range(self.n_actions):
                left_out = 2 * left_out + (row[action] < least)
            at = left_out * (FEW + 1)
            return int(SETS[at + (fraction * int(SETS[at + FEW]) >> DIGITS)])
        count = choice = 0
        for action in range(self.n_actions):
            count += not row[action] < least
        rank = fraction * count >> DIGITS
        for action in range(self.n_actions - 1):
            rank -= not row[action] < least
            choice += rank >= 0
        return choice

    def greedy_probability(self, scores: Floats, epsilon: float, state: int, action: int) -> float:
        """The probability that `epsilon_greedy` chooses `action`."""
        best = max(numbers(scores))
        share = epsilon / self.mask.count(state) if self.mask.allows(state, action) else 0.0
        return share + (1 - epsilon) / self.ties(scores, best) if scores[action] == best else share

    def greedy_probabilities(self, scores: Floats, epsilon: float, state: int) -> Floats:
        """The same for every action."""
        best, row = max(numbers(scores)), self.mask.spare_row()
        of_any, of_best = epsilon / self.mask.count(state), (1 - epsilon) / self.ties(scores, best)
        for action in range(self.n_actions):
            share = of_any if self.mask.allows(state, action) else 0.0
            row[action] = share + of_best if scores[action] == best else share
        return row

    def softmax(self, scores: Floats, temperature: float) -> Floats:
        """Probabilities in proportion to exp(score / temperature)."""
        row, probabilities = numbers(scores), self.mask.spare_row()
        best, total = max(row), 0.0
        for action in range(self.n_actions):
            probabilities[action] = weight = math.exp((row[action] - best) / temperature)
            total += weight
        for action in range(self.n_actions):
            probabilities[action] /= total
        return probabilities

    def sample(self, probabilities: Floats) -> int:
        """An action drawn with these probabilities."""
        row, u, choice = numbers(probabilities), self.rng.random(), 0
        for action in range(self.n_actions):
            if row[action] > 0:  # Rounding must not hand what is left to an impossible action.
                choice = action if u >= 0 else choice
                u -= row[action]
                if u < 0 and not self.is_batched:
                    break
        return choice

    def among_available(self, probabilities: Floats, state: int) -> Floats:
        """`probabilities`, given that the action is available; equal ones if those are all 0."""
        if not self.mask.restricted:
            return probabilities
        kept, total = self.mask.spare_row(), 0.0
        for action in range(self.n_actions):
            kept[action] = probabilities[action] if self.mask.allows(state, action) else 0.0
            total += kept[action]
        if total == 0:
            return self.greedy_probabilities(kept, 1.0, state)
        for action in range(self.n_actions):
            kept[action] /= total
        return kept

    def expectation(self, probabilities: Floats, scores: Floats) -> float:
        """The mean score under these probabilities."""
        weights, row, total = numbers(probabilities), numbers(scores), 0.0
        for action in range(self.n_actions):
            total += weights[action] * row[action] if weights[action] > 0 else 0.0
        return total


class TieBreaker(Part):
    """Breaks a tie between action values in favour of the action that reached that value first.

    With no discount and no step cost, walking into a wall comes to tie with the way out. But it can
    only copy a value that another action has already reached.
    """

    _saved = saved("actions", records="values")

    def __init__(self, n_states: int) -> None:
        self.records = np.zeros(n_states)  # The highest value yet, if above 0.
        self.actions = np.zeros(n_states, np.int64)

    def note(self, state: int, action: int, value: float) -> None:
        if value > self.records[state]:
            self.records[state], self.actions[state] = value, action

    def greedy(self, rows: Floats, states: Integers) -> Integers:
        """The best action in each of `states`, whose action values are `rows`."""
        first = self.actions[states]
        value = np.take_along_axis(rows, np.expand_dims(first, -1), axis=-1)[..., 0]
        return np.asarray(np.where(value == rows.max(axis=-1), first, rows.argmax(axis=-1)))

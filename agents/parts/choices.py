"""The ways to pick among actions, given a number for each."""

import math
from typing import Any

import numpy as np

from gridworld_env.readonly import freeze

from ..compiling import numbers
from .arrays import Floats, State
from .draws import UNIT, Draws
from .legal import Legal
from .part import Part, declare
from .scratch import Scratch
from .step import NO_ACTION

FEW = 7  # Actions. Up to this many, every set of them is listed.
DIGITS = 24  # The last bits of a draw, which break ties. Its first decide whether to explore.


def _list_sets() -> Any:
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

    stored = declare("draws", "legal")
    never_changes = frozenset({"n_actions", "takes_turns"})  # So that these loops are unrolled.

    takes_turns = False
    """A run on its own is quickest if the processor guesses at branches and goes ahead. Runs that
    take turns are quickest with no random branch at all. The result is the same."""

    def __init__(self, legal: Legal, draws: Draws) -> None:
        self.legal, self.draws, self.n_actions = legal, draws, legal.n_actions
        self.scratch = Scratch(legal.n_actions)

    def any_action(self, state: State) -> int:
        """An available action, with equal chances."""
        rank = self.draws.below(self.legal.count(state))
        if not self.legal.restricted:
            return rank
        for action in range(self.n_actions):
            rank -= self.legal.allows(state, action)
            if rank < 0:
                return action
        return 0

    def largest(self, scores: Floats) -> float:
        """The highest score."""
        row = numbers(scores)
        best = row[0]
        for action in range(1, self.n_actions):
            if row[action] > best:
                best = row[action]
        return best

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
        bits = self.draws.bits()
        action = NO_ACTION if self.takes_turns else self.clear_best(scores)
        return self.any_from(scores, self.largest(scores), bits) if action == NO_ACTION else action

    def epsilon_greedy(self, scores: Floats, epsilon: float, state: State) -> int:
        """Any available action with chance ε, and otherwise the best."""
        bits = self.draws.bits()
        explores = bits * UNIT < epsilon
        if self.legal.restricted and explores:
            return self.any_action(state)
        if not (self.takes_turns or explores):
            action = self.clear_best(scores)
            if action != NO_ACTION:
                return action
        best = self.largest(scores)
        return self.any_from(scores, -math.inf if explores else best, bits)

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

    def any_from(self, scores: Floats, least: float, bits: int) -> int:
        """One of the actions that score at least `least`, with equal chances, and no branch."""
        row, fraction = numbers(scores), bits & ((1 << DIGITS) - 1)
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

    def greedy_chances(self, scores: Floats, epsilon: float, state: State) -> Floats:
        """Chances with ε spread over the available actions, and the rest over the best ones."""
        best, chances = self.largest(scores), self.scratch.row()
        of_any, of_best = epsilon / self.legal.count(state), (1 - epsilon) / self.ties(scores, best)
        for action in range(self.n_actions):
            share = of_any if self.legal.allows(state, action) else 0.0
            chances[action] = share + of_best if scores[action] == best else share
        return chances

    def softmax(self, scores: Floats, temperature: float) -> Floats:
        """Chances in proportion to exp(score / temperature)."""
        best, total, chances = self.largest(scores), 0.0, self.scratch.row()
        row = numbers(scores)
        for action in range(self.n_actions):
            chances[action] = weight = math.exp((row[action] - best) / temperature)
            total += weight
        for action in range(self.n_actions):
            chances[action] /= total
        return chances

    def sample(self, chances: Floats) -> int:
        """An action drawn with these chances."""
        row, u, choice = numbers(chances), self.draws.random(), 0
        for action in range(self.n_actions):
            if row[action] > 0:  # Rounding must not hand what is left to an impossible action.
                choice = action if u >= 0 else choice
                u -= row[action]
                if u < 0 and not self.takes_turns:
                    break
        return choice

    def among_available(self, chances: Floats, state: State) -> Floats:
        """`chances`, given that the action is available; all alike if none of those has any."""
        if not self.legal.restricted:
            return chances
        kept, total = self.scratch.row(), 0.0
        for action in range(self.n_actions):
            kept[action] = chances[action] if self.legal.allows(state, action) else 0.0
            total += kept[action]
        if total == 0:
            return self.greedy_chances(kept, 1.0, state)
        for action in range(self.n_actions):
            kept[action] /= total
        return kept

    def expectation(self, chances: Floats, scores: Floats) -> float:
        """The mean score under these chances."""
        weights, row, total = numbers(chances), numbers(scores), 0.0
        for action in range(self.n_actions):
            total += weights[action] * row[action] if weights[action] > 0 else 0.0
        return total

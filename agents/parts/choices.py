"""The ways to pick among actions, given a number for each."""

import math

from ..compiling import numbers
from .arrays import Floats, State
from .draws import Draws
from .legal import Legal
from .part import Part, declare
from .scratch import Scratch


class Choices(Part):
    """Functions of a row with one number for each action, where an unavailable one has -inf.

    They are explicit loops over `math`, because NumPy's `sum` and `exp` round differently from
    Numba's, and the two engines must agree to the last bit.
    """

    stored = declare("draws", "legal")
    never_changes = frozenset({"n_actions"})  # So that the compiler can unroll these loops.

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
        row = numbers(scores)
        choice, best, ties = 0, row[0], 1
        for action in range(1, self.n_actions):
            if row[action] > best:
                choice, best, ties = action, row[action], 1
            elif row[action] == best:
                ties += 1
                if self.draws.random() * ties < 1:  # Each of n tied actions is left with 1/n.
                    choice = action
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
                choice = action
                u -= row[action]
                if u < 0:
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

"""The ways to pick among actions that every agent has at hand."""

import math

import numpy as np
from numpy.typing import NDArray

from ..compiling import Compilable, numbers

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


class Chooser(Compilable):
    """Functions of a row with one number for each action.

    They are explicit loops over `math`, because NumPy's `sum` and `exp` round differently from
    Numba's, and the two engines must agree to the last bit.
    """

    never_changes = frozenset({"n_actions"})  # So that the compiler can unroll these loops.

    n_actions: int
    rng: np.random.Generator

    def random_action(self) -> int:
        """Any action, with equal chances."""
        return int(self.rng.random() * self.n_actions)  # Several times faster than `integers`.

    def largest(self, scores: Floats) -> float:
        """The highest score."""
        row = numbers(scores)
        best = row[0]
        for action in range(1, self.n_actions):
            if row[action] > best:
                best = row[action]
        return best

    def greedy(self, scores: Floats) -> int:
        """The action with the highest score. Ties are broken at random."""
        row = numbers(scores)
        choice, best, ties = 0, row[0], 1
        for action in range(1, self.n_actions):
            if row[action] > best:
                choice, best, ties = action, row[action], 1
            elif row[action] == best:
                ties += 1
                if self.rng.random() * ties < 1:  # Each of n tied actions is left with 1/n.
                    choice = action
        return choice

    def softmax(self, scores: Floats, temperature: float, chances: Floats) -> None:
        """Fill `chances` in proportion to exp(score / temperature)."""
        best, total = self.largest(scores), 0.0
        for action in range(self.n_actions):
            chances[action] = math.exp((scores[action] - best) / temperature)
            total += chances[action]
        for action in range(self.n_actions):
            chances[action] /= total

    def sample(self, chances: Floats) -> int:
        """An action drawn with these chances."""
        row, u, choice = numbers(chances), self.rng.random(), 0
        for action in range(self.n_actions):
            if row[action] > 0:  # Rounding must not hand what is left to an impossible action.
                choice = action
                u -= row[action]
                if u < 0:
                    break
        return choice

    def expectation(self, chances: Floats, scores: Floats) -> float:
        """The mean score under these chances."""
        total = 0.0
        for action in range(self.n_actions):
            total += chances[action] * scores[action]
        return total

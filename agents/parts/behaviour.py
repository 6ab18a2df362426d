"""Ways to turn action values into behaviour that also explores."""

import math

from .arrays import Floats, State
from .choices import Choices
from .part import Part
from .tally import Tally

TINY = 1e-300


class Behaviour(Part):
    """Acts on the action values `q` of one state, exploring by some `amount`."""

    def __init__(self, choices: Choices, tally: Tally) -> None:
        self.choices, self.tally = choices, tally

    def choose(self, q: Floats, amount: float, state: State) -> int:
        """An action to take."""
        return self.choices.sample(self.chances(q, amount, state))

    def chances(self, q: Floats, amount: float, state: State) -> Floats:
        """The chance of each action."""
        raise NotImplementedError


class EpsilonGreedy(Behaviour):
    """Any action with chance ε, and otherwise the best."""

    def choose(self, q: Floats, amount: float, state: State) -> int:
        return self.choices.epsilon_greedy(q, amount, state)

    def chances(self, q: Floats, amount: float, state: State) -> Floats:
        return self.choices.greedy_chances(q, amount, state)


class Softmax(Behaviour):
    """Chances in proportion to exp(q / T)."""

    def chances(self, q: Floats, amount: float, state: State) -> Floats:
        return self.choices.softmax(q, max(amount, TINY))


class Optimism(Behaviour):
    """The best of q + c √(ln N(s) / N(s, a))."""

    def chances(self, q: Floats, amount: float, state: State) -> Floats:
        scores = self.choices.scratch.row()
        log_visits = math.log(self.tally.state_counts[state] + 1)
        for action in range(self.choices.n_actions):
            tries = self.tally.visit_counts[state, action]
            doubt = amount * math.sqrt(log_visits / tries) if tries > 0 else math.inf
            scores[action] = float(q[action]) + doubt
        return self.choices.greedy_chances(self.choices.legal.masked(scores, state), 0.0, state)


BEHAVIOURS = {"epsilon-greedy": EpsilonGreedy, "softmax": Softmax, "optimism": Optimism}

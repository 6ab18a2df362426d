"""A plausible world, drawn from the posterior that a counted model gives."""

import math

import numpy as np

from gridworld_env.jit import kernel

from .arrays import Flags, Floats, Integers
from .draws import Draws
from .legal import Legal
from .model import END, CountedModel
from .part import Part, declare

VAGUENESS = 0.1  # The shape of the prior over the variance of rewards.
MOST_SWEEPS = 100
TOLERANCE = 1e-3  # Of the largest value.


class Posterior(Part):
    """Each state and action has a Dirichlet posterior over where it leads, and a normal one over
    its mean reward. The prior is one imagined visit, which may lead anywhere. Its reward is about
    0, with a variance that is itself drawn, from a vague inverse gamma. So an untried action may
    seem to pay far more than anything seen yet, and the scale of the rewards need not be known.
    """

    # Under the name `q`, the call graph would follow the property of the agent into the planners.
    stored = declare(q="drawn_q")

    def __init__(self, legal: Legal) -> None:
        self.legal, rows = legal, legal.flags.size
        self.drawn_q, self.values = np.zeros(legal.flags.shape), np.zeros(len(legal.flags))
        self.rewards, self.leap_chances = np.zeros(rows), np.zeros(rows)
        self.leaps = np.zeros(rows, np.int64)  # Where the imagined visit led.
        self.chances = np.zeros(0)  # Of each outcome of the model.

    def make_room(self, model: CountedModel) -> None:
        if len(self.chances) != len(model.counts):
            self.chances = np.zeros(len(model.counts))

    def draw(self, model: CountedModel, draws: Draws, spread: float) -> None:
        """Draw a world. `spread` is the size of a typical reward."""
        for row in range(len(self.rewards)):
            self.leaps[row] = draws.below(len(self.values))
            leap = total = -math.log(1 - draws.random()) + 1e-300
            paid, squares, outcome = 0.0, 2 * VAGUENESS * spread * spread, model.newest[row]
            while outcome != END:
                self.chances[outcome] = weight = draws.standard_gamma(float(model.counts[outcome]))
                total += weight
                paid += weight * model.rewards[outcome]
                squares += model.squares[outcome]
                outcome = model.older[outcome]
            tries = int(model.totals[row])
            precision = 2 * draws.standard_gamma(VAGUENESS + tries / 2) + 1e-7
            doubt = math.sqrt(squares / precision / (tries + 1))
            self.rewards[row] = paid / total + doubt * draws.standard_normal()
            self.leap_chances[row], outcome = leap / total, model.newest[row]
            while outcome != END:
                self.chances[outcome] *= 0.0 if model.terminated[outcome] else 1 / total
                outcome = model.older[outcome]

    def solve(self, model: CountedModel, gamma: float) -> None:
        """Fill `drawn_q` for the world that was drawn, by value iteration."""
        seen = model.newest, model.older, model.next_states, self.chances
        imagined = self.leaps, self.leap_chances
        _sweep(self.drawn_q, self.values, self.legal.flags, gamma, self.rewards, seen, imagined)


@kernel
def _sweep(
    q: Floats,
    values: Floats,
    available: Flags,
    gamma: float,
    rewards: Floats,
    seen: tuple[Integers, Integers, Integers, Floats],
    imagined: tuple[Integers, Floats],
) -> None:
    (newest, older, next_states, chances), (leaps, leap_chances) = seen, imagined
    n_states, n_actions = q.shape
    for state in range(n_states):
        values[state] = 0.0
    for sweep in range(MOST_SWEEPS):
        change = largest = 0.0
        for i in range(n_states):
            state, best = i if sweep % 2 else n_states - 1 - i, -math.inf
            for action in range(n_actions):
                row = state * n_actions + action
                future, outcome = leap_chances[row] * values[leaps[row]], newest[row]
                while outcome != END:
                    future += chances[outcome] * values[next_states[outcome]]
                    outcome = older[outcome]
                q[state, action] = rewards[row] + gamma * future
                if available[state, action]:
                    best = max(best, q[state, action])
            best = best if best > -math.inf else 0.0
            change, largest = max(change, abs(best - values[state])), max(largest, abs(best))
            values[state] = best
        if change <= TOLERANCE * largest:
            return

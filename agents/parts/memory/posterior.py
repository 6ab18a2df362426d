"""A plausible world, drawn from the posterior that a counted model gives."""

import math

import numpy as np

from gridworld_env.jit import kernel

from ..acting.mask import ActionMask
from ..arrays import Flags, Floats, Integers
from ..part import Part, saved
from ..rng import Rng
from .model import END, CountedModel

VAGUENESS = 0.1  # The shape of the prior over the variance of rewards.
GOES_ON = 0.97  # Of the imagined visit. The rest ends the episode, or at γ = 1 loops would pay.
MOST_SWEEPS = 100
TOLERANCE = 1e-3  # Of the largest value.


class Posterior(Part):
    """Each state and action has a Dirichlet posterior over where it leads, and a normal one over
    its mean reward. The prior is one imagined visit, which may lead anywhere. Its reward is about
    0, with a variance that is itself drawn, from a vague inverse gamma. So an untried action may
    seem to pay far more than anything seen yet, and the scale of the rewards need not be known.
    """

    # Under the name `q`, the call graph would follow the property of the agent into the planners.
    _saved = saved(drawn_q="q")

    def __init__(self, mask: ActionMask) -> None:
        self.mask, rows = mask, mask.flags.size
        self.drawn_q, self.values = np.zeros(mask.flags.shape), np.zeros(len(mask.flags))
        self.rewards, self.prior_weights = np.zeros(rows), np.zeros(rows)
        self.prior_states = np.zeros(rows, np.int64)  # Where the imagined visit led.
        self.probabilities = np.zeros(0)  # Of each outcome of the model.

    def make_room(self, model: CountedModel) -> None:
        if len(self.probabilities) != len(model.counts):
            self.probabilities = np.zeros(len(model.counts))

    def draw(self, model: CountedModel, rng: Rng, spread: float) -> None:
        """Draw a world. `spread` is the size of a typical reward."""
        for row in range(len(self.rewards)):
            self.prior_states[row] = rng.below(len(self.values))
            prior = total = -math.log(1 - rng.random()) + 1e-300
            paid, squares, outcome = 0.0, 2 * VAGUENESS * spread * spread, model.newest[row]
            while outcome != END:
                self.probabilities[outcome] = weight = rng.standard_gamma(
                    float(model.counts[outcome])
                )
                total += weight
                paid += weight * model.rewards[outcome]
                squares += model.squared_deviations[outcome]
                outcome = model.older[outcome]
            tries = int(model.totals[row])
            precision = 2 * rng.standard_gamma(VAGUENESS + tries / 2) + 1e-7
            deviation = math.sqrt(squares / precision / (tries + 1))
            self.rewards[row] = paid / total + deviation * rng.standard_normal()
            self.prior_weights[row], outcome = GOES_ON * prior / total, model.newest[row]
            while outcome != END:
                self.probabilities[outcome] *= 0.0 if model.terminated[outcome] else 1 / total
                outcome = model.older[outcome]

    def solve(self, model: CountedModel, gamma: float) -> None:
        """Fill `drawn_q` for the world that was drawn, by value iteration."""
        seen = model.newest, model.older, model.next_states, self.probabilities
        imagined = self.prior_states, self.prior_weights
        _sweep(self.drawn_q, self.values, self.mask.flags, gamma, self.rewards, seen, imagined)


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
    (newest, older, next_states, probabilities), (prior_states, prior_weights) = seen, imagined
    n_states, n_actions = q.shape
    for state in range(n_states):
        values[state] = 0.0
    for sweep in range(MOST_SWEEPS):
        change = largest = 0.0
        for i in range(n_states):
            state, best = i if sweep % 2 else n_states - 1 - i, -math.inf
            for action in range(n_actions):
                row = state * n_actions + action
                future, outcome = prior_weights[row] * values[prior_states[row]], newest[row]
                while outcome != END:
                    future += probabilities[outcome] * values[next_states[outcome]]
                    outcome = older[outcome]
                q[state, action] = rewards[row] + gamma * future
                if available[state, action]:
                    best = max(best, q[state, action])
            best = best if best > -math.inf else 0.0
            change, largest = max(change, abs(best - values[state])), max(largest, abs(best))
            values[state] = best
        if change <= TOLERANCE * largest:
            return

"""How a model-based agent finds its way to what it is unsure of, in the manner of R-max."""

import numpy as np

from gridworld_env import MDP

from ..planning import value_iteration
from .legal import Legal
from .model import END, CountedModel
from .part import Part, declare
from .step import Step

PATIENCE = 0.99  # The discount of the search.


class Curiosity(Part):
    """Solves a second MDP over the same counts, whose only reward is to try an unsure action.

    An action is unsure until it has `wanted` tries. That number grows as steps^(2/3), so the model
    becomes exact while the share of steps spent on it falls to 0. Rewards play no part in this.
    """

    stored = declare("wanted", "missing", "seen", "lure")

    def __init__(self, legal: Legal) -> None:
        self.legal, (n_states, n_actions) = legal, legal.flags.shape
        self.wanted = 1
        self.missing = 0  # The tries still wanted in the states seen so far.
        self.seen = np.zeros(n_states, np.bool)
        self.lure = np.ones(n_states)  # The values of the second MDP.
        self.scores = np.zeros(n_actions)

    def is_drawn(self, counts: CountedModel, state: int) -> bool:
        """Whether an unsure action is within reach. If so, `scores` rates each action for it."""
        return (self.missing > 0 or not self.seen[state]) and self.rate(counts, state) > 0

    def rate(self, counts: CountedModel, state: int) -> float:
        """Fill `scores` with the second MDP's q(state, ·), and return the largest."""
        best = 0.0
        for action in range(counts.n_actions):
            row = state * counts.n_actions + action
            score, tries = 0.0, counts.totals[row]
            if not self.legal.allows(state, action):
                score = -1.0
            elif tries < self.wanted:
                score = 1 + 1 / (tries + 1)  # The least tried comes first.
            else:
                outcome = counts.newest[row]
                while outcome != END:
                    if not counts.terminated[outcome]:
                        chance = counts.counts[outcome] / tries
                        score += PATIENCE * chance * self.lure[counts.next_states[outcome]]
                    outcome = counts.older[outcome]
            self.scores[action] = score
            best = max(best, score)
        return best

    def note(self, counts: CountedModel, step: Step) -> None:
        """Keep up with a step that was just counted, so that a place loses its lure once known."""
        if not self.seen[step.state]:
            self.seen[step.state] = True
            self.missing += self.wanted * self.legal.count(step.state)
        if counts.totals[step.state * counts.n_actions + step.action] <= self.wanted:
            self.missing -= 1
        if self.missing > 0:
            self.lure[step.state] = min(self.rate(counts, step.state), 1.0)

    def plan(self, counts: CountedModel) -> None:
        """Raise `wanted`, and solve the second MDP."""
        mean_tries = counts.totals.sum() / max(counts.n_tried, 1)
        self.wanted = max(1, int(1.5 * mean_tries ** (2 / 3)))
        short = np.maximum(self.wanted - counts.totals, 0) * self.legal.flags.ravel()
        self.missing = int(short.reshape(len(self.seen), -1)[self.seen].sum())
        model = counts.as_mdp(self.legal.flags)
        unsure = (short > 0).repeat(np.diff(model.offsets))
        moves = model.offsets, model.next_states, model.probabilities
        search = MDP(*moves, unsure, unsure | model.terminated, n_actions=counts.n_actions)
        self.lure[:] = value_iteration(search, PATIENCE, tol=1e-4).values

"""Posterior sampling (Osband, Russo and Van Roy, 2013)."""

from ..parts.part import declare
from ..parts.posterior import Posterior
from ..parts.step import Step
from ..training.settings import Setting, number
from .bases.modelling import ModellingAgent

MOST_PATIENCE = 0.99  # A drawn world is full of loops that seem to pay, so it needs a discount.
SHORTEST_TRIAL, LONGEST_TRIAL = 30, 200  # Steps before a world is dropped in mid-episode.


class PosteriorSampling(ModellingAgent):
    """Draws a world that its experience leaves plausible, and plays an episode as is best there.

    Its `policy` is the best one for the counts themselves.

    Settings:
        growth: a world is kept until the steps taken have grown by this share, which keeps long
            runs quick, or until soon after an action's first try has refuted it. With 0, as
            in the paper, each episode has its own.
    """

    stored = declare("posterior", "drawn_at", "tried_then")
    computes_heavily = True

    growth = Setting(0.01, number(0))

    def setup(self) -> None:
        self.posterior, self.drawn_at, self.tried_then = Posterior(self._choices.legal), 0, 0

    def act(self, state: int) -> int:
        return self.greedy(self.posterior.drawn_q[state])

    def chance_of(self, state: int, action: int) -> float:
        q = self._choices.legal.masked(self.posterior.drawn_q[state], state)
        return float(self._choices.greedy_chances(q, 0.0, state)[action])

    def update(self, step: Step) -> None:
        self.counts.add(step)
        is_over = step.terminated or step.truncated or (self.episode_steps + 1) % LONGEST_TRIAL == 0
        kept = self.steps - self.drawn_at
        is_refuted = self.counts.n_tried > self.tried_then and self.growth > 0
        is_due = is_over and kept >= self.growth * self.steps
        if is_due or (
            is_refuted and kept >= max(SHORTEST_TRIAL, self.growth * self.visit_counts.size)
        ):
            spread = self.largest_reward if self.largest_reward > 0 else 1.0
            self.posterior.draw(self.counts, self._choices.draws, spread)
            self.posterior.solve(self.counts, min(self.gamma, MOST_PATIENCE))
            self.drawn_at, self.tried_then = self.steps, self.counts.n_tried

    def prepare(self, steps: int) -> int:
        steps = super().prepare(steps)
        self.posterior.make_room(self.counts)
        return steps

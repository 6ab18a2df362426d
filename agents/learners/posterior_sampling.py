"""Posterior sampling (Osband, Russo and Van Roy, 2013)."""

from ..parts.memory.posterior import Posterior
from ..parts.part import saved_to_resume
from ..parts.step import Step
from ..training.settings import Setting, number
from .bases.modelling import ModellingAgent

SHORTEST_TRIAL, LONGEST_TRIAL = 30, 200  # Steps before a world is dropped in mid-episode.


class PosteriorSampling(ModellingAgent):
    """Draws a world that its experience leaves plausible, and plays an episode as is best there.

    Its `policy` is the best one for the counts themselves.
    """

    _saved = saved_to_resume("posterior", "drawn_at", "tried_then")

    growth = Setting(
        0.0,
        number(0),
        help="With 0, as in the paper, each episode has its own world. Otherwise a world is kept "
        "until the steps taken have grown by this share, which keeps long runs quick, or until "
        "soon after an action's first try has refuted it.",
    )

    def setup(self) -> None:
        self.posterior, self.drawn_at, self.tried_then = Posterior(self._choices.mask), 0, 0

    def act(self, state: int) -> int:
        return self.greedy(self.posterior.drawn_q[state])

    def chance_of(self, state: int, action: int) -> float:
        q = self._choices.mask.masked(self.posterior.drawn_q[state], state)
        return self._choices.greedy_probability(q, 0.0, state, action)

    def update(self, step: Step) -> None:
        self.counts.add(step)
        is_long = (self._counters.episode_steps + 1) % LONGEST_TRIAL == 0
        is_over = step.terminated or step.truncated or is_long
        kept = self.steps - self.drawn_at
        is_refuted = self.counts.n_tried > self.tried_then and self.growth > 0
        is_due = is_over and kept >= self.growth * self.steps
        if is_due or (
            is_refuted and kept >= max(SHORTEST_TRIAL, self.growth * self.visit_counts.size)
        ):
            largest = self._counters.largest_reward
            spread = largest if largest > 0 else 1.0
            self.posterior.draw(self.counts, self._choices.rng, spread)
            self.posterior.solve(self.counts, self.gamma)
            self.drawn_at, self.tried_then = self.steps, self.counts.n_tried

    def prepare(self, steps: int) -> int:
        steps = super().prepare(steps)
        self.posterior.make_room(self.counts)
        return steps

    def _plain_microseconds(self) -> float:
        return 10.0 * self.visit_counts.size

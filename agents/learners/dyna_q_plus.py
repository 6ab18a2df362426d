"""Dyna-Q+ (Sutton, 1990; Sutton and Barto, section 8.3)."""

import math

import numpy as np

from ..parts.part import declare
from ..parts.step import NO_ACTION, UNKNOWN, Step
from ..training.settings import Setting, number, one_of, optional
from .dyna_q import DynaQ

RELATIVE_KAPPA = 1e-5


class DynaQPlus(DynaQ):
    """Dyna-Q whose imagined steps pay r + κ √τ, where τ steps have passed since the real one.

    It also imagines the untried actions of the states that it knows, as staying put for nothing.

    Settings:
        kappa: κ; by default, a small share of the largest reward seen.
        outcomes: also "current", which is "all" until an action that seemed certain does
            something new. That suits both a slippery world and one that changes.
    """

    stored = declare("last_tried", "outcomes_expire")
    _waiting_can_lead = True

    kappa = Setting(None, optional(number(0)))
    outcomes = Setting("latest", one_of("all", "latest", "current"), fixed=True, scouted="current")

    def setup(self) -> None:
        super().setup()
        self.last_tried = np.zeros((self.n_states, self.n_actions), np.int64)
        self.outcomes_expire = self.outcomes == "current"

    def update(self, step: Step) -> None:
        self.last_tried[step.state, step.action] = self.steps
        if self.outcomes_expire:
            self.counts.doubt(step)
        super().update(step)

    def imagine(self) -> Step:
        draws, kappa = self._choices.draws, RELATIVE_KAPPA * self.largest_reward
        if self.kappa is not None:
            kappa = self.kappa
        state = self.counts.any_row(draws) // self.n_actions
        action = self._choices.any_action(state)
        row, reward, after, ends = state * self.n_actions + action, 0.0, state, False
        if self.counts.totals[row] > 0:
            known = self.counts.step(self.counts.outcome_of(row, draws))
            reward, after, ends = known.reward, known.next_state, known.terminated
        bonus = kappa * math.sqrt(self.steps - self.last_tried[state, action])
        return Step(state, action, reward + bonus, after, ends, False, NO_ACTION, UNKNOWN)

"""Dyna-Q+ (Sutton, 1990; Sutton and Barto, section 8.3)."""

import math

import numpy as np

from ..parts.part import saved
from ..parts.step import NOT_ASKED_FOR, UNKNOWN, Step
from ..training.settings import Setting, number, one_of, optional
from .dyna_q import DynaQ

RELATIVE_KAPPA = 1e-4


class DynaQPlus(DynaQ):
    """Dyna-Q whose imagined steps pay r + κ √τ, where τ steps have passed since the real one.

    It also imagines the untried actions of the states that it knows, as staying put for nothing.
    """

    _saved = saved("last_tried")

    kappa = Setting(
        None,
        optional(number(0)),
        help="κ. By default it is a ten-thousandth of the smallest reward seen, other than 0.",
    )
    outcomes = Setting(
        "current",
        one_of("all", "latest", "current"),
        fixed=True,
        help='As for `DynaQ`, or "current", which is "all" until an action that seemed certain '
        "does something new. That suits both a slippery world and one that changes.",
    )

    def setup(self) -> None:
        self.last_tried = np.zeros((self.n_states, self.n_actions), np.int64)

    def update(self, step: Step) -> None:
        self.last_tried[step.state, step.action] = self.steps
        if self.outcomes == "current":
            self.counts.doubt(step)
        super().update(step)

    def imagine(self) -> Step:
        kappa = RELATIVE_KAPPA * self.counts.smallest_reward if self.kappa is None else self.kappa
        state, _ = self.counts.any_pair(self._choices.rng)
        action = self._choices.any_action(state)
        reward, after, ends = 0.0, state, False
        if self.counts.totals[state * self.n_actions + action] > 0:
            known = self.counts.sample(state, action, self._choices.rng)
            reward, after, ends = known.reward, known.next_state, known.terminated
        bonus = kappa * math.sqrt(self.steps - self.last_tried[state, action])
        return Step(state, action, reward + bonus, after, ends, False, NOT_ASKED_FOR, UNKNOWN)

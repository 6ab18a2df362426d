"""Off-policy Monte Carlo prediction, by importance sampling (Sutton and Barto, 5.5 and 5.6)."""

import math
from typing import Any

import numpy as np

from ..parts.arrays import Floats
from ..parts.memory.episode import Episode, Samples
from ..parts.part import saved
from ..training.settings import OMITTED, Setting, one_of
from .bases.episodic import EpisodicAgent
from .bases.prediction import PredictionAgent, policy_table, read_setting
from .monte_carlo import VISITS

UNKNOWN_CHANCE = "importance sampling needs the chance of each action, and a step has none above 0"


class OffPolicyMonteCarlo(EpisodicAgent, PredictionAgent):
    """Evaluates `policy` π while it follows `behavior` b. Each return G is weighed by W = Π π / b
    over the rest of its episode.
    """

    _saved = saved("samples", "total_weights", "squared_weights", "behavior_chances")
    _needs_chances = True

    behavior = Setting[Any](
        "random", fixed=True, help="b, which must take every action that π does."
    )
    weighting = Setting(
        "weighted",
        one_of("weighted", "ordinary"),
        fixed=True,
        help='V(s) is Σ W G / Σ W if "weighted", and Σ W G / n if "ordinary".',
    )
    visits = VISITS
    learning_rate = OMITTED  # The weights set the step size.

    def setup(self) -> None:
        read_setting(self, "behavior")
        self.behavior_chances = policy_table(self, self.behavior)
        if (missed := (self.probabilities > 0) & (self.behavior_chances == 0)).any():
            state, action = np.argwhere(missed)[0]
            raise ValueError(
                f"the policy takes action {action} in state {state}, and behavior never does"
            )
        self.samples = Samples(self.n_states, 1, self.visits)
        self.total_weights, self.squared_weights = np.zeros(self.n_states), np.zeros(self.n_states)

    def act(self, state: int) -> int:
        return self.sample(self.behavior_chances[state])

    def chance_of(self, state: int, action: int) -> float:
        return float(self._choices.among_available(self.behavior_chances[state], state)[action])

    def estimate(self, state: int) -> float:
        return self.value(state)

    def learn_from(self, episode: Episode) -> None:
        weight = 1.0
        for t in range(episode.length - 1, -1, -1):
            if not episode.chances[t] > 0:
                raise ValueError(UNKNOWN_CHANCE)
            weight *= self.probabilities[episode.states[t], episode.actions[t]] / episode.chances[t]
            episode.weights[t] = weight
        self.samples.episode += 1
        for t in range(episode.length):
            step, weight, g = episode.step(t), episode.weights[t], episode.returns[t]
            n = self.samples.take(step.state, 0)
            if n > 0:
                self.total_weights[step.state] += weight
                self.squared_weights[step.state] += weight * weight
                if self.weighting == "ordinary":
                    self.correct(step, 1 / n, weight * g - self.value(step.state), weight * g)
                elif weight > 0 and math.isfinite(weight):
                    share = weight / self.total_weights[step.state]
                    self.correct(step, share, g - self.value(step.state), g)

    @property
    def effective_samples(self) -> Floats:
        """For each state, (Σ W)² / Σ W²: about how many on-policy returns its value is worth."""
        return self.total_weights**2 / np.maximum(self.squared_weights, 1e-300)

"""Monte Carlo prediction and control (Sutton and Barto, sections 5.1 to 5.4)."""

import numpy as np

from ..compiling import Compilable
from ..training.schedules import StepDecay, VisitDecay, fraction
from ..training.settings import Setting, one_of
from .action_values import ActionValueAgent
from .episodes import Episode, EpisodicAgent
from .exploration import Amount
from .prediction import PredictionAgent


class Samples(Compilable):
    """Decides which visits to each entry of a table give a sample, and counts those."""

    def __init__(self, entries: int, visits: str) -> None:
        self.first_only = visits == "first"
        self.counts = np.zeros(entries, np.int64)
        self.latest_episode = np.zeros(entries, np.int64)
        self.episode = 0

    def take(self, entry: int) -> bool:
        """Whether this visit gives a sample."""
        if self.first_only and self.latest_episode[entry] == self.episode:
            return False
        self.latest_episode[entry] = self.episode
        self.counts[entry] += 1
        return True


class MonteCarloPrediction(EpisodicAgent, PredictionAgent):
    """Direct estimation: V(s) is the mean of the discounted returns that followed s.

    Settings:
        visits: whether "every" visit in an episode gives a sample, or only the "first".
        learning_rate: the default, 1/n, gives the mean; a number gives constant-α Monte Carlo.
    """

    visits = Setting("every", one_of("every", "first"), fixed=True)
    learning_rate = Setting(VisitDecay(1, 0, half_life=1), fraction)

    def setup(self) -> None:
        super().setup()
        self.samples = Samples(self.n_states, self.visits)

    def estimate(self, state: int) -> float:
        return float(self.values[state])

    def learn_from(self, episode: Episode) -> None:
        self.samples.episode += 1
        for t in range(episode.length):
            step = episode.step(t)
            if self.samples.take(step.state):
                size = self.after(self.learning_rate, self.samples.counts[step.state] - 1)
                self.adjust(self.values, step.state, step, episode.returns[t], size)


class MonteCarloControl(EpisodicAgent, ActionValueAgent):
    """Generalised policy iteration: q(s, a) moves toward each return that followed, while the
    agent acts ε-greedily on q.

    Settings, beside those of `ActionValueAgent`:
        visits: whether "every" visit in an episode gives a sample, or only the "first".
        exploring_starts: whether each episode's first action is drawn at random. For the book's
            Monte Carlo ES, also give the world `exploring_starts=True`, and set `epsilon=0`.
    """

    visits = Setting("first", one_of("every", "first"), fixed=True)
    exploring_starts = Setting(False)
    learning_rate = Setting(VisitDecay(0.5, 0, half_life=10), fraction)
    epsilon = Amount(StepDecay(1, 0, half_life=20_000), fraction)

    def setup(self) -> None:
        super().setup()
        self.samples = Samples(self.n_states * self.n_actions, self.visits)

    def act(self, state: int) -> int:
        if self.exploring_starts and self.episode_steps == 0:
            return self.random_action()
        return self.explorer.choose(self, state)

    def estimate(self, state: int) -> float:
        return self.best_value(state)

    def learn_from(self, episode: Episode) -> None:
        self.samples.episode += 1
        for t in range(episode.length):
            step = episode.step(t)
            entry = step.state * self.n_actions + step.action
            if self.samples.take(entry):
                size = self.after(self.learning_rate, self.samples.counts[entry] - 1)
                self.adjust(self.q, (step.state, step.action), step, episode.returns[t], size)

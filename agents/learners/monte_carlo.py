"""Monte Carlo prediction and control (Sutton and Barto, sections 5.1 to 5.4)."""

from ..parts.episode import Episode, Samples
from ..parts.part import declare
from ..parts.schedules import StepDecay, VisitDecay
from ..training.settings import Setting, fraction, one_of
from .bases.action_values import SHARED_STEP_SIZE, ActionValueAgent, Amount
from .bases.episodic import EpisodicAgent
from .bases.estimating import StepSize
from .bases.prediction import PredictionAgent
from .bases.scouting import Scouting


class MonteCarloPrediction(EpisodicAgent, PredictionAgent):
    """Direct estimation: V(s) is the mean of the discounted returns that followed s.

    Settings:
        visits: whether "every" visit in an episode gives a sample, or only the "first".
        learning_rate: the default, 1/n, gives the mean; a number gives constant-α Monte Carlo.
    """

    stored = declare("samples")

    visits = Setting("every", one_of("every", "first"), fixed=True)
    learning_rate = StepSize(VisitDecay(1, 0, half_life=1))

    def setup(self) -> None:
        self.samples = Samples(self.n_states, 1, self.visits)

    def estimate(self, state: int) -> float:
        return self.value(state)

    def learn_from(self, episode: Episode) -> None:
        self.samples.episode += 1
        for t in range(episode.length):
            step = episode.step(t)
            n = self.samples.take(step.state, 0)
            if n > 0:
                error = episode.returns[t] - self.value(step.state)
                size = self.after(self.learning_rate, n - 1)
                self.correct(step, size, error, episode.returns[t])  # V ← V + α (G - V)


class MonteCarloControl(EpisodicAgent, ActionValueAgent):
    """Generalised policy iteration: q(s, a) moves toward each return that followed, while the
    agent acts ε-greedily on q.

    Settings, beside those of `ActionValueAgent`:
        visits: whether "every" visit in an episode gives a sample, or only the "first".
        exploring_starts: whether each episode's first action is drawn at random. For the book's
            Monte Carlo ES, also give the world `exploring_starts=True`, and set `epsilon=0`.
    """

    stored = declare("samples")
    _waiting_can_lead = True

    visits = Setting("first", one_of("every", "first"), fixed=True)
    exploring_starts = Setting(False)
    learning_rate = StepSize(
        VisitDecay(0.5, 0, half_life=10),
        shared=SHARED_STEP_SIZE,
        scouted=VisitDecay(1, 0, half_life=8),
    )
    epsilon = Amount(StepDecay(1, 0, half_life=20_000), fraction, scouted=0.0)
    scouting = Scouting(StepDecay(1, 0.2, half_life=2_000_000))

    def setup(self) -> None:
        self.samples = Samples(self.n_states, self.n_actions, self.visits)

    def act(self, state: int) -> int:
        if self.exploring_starts and self.episode_steps == 0:
            return self.random_action()
        return super().act(state)

    def chance_of(self, state: int, action: int) -> float:
        if self.exploring_starts and self.episode_steps == 0:
            return 1 / self._choices.legal.count(state)
        return super().chance_of(state, action)

    def estimate(self, state: int) -> float:
        return self.best_value(state)

    def learn_from(self, episode: Episode) -> None:
        self.samples.episode += 1
        for t in range(episode.length):
            step = episode.step(t)
            n = self.samples.take(step.state, step.action)
            if n > 0:
                error = episode.returns[t] - self.action_value(step.state, step.action)
                size = self.after(self.learning_rate, n - 1)
                self.correct(step, size, error, episode.returns[t])  # q ← q + α (G - q)

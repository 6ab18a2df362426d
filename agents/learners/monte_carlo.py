"""Monte Carlo prediction and control (Sutton and Barto, sections 5.1 to 5.4)."""

from ..parts.memory.episode import Episode, Samples
from ..parts.part import saved
from ..parts.schedules import VisitDecay
from ..training.settings import Setting, one_of
from .bases.action_values import ActionValueAgent, step_sizes
from .bases.episodic import EpisodicAgent
from .bases.estimates import LEARNING_RATE
from .bases.prediction import PredictionAgent

VISITS = Setting(
    "every",
    one_of("every", "first"),
    fixed=True,
    help='Whether "every" visit in an episode gives a sample, or only the "first".',
)


class MonteCarloPrediction(EpisodicAgent, PredictionAgent):
    """Direct estimation: V(s) is the mean of the discounted returns that followed s.

    The default step size, 1/n, gives that mean. A number gives constant-α Monte Carlo.
    """

    _saved = saved("samples")

    visits = VISITS
    learning_rate = LEARNING_RATE.with_default(VisitDecay(1, 0, half_life=1))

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
                size = self._counters.value_of(self.learning_rate, n - 1, self.gamma)
                self.correct(step, size, error, episode.returns[t])  # V ← V + α (G - V)


class MonteCarloControl(EpisodicAgent, ActionValueAgent):
    """Generalised policy iteration: q(s, a) moves toward each return that followed, while the
    agent acts ε-greedily on q.
    """

    _saved = saved("samples")

    visits = VISITS.with_default("first")
    exploring_starts = Setting[bool](
        False,
        help="Whether each episode's first action is drawn at random. For the book's Monte Carlo "
        "ES, also give the world `exploring_starts=True`, and set `epsilon=0`.",
    )
    learning_rate = step_sizes(VisitDecay(0.5, 0, half_life=10), VisitDecay(0.5, 0, half_life=10))

    def setup(self) -> None:
        self.samples = Samples(self.n_states, self.n_actions, self.visits)

    def act(self, state: int) -> int:
        if self.exploring_starts and self._counters.episode_steps == 0:
            return self.random_action()
        return super().act(state)

    def chance_of(self, state: int, action: int) -> float:
        if self.exploring_starts and self._counters.episode_steps == 0:
            return 1 / self._choices.mask.count(state)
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
                size = self._counters.value_of(self.learning_rate, n - 1, self.gamma)
                self.correct(step, size, error, episode.returns[t])  # q ← q + α (G - q)

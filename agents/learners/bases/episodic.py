"""What the agents that learn from whole episodes have in common."""

from gridworld_env.inspection import time_limit

from ...parts.memory.episode import Episode
from ...parts.part import saved_to_resume
from ...parts.step import Step
from ...training.agent import Agent
from ...training.settings import OMITTED

CUT_WITHOUT_TIME_LIMIT = 10_000
LONGEST_EPISODE = 10_000_000


class EpisodicAgent(Agent):
    """Keeps each episode and learns at its end. A subclass adds `estimate` and `learn_from`."""

    _saved = saved_to_resume("episode")
    _learns_from_walk = False

    trace_decay = traces = OMITTED

    def estimate(self, state: int) -> float:
        """The return expected from `state`, which completes an episode that was cut there."""
        raise NotImplementedError

    def learn_from(self, episode: Episode) -> None:
        """Learn from a finished episode, whose `returns` are filled in."""
        raise NotImplementedError

    def update(self, step: Step) -> None:
        self.episode.append(step)
        if self.episode.length == self.episode.longest and not step.terminated:
            self.end_episode(step.next_state, False)

    def end_episode(self, state: int, terminated: bool) -> None:
        if self.episode.length > 0:
            self.episode.finish(self.gamma, terminated, 0.0 if terminated else self.estimate(state))
            self.learn_from(self.episode)
            self.episode.length = 0

    def prepare(self, steps: int) -> int:
        self.episode.make_room(steps)
        return super().prepare(steps)

    def _fit_env(self) -> None:
        super()._fit_env()
        longest = min(time_limit(self.env) or CUT_WITHOUT_TIME_LIMIT, LONGEST_EPISODE)
        self.episode = Episode(longest, self.observations.example)

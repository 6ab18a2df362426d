"""Runs an agent's updates on steps that come from a recording."""

import contextlib
from collections.abc import Iterable, Iterator

from ..learners.bases.episodic import EpisodicAgent
from ..parts.step import Step
from ..planning.arrays import Flags
from ..training.agent import Agent
from ..training.engines import Engine
from ..training.watching import Watcher
from .preparing import Survey
from .recording import Recording


def feed(
    agent: Agent, pieces: Iterable[Recording], survey: Survey, watcher: Watcher | None
) -> None:
    agent.cut_episode()
    agent.offline = True
    with _room_for(agent, survey.longest_episode), agent._trainer.session(agent, watcher):
        try:
            for steps in pieces:
                agent._trainer.run(ReplayEngine(agent, steps, survey.bare_exits), len(steps))
        finally:
            agent.cut_episode()  # After Ctrl-C, training must not resume a recorded episode.


class ReplayEngine(Engine):
    """Takes the steps from a recording. All actions of a `bare` exit get the q that one learns."""

    def __init__(self, agent: Agent, recording: Recording, bare: Flags) -> None:
        super().__init__(agent)
        self.compiles, self.first_step = agent.observations.is_finite, agent.steps
        self.states, self.next_states = recording.states, recording.next_states
        self.actions = recording.actions
        self.rewards, self.next_actions = recording.rewards, recording.next_actions
        self.terminated, self.last = recording.terminated, recording.last
        self.bare = bare if hasattr(agent, "share_value") else None

    def run(self, last_step: int, last_episode: int) -> None:
        agent = self.agent
        for i in range(agent.steps - self.first_step, last_step - self.first_step):
            state, next_state = int(self.states[i]), int(self.next_states[i])
            action, next_action = int(self.actions[i]), int(self.next_actions[i])
            reward, ended = float(self.rewards[i]), bool(self.terminated[i])
            cut = bool(self.last[i]) and not ended
            self.learn(Step(state, action, reward, next_state, ended, cut, next_action))
            if self.bare is not None and self.bare[state]:
                agent.share_value(state, action)  # type: ignore[attr-defined]


@contextlib.contextmanager
def _room_for(agent: Agent, longest: int) -> Iterator[None]:
    """While this lasts, an agent that keeps episodes does not cut them at its time limit."""
    if not isinstance(agent, EpisodicAgent):
        yield
        return
    usual = agent.episode.longest
    agent.episode.longest = longest
    try:
        yield
    finally:
        agent.episode.longest = usual

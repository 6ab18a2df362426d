"""Runs an agent's updates on steps that come from a recording."""

import contextlib
from collections.abc import Iterable, Iterator

import numpy as np

from ..learners.double_q import DoubleQLearning
from ..learners.episodes import EpisodicAgent
from ..planning.arrays import Flags, Floats
from ..training import pacing
from ..training.agent import Agent
from ..training.engines import NEVER, Engine
from ..training.step import Step
from ..training.watching import Watcher
from .preparing import Survey
from .recording import Recording

WORTH_COMPILING = 100_000  # Steps. Fewer are over before the compiler is.


def feed(
    agent: Agent, pieces: Iterable[Recording], survey: Survey, watcher: Watcher | None
) -> None:
    compiled = watcher is None and survey.steps >= WORTH_COMPILING and agent.engine == "compiled"
    agent.cut_episode()
    with _room_for(agent, survey.longest_episode):
        agent.watcher = watcher or Watcher()
        try:
            for steps in pieces:
                engine = ReplayEngine(agent, steps, survey.bare_exits, compiled)
                pacing.train(engine, len(steps), NEVER, None, 1)
        finally:
            agent.cut_episode()  # After Ctrl-C, training must not resume a recorded episode.
            agent.watcher = Watcher()


class ReplayEngine(Engine):
    """Takes the steps from a recording. All actions of a `bare` exit get the q that one learns."""

    def __init__(self, agent: Agent, recording: Recording, bare: Flags, compiled: bool) -> None:
        super().__init__(agent)
        self.compiled, self.first_step = compiled, agent.steps
        self.states, self.next_states = recording.states, recording.next_states
        self.actions = recording.actions
        self.rewards, self.next_actions = recording.rewards, recording.next_actions
        self.terminated, self.last = recording.terminated, recording.last
        self.bare, self.q = bare, _q_tables(agent)

    def run(self, last_step: int, last_episode: int) -> None:
        agent = self.agent
        for i in range(agent.steps - self.first_step, last_step - self.first_step):
            state, next_state = int(self.states[i]), int(self.next_states[i])
            action, next_action = int(self.actions[i]), int(self.next_actions[i])
            reward, ended = float(self.rewards[i]), bool(self.terminated[i])
            cut = bool(self.last[i]) and not ended
            agent.observe(Step(state, action, reward, next_state, ended, cut, next_action))
            if self.bare[state]:
                for q in self.q:
                    q[state] = q[state, action]


def _q_tables(agent: Agent) -> Floats:
    """A view of the tables in which the agent keeps q, as (k, S, A). There may be none."""
    if isinstance(agent, DoubleQLearning):
        return agent.tables
    shape, q = (agent.n_states, agent.n_actions), vars(agent).get("q")
    return q[None] if isinstance(q, np.ndarray) and q.shape == shape else np.empty((0, *shape))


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

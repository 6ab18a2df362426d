"""Runs an agent's updates on steps that come from a recording."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..parts.step import NOT_ASKED_FOR, Step
from ..planning.arrays import Flags
from ..training.agent import Agent
from ..training.engines.loop import Engine
from ..training.watching import Watcher
from .preparing import Survey
from .recording import Recording


def feed(
    agent: Agent, pieces: Iterable[Recording], survey: Survey, watcher: Watcher | None
) -> None:
    with agent._trainer.session(agent, watcher):
        agent.cut_episode()
        agent._trainer.learned_offline = True
        agent._refresh()
        with _room_for(agent, survey.longest_episode):
            try:
                for steps in filter(len, pieces):
                    agent._watcher.drain()  # Which also makes room for the longer episodes.
                    agent._trainer.run(ReplayEngine(agent, steps, survey.bare_exits), len(steps))
            finally:
                agent.cut_episode()  # After Ctrl-C, training must not resume a recorded episode.


class ReplayEngine(Engine):
    """Takes the steps from a recording. All actions of a `bare` exit get the q that one learns."""

    def __init__(self, agent: Agent, recording: Recording, bare: Flags) -> None:
        super().__init__(agent)
        self.compiles, self.first_step = agent.observations.is_finite, agent.steps
        self.states, self.next_states = recording.states.copy(), recording.next_states.copy()
        self.actions, self.next_actions = recording.actions.copy(), recording.next_actions.copy()
        if not agent.needs_next_action:
            self.next_actions = np.full(len(self.actions), NOT_ASKED_FOR)
        self.rewards, self.chances = recording.rewards.copy(), recording.chances.copy()
        self.terminated, self.last = recording.terminated.copy(), recording.last.copy()
        self.bare = bare if agent.settings.get("exit_actions") == "each" else None

    def run(self, last_step: int, last_episode: int) -> None:
        agent: Any = self.agent
        for i in range(agent.steps - self.first_step, last_step - self.first_step):
            state, next_state = int(self.states[i]), int(self.next_states[i])
            action, next_action = int(self.actions[i]), int(self.next_actions[i])
            reward, ended = float(self.rewards[i]), bool(self.terminated[i])
            cut, chance = bool(self.last[i]) and not ended, float(self.chances[i])
            self.learn(Step(state, action, reward, next_state, ended, cut, next_action, chance))
            if self.bare is not None and self.bare[state]:
                agent._estimates.share(state, action)
            if self.watcher.watches and self.watcher.is_full():
                return


@contextlib.contextmanager
def _room_for(agent: Agent, longest: int) -> Iterator[None]:
    """While this lasts, an agent that keeps episodes does not cut them at its time limit."""
    episode: Any = getattr(agent, "episode", None)
    if not hasattr(episode, "longest"):
        yield
        return
    usual, episode.longest = episode.longest, longest
    try:
        yield
    finally:
        episode.longest = usual

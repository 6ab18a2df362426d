"""Trains an agent so that, at each checkpoint, it is what `learn` to that step would leave."""

import copy
import time
from collections.abc import Callable, Sequence

from gridworld_env.inspection import why_not_compilable

from ..training.agent import Agent
from ..training.step import Step
from ..training.watching import Watcher

Heartbeat = Callable[[int], None]
"""Is told of the steps taken, several times a second. It may raise to end the run."""

SLICE_SECONDS = 0.1
FIRST_SLICE = {"compiled": 100_000, "gymnasium": 1000}
WATCHED_STEPS = 100


def train(
    agent: Agent, checkpoints: Sequence[int], record: Callable[[Agent], None], beat: Heartbeat
) -> None:
    """Learn up to the last checkpoint, calling `record` at each."""
    if why_not_compilable(agent.env):
        agent.learn(checkpoints[-1], watcher=_Onlooker(agent, checkpoints, record, beat))
        record(agent)
        return
    size = FIRST_SLICE[agent.engine]
    for checkpoint in checkpoints:
        while agent.steps < checkpoint:
            steps, began = min(size, checkpoint - agent.steps), time.perf_counter()
            agent.learn(steps)
            size = 1 + int(steps * SLICE_SECONDS / (time.perf_counter() - began + 1e-9))
            beat(steps)
        record(agent)


class _Onlooker(Watcher):
    """Records from within one `learn`, for environments where a second would cut an episode."""

    def __init__(
        self,
        agent: Agent,
        checkpoints: Sequence[int],
        record: Callable[[Agent], None],
        beat: Heartbeat,
    ) -> None:
        self.agent, self.checkpoints = agent, set(checkpoints)
        self.record, self.beat = record, beat

    def stepped(self, step: Step) -> None:
        agent = self.agent
        if agent.steps in self.checkpoints:
            twin = copy.deepcopy(agent, {id(agent.env): agent.env, id(self): Watcher()})
            twin.cut_episode()  # As the end of `learn` does.
            self.record(twin)
        if (agent.steps + 1) % WATCHED_STEPS == 0:
            self.beat(WATCHED_STEPS)

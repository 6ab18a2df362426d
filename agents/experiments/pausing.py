"""Trains an agent so that, at each checkpoint, it is what `learn` to that step would leave."""

import copy
import itertools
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
    short = size = FIRST_SLICE[agent.engine]

    def pause(agent: Agent) -> None:
        beat(interval)
        record(agent)

    intervals = (end - start for start, end in itertools.pairwise([0, *checkpoints]))
    for interval, equal in itertools.groupby(intervals):
        count = len(list(equal))
        if 0 < interval <= short:  # A call to `learn` for each would cost more than its steps.
            agent.learn(count * interval, callback=pause, every=interval)
            continue
        for _ in range(count):
            size = _learn_in_slices(agent, interval, size, beat)
            record(agent)


def _learn_in_slices(agent: Agent, steps: int, size: int, beat: Heartbeat) -> int:
    """Start with a slice of `size` steps, and return the size that suits the agent's speed."""
    while steps:
        taken, began = min(size, steps), time.perf_counter()
        agent.learn(taken)
        size = 1 + int(taken * SLICE_SECONDS / (time.perf_counter() - began + 1e-9))
        steps -= taken
        beat(taken)
    return size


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

"""What an agent does, written down as it happens."""

import contextlib
import csv
import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pandas as pd

from ..files import replacing
from ..learners.model_based import ModelBased
from ..parts.step import NO_ACTION, Step
from ..training.agent import Agent
from ..training.watching import Watcher
from .columns import COLUMNS
from .names import Names


class Update(NamedTuple):
    """One row of a trace. `step` is the step of the agent's life in which it was made."""

    episode: int
    step: int
    cell: str
    action: str
    reward: float
    next_cell: str
    old_value: float
    target: float
    td_error: float
    step_size: float
    new_value: float


class _Counter(Watcher):
    """Numbers episodes and steps from 1. Unlike the agent, it counts episodes that were cut."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.episode = agent.episodes + (agent.episode_steps > 0)
        self.step = agent.steps

    def stepped(self, step: Step) -> None:
        self.episode += self.agent.episode_steps == 0
        self.step += 1


class Tracer(_Counter):
    """Hands each update to `write`. `action_name` says what to call a step's action."""

    def __init__(self, agent: Agent, write: Callable[[Update], object]) -> None:
        if isinstance(agent, ModelBased):
            raise ValueError(
                "ModelBased counts outcomes and makes no updates, so it has no trace; "
                "look at its model instead"
            )
        super().__init__(agent)
        self.write, self.names = write, Names(agent.env)
        self.action_name: Callable[[Step], str] = lambda step: self.names.actions[step.action]

    def updated(self, step: Step, old: float, target: float, step_size: float, new: float) -> None:
        names, action = self.names, self.action_name(step)
        reached = "end" if step.terminated else names.state(step.next_state)
        what = names.state(step.state), action, float(step.reward), reached
        numbers = map(float, (old, target, target - old, step_size, new))
        self.write(Update._make((self.episode, self.step, *what, *numbers)))


class Logger(_Counter):
    """Hands each step to `write`, as a row under `columns`."""

    def __init__(self, agent: Agent, write: Callable[[tuple[Any, ...]], object]) -> None:
        Names(agent.env).require_indices()
        super().__init__(agent)
        self.write = write
        # Where an episode is cut short, no later row shows the action that SARSA had chosen.
        self.columns = (*COLUMNS, "next_action") if agent.needs_next_action else COLUMNS

    def stepped(self, step: Step) -> None:
        super().stepped(step)
        row = self.episode, step.state, step.action, step.reward, step.next_state, step.terminated
        chosen = None if step.next_action == NO_ACTION else step.next_action
        self.write((*row, chosen) if self.agent.needs_next_action else row)


class Together(Watcher):
    """Several watchers as one."""

    def __init__(self, watchers: list[Watcher]) -> None:
        self.watchers = watchers

    def stepped(self, step: Step) -> None:
        for watcher in self.watchers:
            watcher.stepped(step)

    def updated(self, step: Step, old: float, target: float, step_size: float, new: float) -> None:
        for watcher in self.watchers:
            watcher.updated(step, old, target, step_size, new)


def trace(agent: Agent, steps: int | None = None, *, episodes: int | None = None) -> pd.DataFrame:
    """Train as `agent.learn` does, and return a row for each update that it made."""
    updates: list[Update] = []
    agent.learn(steps, episodes=episodes, watcher=Tracer(agent, updates.append))
    return trace_frame(updates)


def trace_frame(updates: list[Update]) -> pd.DataFrame:
    return pd.DataFrame(updates, columns=Update._fields)


def record(agent: Agent, steps: int | None = None, *, episodes: int | None = None) -> pd.DataFrame:
    """Train as `agent.learn` does, and return the transition log: a row for each step."""
    rows: list[tuple[Any, ...]] = []
    logger = Logger(agent, rows.append)
    agent.learn(steps, episodes=episodes, watcher=logger)
    frame = pd.DataFrame(rows, columns=logger.columns)
    return frame.astype({"next_action": "Int64"}) if agent.needs_next_action else frame


def write_log(
    agent: Agent,
    path: str | os.PathLike[str],
    steps: int | None = None,
    *,
    episodes: int | None = None,
) -> None:
    """Train as `agent.learn` does, writing the transition log to a CSV file row by row."""
    with logging_to(path, agent) as logger:
        agent.learn(steps, episodes=episodes, watcher=logger)


@contextlib.contextmanager
def logging_to(path: str | os.PathLike[str], agent: Agent) -> Iterator[Logger]:
    """A watcher that writes the log to `path`."""
    logger = Logger(agent, lambda row: writer.writerow(row))
    interrupt = None
    with replacing(path) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(logger.columns)
        try:
            yield logger
        except KeyboardInterrupt as error:
            interrupt = error  # The rows so far are worth keeping.
    if interrupt:
        raise interrupt

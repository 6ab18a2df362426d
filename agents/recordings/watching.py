"""What an agent does, written down as it happens. The rows wait in arrays, so this compiles."""

import contextlib
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from ..experiments.spreadsheets import inert
from ..files import PathLike, replacing
from ..names import Names
from ..parts.arrays import Floats
from ..parts.step import NO_ACTION, Step
from ..training.agent import Agent
from ..training.spaces import Numbering, is_finite
from ..training.subclasses import knows_chances
from ..training.watching import Watcher
from .steps import COLUMNS, Columns, log_frame, own_names

ROWS = 32_768  # Between two drains.
KINDS = {"reward": float, "terminated": bool, "chance": float, "scouted": bool}


class Tape(Watcher):
    """Numbers episodes and steps from 1. Unlike the agent, it counts episodes that were cut."""

    compiles = True

    def __init__(self, agent: Agent, width: int, write: Callable[[Floats], object]) -> None:
        agent._refresh()
        self.counters, self.scout, self.write = agent._counters, agent._scout, write
        self.episode, self.step = agent.episodes + (agent._counters.episode_steps > 0), agent.steps
        self.rows, self.count = np.empty((ROWS, width)), 0

    def stepped(self, step: Step) -> None:
        if self.counters.episode_steps == 0:
            self.episode += 1
        self.step += 1

    def is_full(self) -> bool:
        return self.count >= ROWS

    def drain(self) -> None:
        count, self.count = self.count, 0
        if count:
            self.write(self.rows[:count])


class Logger(Tape):
    """Hands the steps to `write`, as columns of indices, between two chunks."""

    def __init__(self, agent: Agent, write: Callable[[Columns], object]) -> None:
        require_finite(Names(agent.env, Numbering))
        super().__init__(agent, 9, lambda rows: write(_log_columns(rows, agent)))

    def stepped(self, step: Step) -> None:
        super().stepped(step)
        self.rows[self.count] = (
            float(self.episode),
            float(step.state),
            float(step.action),
            float(step.reward),
            float(step.next_state),
            1.0 if step.terminated else 0.0,
            float(step.chance),
            float(step.next_action),
            1.0 if self.scout is not None and self.scout.is_acting else 0.0,
        )
        self.count += 1


def record(agent: Agent, steps: int | None = None, *, episodes: int | None = None) -> pd.DataFrame:
    """Train as `agent.learn` does, and return the transition log: a row for each step."""
    blocks = [_log_columns(np.empty((0, 9)), agent)]
    agent.learn(steps, episodes=episodes, watcher=Logger(agent, blocks.append))
    columns = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    return log_frame(columns, Names(agent.env, Numbering))


def write_log(
    agent: Agent, path: PathLike, steps: int | None = None, *, episodes: int | None = None
) -> None:
    """Train as `agent.learn` does, writing the transition log to a CSV file as it goes."""
    with logging_to(path, agent) as logger:
        agent.learn(steps, episodes=episodes, watcher=logger)


@contextlib.contextmanager
def logging_to(path: PathLike, agent: Agent) -> Iterator[Logger]:
    """A watcher that writes the log to `path`. An error leaves the earlier file."""
    names, interrupt = Names(agent.env, Numbering), None
    logger = Logger(agent, lambda columns: file.write(_log_text(columns, names)))
    with replacing(path) as file:
        file.write(",".join(_log_columns(logger.rows[:0], agent)) + "\n")
        try:
            yield logger
        except KeyboardInterrupt as error:
            interrupt = error  # The rows so far are worth keeping.
    if interrupt:
        raise interrupt


def is_loggable(names: Names) -> bool:
    """Whether the observations can be held as indices."""
    return is_finite((names.env.unwrapped if names.shows_states else names.env).observation_space)


def require_finite(names: Names) -> None:
    if not is_loggable(names):
        space = names.env.observation_space
        raise ValueError(f"a log holds states as indices, and {space} is not discrete")


def _log_columns(rows: Floats, agent: Agent) -> Columns:
    """The columns of a `Logger`'s rows that say something for this agent."""
    wanted = {
        "chance": knows_chances(type(agent)),
        "next_action": agent.needs_next_action,  # No later row shows SARSA's, after a cut.
        "scouted": agent._scout is not None,
    }
    return {
        name: column.astype(KINDS.get(name, np.int64))
        for name, column in zip((*COLUMNS, *wanted), rows.T, strict=True)
        if wanted.get(name, True)
    }


def _log_text(columns: Columns, names: Names) -> str:
    """The rows as CSV. Spelling each distinct value once is several times faster than `to_csv`."""
    cells = []
    for name, column in columns.items():
        codes, distinct = pd.factorize(column)  # NaN gets the code -1.
        own, values = own_names(name, names), distinct.tolist()
        texts = [_quoted(own[index]) for index in values] if own else list(map(str, values))
        if name == "next_action" and NO_ACTION in values:
            texts[values.index(NO_ACTION)] = ""
        cells.append(np.array([*texts, ""], object)[codes].tolist())
    return "\n".join(map(",".join, zip(*cells, strict=True))) + "\n"


def _quoted(name: object) -> str:
    text = str(inert(name))
    return '"' + text.replace('"', '""') + '"' if set(text) & set(',"\r\n') else text

"""What an agent does, written down as it happens. The rows wait in arrays, so this compiles."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..compiling import compiled_as
from ..files import PathLike, replacing
from ..parts.step import UNKNOWN, Step
from ..planning.arrays import Flags, Floats
from ..training.agent import Agent
from ..training.watching import Watcher
from .names import Names
from .traces import ASCENT, UPDATE, trace_frame, updates_in
from .traces import Update as Update
from .writing import log_columns, log_frame, log_text

ROWS = 32_768  # Between two drains.
NO_PAIR = -1


def _cannot_grow(tape: Any) -> Callable[[Any], None]:
    def fail(tape: Any) -> None:
        raise OverflowError("too many updates in one step")  # Plain Python then takes that step.

    return fail


@compiled_as(_cannot_grow)
def _grow(tape: "Tape") -> None:
    tape.rows = np.concatenate([tape.rows, tape.rows])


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


class Tracer(Tape):
    """Keeps the updates for `frame`, or hands each to `write` between two chunks of steps."""

    _python_only = frozenset({"agent", "names", "blocks"})

    def __init__(self, agent: Agent, write: Callable[[Any], object] | None = None) -> None:
        if not agent.makes_updates:
            raise ValueError(
                f"{type(agent).__name__} counts outcomes and makes no updates, so it has no trace; "
                "look at its model instead"
            )
        super().__init__(agent, 12, self._keep)
        self.scouted_pair = NO_PAIR  # The scout's latest state and action, until that is updated.
        self.agent, self.names, self.write_update = agent, Names(agent.env), write
        self.blocks: list[Floats] = []
        self.bare_exits: Flags | None = None  # These two are for a replay.
        self.knows_actions = True
        self.compiles = agent.observations.is_finite  # type: ignore[misc]
        self.vectors: list[Any] | None = None if self.compiles else []
        # One step can bring an episode's updates, a gradient's, or as many as a setting says.
        self.longest_episode = 0
        counts = (min(value, 10**6) for value in agent.settings.values() if type(value) is int)
        self.spare = (
            64 + sum(counts) + agent.n_states * agent.n_actions * (not agent.learns_offline)
        )
        self.drain()

    def stepped(self, step: Step) -> None:
        super().stepped(step)
        if self.scout is not None and self.scout.is_acting:
            self.scouted_pair = step.state * self.scout.choices.n_actions + step.action

    def updated(self, step: Step, old: float, target: float, step_size: float, new: float) -> None:
        reached = -1.0 if step.terminated else self.number(step.next_state)
        state, action, reward = self.number(step.state), float(step.action), float(step.reward)
        self.add(UPDATE, state, action, reward, reached, old, target, step_size, new)

    def ascended(
        self, state: int, action: int, old: float, new: float, was: float, chance: float
    ) -> None:
        self.add(ASCENT, float(state), float(action), UNKNOWN, UNKNOWN, old, new, was, chance)

    def add(
        self,
        kind: float,
        state: float,
        action: float,
        reward: float,
        reached: float,
        a: float,
        b: float,
        c: float,
        d: float,
    ) -> None:
        if self.count == len(self.rows):
            _grow(self)
        when = float(self.episode), float(self.step)
        numbers = float(a), float(b), float(c), float(d)
        scouted = 0.0
        if (
            self.scout is not None
            and state * self.scout.choices.n_actions + action == self.scouted_pair
        ):
            scouted, self.scouted_pair = 1.0, NO_PAIR
        self.rows[self.count] = (kind, *when, state, action, reward, reached, *numbers, scouted)
        self.count += 1

    def number(self, state: Any) -> float:
        if self.vectors is None:
            return float(state)
        self.vectors.append(state[: vars(self.agent.observations)["n_features"]].copy())
        return len(self.vectors) - 1.0

    def is_full(self) -> bool:
        return self.count + self.most_in_a_step() > len(self.rows)

    def most_in_a_step(self) -> int:
        return self.spare + 2 * min(self.counters.episode_steps + 1, self.longest_episode)

    def drain(self) -> None:
        super().drain()
        self.longest_episode = getattr(getattr(self.agent, "episode", None), "longest", 0)
        if 2 * self.most_in_a_step() > len(self.rows):
            self.rows = np.empty((ROWS + 2 * self.most_in_a_step(), self.rows.shape[1]))

    def frame(self) -> pd.DataFrame:
        """The updates that have not been handed on."""
        rows, self.blocks = np.concatenate([self.rows[:0], *self.blocks]), []
        frame = trace_frame(
            rows, self.agent, self.names, self.vectors, self.bare_exits, self.knows_actions
        )
        if self.vectors:
            self.vectors.clear()
        return frame

    def _keep(self, rows: Floats) -> None:
        self.blocks.append(rows.copy())
        if self.write_update:
            for update in updates_in(self.frame()):
                self.write_update(update)


class Logger(Tape):
    """Hands the steps to `write`, as columns of indices, between two chunks."""

    def __init__(self, agent: Agent, write: Callable[[dict[str, Any]], object]) -> None:
        Names(agent.env).require_indices()
        super().__init__(agent, 9, lambda rows: write(log_columns(rows, agent)))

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


class Together(Watcher):
    """Several watchers as one."""

    def __init__(self, watchers: list[Watcher]) -> None:
        self.first, *others = watchers or [Watcher()]
        self.others = Together(others) if others else Watcher()
        self.compiles = self.first.compiles and self.others.compiles  # type: ignore[misc]

    def stepped(self, step: Step) -> None:
        self.first.stepped(step)
        self.others.stepped(step)

    def updated(self, step: Step, old: float, target: float, step_size: float, new: float) -> None:
        self.first.updated(step, old, target, step_size, new)
        self.others.updated(step, old, target, step_size, new)

    def ascended(
        self, state: int, action: int, old: float, new: float, was: float, chance: float
    ) -> None:
        self.first.ascended(state, action, old, new, was, chance)
        self.others.ascended(state, action, old, new, was, chance)

    def is_full(self) -> bool:
        return self.first.is_full() or self.others.is_full()

    def drain(self) -> None:
        try:
            self.first.drain()
        finally:
            self.others.drain()


def trace(agent: Agent, steps: int | None = None, *, episodes: int | None = None) -> pd.DataFrame:
    """Train as `agent.learn` does, and return a row for each update that it made."""
    tracer = Tracer(agent)
    agent.learn(steps, episodes=episodes, watcher=tracer)
    return tracer.frame()


def record(agent: Agent, steps: int | None = None, *, episodes: int | None = None) -> pd.DataFrame:
    """Train as `agent.learn` does, and return the transition log: a row for each step."""
    blocks = [log_columns(np.empty((0, 9)), agent)]
    agent.learn(steps, episodes=episodes, watcher=Logger(agent, blocks.append))
    columns = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    return log_frame(columns, Names(agent.env))


def write_log(
    agent: Agent, path: PathLike, steps: int | None = None, *, episodes: int | None = None
) -> None:
    """Train as `agent.learn` does, writing the transition log to a CSV file as it goes."""
    with logging_to(path, agent) as logger:
        agent.learn(steps, episodes=episodes, watcher=logger)


@contextlib.contextmanager
def logging_to(path: PathLike, agent: Agent) -> Iterator[Logger]:
    """A watcher that writes the log to `path`. An error leaves the earlier file."""
    names, interrupt = Names(agent.env), None
    logger = Logger(agent, lambda columns: file.write(log_text(columns, names)))
    with replacing(path) as file:
        file.write(",".join(log_columns(logger.rows[:0], agent)) + "\n")
        try:
            yield logger
        except KeyboardInterrupt as error:
            interrupt = error  # The rows so far are worth keeping.
    if interrupt:
        raise interrupt

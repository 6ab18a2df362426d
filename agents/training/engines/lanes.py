"""The loop in which a few runs take turns, and note their own checkpoints. It is always compiled.

One run's steps each wait for the one before. Those of several runs overlap in the processor.
"""

import numpy as np

from ...compiling import Compilable, in_copy
from ...parts.arrays import Floats, Integers
from ...parts.step import UNKNOWN
from ..rule import Rule
from .loop import NEVER
from .sampling import TableEngine

LANES = 8
NO_ENTRY = -1


class Lane(Compilable):
    """One run, whose steps come in two halves. Each half finds the other's result long ready."""

    def __init__(self, engine: TableEngine) -> None:
        self.engine, self.mark, self.due_step, self.due_episode = engine, 0, 0, 0
        self.state, self.action, self.chance, self.entry = 0, 0, UNKNOWN, NO_ENTRY
        engine.agent._choices.is_batched = True

    def act(self, by_episode: bool) -> bool:
        """Learn from the last step, and choose an action unless a checkpoint is due."""
        engine, counters = self.engine, self.engine.counters
        if self.entry != NO_ENTRY:
            outcome = engine.outcome(self.entry)
            engine.learn(engine.complete(self.state, self.action, self.chance, outcome))
        if counters.steps >= self.due_step or (
            by_episode and counters.episodes >= self.due_episode
        ):
            self.entry = NO_ENTRY
            return False
        self.state = counters.state if counters.episode_steps > 0 else engine.reset()
        self.action, self.chance = engine.decide(self.state)
        return True

    def step(self) -> None:
        """Take that action."""
        self.entry = self.engine.pick(self.state, self.action)


class Notes(Compilable):
    """What is noted at each of some marks of some runs, in flat arrays."""

    _counts_from_zero = True

    def __init__(self, runs: int, marks: int, n_states: int) -> None:
        self.n_marks = marks
        self.steps, self.episodes = np.empty((2, runs * marks), np.int64)
        self.total_return, self.regret = np.empty((2, runs * marks))
        self.policy = np.empty(runs * marks * n_states, np.int64)
        self.values = np.empty(runs * marks * n_states)

    def note(self, run: int, mark: int, agent: Rule, costs: Floats) -> None:
        at, regret, counts = run * self.n_marks + mark, 0.0, agent.visit_counts
        for state in range(agent.n_states):
            cell = at * agent.n_states + state
            self.policy[cell], self.values[cell] = agent._action_and_value(state)
            for action in range(agent.n_actions):
                count, cost = counts[state, action], costs[state, action]
                regret += count * (cost if count else 0.0)  # A cost may be infinite.
        self.steps[at], self.episodes[at] = agent.steps, agent.episodes
        self.total_return[at], self.regret[at] = agent.total_return, regret


class Batch(Compilable):
    """Takes the first `count` copies of `lane` through `marks`. A finished run makes way."""

    _counts_from_zero = True

    def __init__(
        self, lane: Lane, notes: Notes, marks: Integers, costs: Floats, by_episode: bool, most: int
    ) -> None:
        self.lane, self.notes, self.marks, self.costs = lane, notes, marks, costs
        self.by_episode, self.most_steps = by_episode, most
        self.runs = np.arange(LANES)  # The first `busy` are taking turns.
        self.busy = self.started = 0

    def run(self, rounds: int, count: int) -> None:
        runs, busy, by_episode = self.runs, self.busy, self.by_episode
        while rounds > 0 and busy > 0:
            rounds, turn = rounds - 1, 0
            while turn < busy:
                if in_copy(self.lane, runs[turn]).act(by_episode):
                    turn += 1
                else:
                    busy = self.reach_mark(turn, busy, count)
            for turn in range(busy):
                in_copy(self.lane, runs[turn]).step()
        self.busy = busy

    def _title(self) -> str:
        return self.lane.engine._title()

    def reach_mark(self, turn: int, busy: int, count: int) -> int:
        """Note a checkpoint, unless the run has only begun. Returns how many are still busy."""
        lane = in_copy(self.lane, self.runs[turn])
        if lane.mark > 0:
            self.notes.note(self.runs[turn], lane.mark - 1, lane.engine.agent, self.costs)
        if lane.mark < len(self.marks):
            due = self.marks[lane.mark]
            lane.due_step, lane.due_episode = (
                (self.most_steps, due) if self.by_episode else (due, NEVER)
            )
            lane.mark += 1
            return busy
        lane.mark = 0  # It is due at once, when it is given further marks.
        if self.started < count:
            self.runs[turn] = self.started
            self.started += 1
            return busy
        self.runs[turn] = self.runs[busy - 1]
        return busy - 1

"""The loop in which a few runs take turns, and note their own checkpoints. It is always compiled.

One run's steps each wait for the one before. Those of several runs overlap in the processor.
"""

from typing import Any

import numpy as np

from ..compiling import Compilable, in_copy
from ..parts.arrays import Floats, Integers
from ..parts.step import Step
from .engines import NEVER, Engine

LANES = 8


class Lane(Compilable):
    """One run. A step that it has taken waits for its next turn to be learned from.

    By then the step's outcome is at hand, so the rule's branches on it cost little.
    """

    def __init__(self, engine: Engine) -> None:
        self.engine, self.mark, self.due_step, self.due_episode = engine, 0, 0, 0
        self.has_step, engine.agent._choices.takes_turns = False, True
        self.state, self.action, self.next_state, self.next_action = 0, 0, 0, 0
        self.reward, self.chance, self.terminated, self.truncated = 0.0, 0.0, False, False

    def take_turn(self, by_episode: bool) -> bool:
        """Learn from the last step, and take the next unless a checkpoint is due."""
        engine, tally = self.engine, self.engine.tally
        if self.has_step:
            moved = self.state, self.action, self.reward, self.next_state
            engine.learn(
                Step(*moved, self.terminated, self.truncated, self.next_action, self.chance)
            )
        if tally.steps >= self.due_step or (by_episode and tally.episodes >= self.due_episode):
            self.has_step = False
            return False
        step, self.has_step = engine.take_step(), True
        self.state, self.action, self.reward, self.next_state = step[:4]
        self.terminated, self.truncated, self.next_action, self.chance = step[4:]
        return True


class Sheet(Compilable):
    """What is noted at each of some marks of some runs, in flat arrays."""

    counts_from_zero = True

    def __init__(self, runs: int, marks: int, n_states: int) -> None:
        self.n_marks = marks
        self.steps, self.episodes = np.empty((2, runs * marks), np.int64)
        self.total_return, self.regret = np.empty((2, runs * marks))
        self.policy = np.empty(runs * marks * n_states, np.int64)
        self.values = np.empty(runs * marks * n_states)

    def note(self, run: int, mark: int, agent: Any, costs: Floats) -> None:
        at, regret, counts = run * self.n_marks + mark, 0.0, agent.visit_counts
        for state in range(agent.n_states):
            cell = at * agent.n_states + state
            self.policy[cell], self.values[cell] = agent._verdict(state)
            for action in range(agent.n_actions):
                count, cost = counts[state, action], costs[state, action]
                regret += count * (cost if count else 0.0)  # A cost may be infinite.
        self.steps[at], self.episodes[at] = agent.steps, agent.episodes
        self.total_return[at], self.regret[at] = agent.total_return, regret


class Turns(Compilable):
    """Takes the first `count` copies of `lane` through `marks`. A finished run makes way."""

    counts_from_zero = True

    def __init__(
        self, lane: Lane, sheet: Sheet, marks: Integers, costs: Floats, by_episode: bool, most: int
    ) -> None:
        self.lane, self.sheet, self.marks, self.costs = lane, sheet, marks, costs
        self.by_episode, self.most_steps = by_episode, most
        self.runs = np.arange(LANES)  # The first `busy` are taking turns.
        self.busy = self.started = self.turn = 0

    def run(self, turns: int, count: int) -> None:
        runs, turn, busy, by_episode = self.runs, self.turn, self.busy, self.by_episode
        while turns > 0:
            turns -= 1
            if not in_copy(self.lane, runs[turn]).take_turn(by_episode):
                busy = self.reach_mark(turn, busy, count)
                if busy == 0:
                    break
            turn = turn + 1 if turn + 1 < busy else 0
        self.turn, self.busy = turn, busy

    def reach_mark(self, turn: int, busy: int, count: int) -> int:
        """Note a checkpoint, unless the run has only begun. Returns how many are still busy."""
        lane = in_copy(self.lane, self.runs[turn])
        if lane.mark > 0:
            self.sheet.note(self.runs[turn], lane.mark - 1, lane.engine.agent, self.costs)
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

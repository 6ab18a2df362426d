"""Trains many seeds of one agent in machine code, with no Python between their checkpoints."""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, cast

import numpy as np

from gridworld_env.jit import why_no_compiler

from ..compiling import Call, Compilable, CompileError, Copies, compile_side_by_side, obstacle
from ..parts.arrays import Floats, Integers
from ..parts.draws import AGENT, ENVIRONMENT, Draws, first_positions
from .agent import Agent
from .compilation import SECONDS_TO_COMPILE, SECONDS_TO_LOAD, has_users_code
from .engines import NEVER
from .own_code import definer, is_users
from .pacing import GROWTH, STRETCH_SECONDS
from .sampling import TableEngine
from .turns import LANES, Lane, Sheet, Turns

Maker = Callable[[int], Agent]
BLOCK_BYTES = 4 << 20  # For the checkpoints of a block, and again for its runs.
MOST_BYTES = 256 << 20  # Past this, fewer runs take turns.
PLAIN_STEPS_PER_SECOND = 150_000


class Checkpoints(NamedTuple):
    """Some marks of some runs. Each array is indexed by run, mark and, if it has one, state."""

    runs: slice  # Positions among the seeds.
    marks: slice
    agent: Agent  # An untrained one of the same kind.
    steps: Integers
    episodes: Integers
    total_return: Floats
    regret: Floats
    policy: Integers | None  # None for a predictor.
    values: Floats


def has_lanes(agent: Agent, total_steps: int) -> bool:
    """Whether `train_seeds` can train agents like this new one, and that pays for so many steps."""
    if why_no_compiler() or (turns := _example(agent)) is None:
        return False
    call, seconds = Call(turns), total_steps / PLAIN_STEPS_PER_SECOND
    wait = SECONDS_TO_LOAD if call.is_cached else SECONDS_TO_COMPILE
    if seconds < wait and not (call.is_ready or agent._trainer.compilation.insists):
        return False
    if has_users_code(agent):
        try:
            return not obstacle(call.record) and bool(call.open())
        except CompileError:
            return False
    return True


def warm_up(makers: Iterable[Maker], done: Callable[[], object] = lambda: None) -> bool:
    """Compile, side by side, what each of these agents will need for a sweep.

    Runs that cannot take turns keep Python busy, so other processes may meanwhile go on compiling
    for the rest. Returns whether they do.
    """
    single: list[Compilable] = []
    in_turns: list[Compilable] = []
    for agent in (make(0) for make in makers):
        if agent._trainer.choice == "gymnasium" or not agent._trainer.follows_table():
            done()
        elif turns := _example(agent):
            in_turns.append(turns)
        else:
            single.append(agent._trainer.engine_for(agent))
    return compile_side_by_side(single or in_turns, in_turns if single else [], done)


def train_seeds(
    make: Maker,
    seeds: Sequence[int],
    marks: Sequence[int],
    *,
    by: Literal["steps", "episodes"] = "steps",
    max_steps: int | None = None,
    costs: Floats | None = None,
    progress: Callable[[int], object] | None = None,
) -> Iterator[Checkpoints]:
    """Train `make(seed)` for each seed, exactly as its `learn` would, noting each rising mark.

    The agents may differ only in their seeds. With marks by episode, a run stops for good at
    `max_steps`. Regret sums the (S, A) `costs`, and is NaN without them. `progress` is told of the
    steps since its last call, some times a second, and may raise.
    """
    if not (len(seeds) and len(marks)):
        return
    job = _Job(make, seeds[0], by == "episodes", max_steps, costs, progress)
    mark_bytes = 32 + 16 * job.agent.n_states
    n_runs = BLOCK_BYTES // max(job.run_bytes, mark_bytes * len(marks)) // LANES * LANES
    n_runs = max(n_runs, min(LANES, MOST_BYTES // job.run_bytes), 1)
    n_marks = max(1, BLOCK_BYTES // (mark_bytes * n_runs))
    for runs in _slices(len(seeds), n_runs):
        batch = _Batch(job, seeds[runs])
        for noted in _slices(len(marks), n_marks):
            sheet = batch.reach(np.array(marks[noted], np.int64))
            shape = len(batch.seeds), sheet.n_marks
            yield Checkpoints(
                runs,
                noted,
                job.agent,
                sheet.steps.reshape(shape),
                sheet.episodes.reshape(shape),
                sheet.total_return.reshape(shape),
                np.full(shape, np.nan) if costs is None else sheet.regret.reshape(shape),
                None if job.agent.predicts else sheet.policy.reshape(*shape, -1),
                sheet.values.reshape(*shape, -1),
            )


class _Job:
    """What all runs of a call to `train_seeds` have in common."""

    def __init__(
        self,
        make: Maker,
        seed: int,
        by_episode: bool,
        max_steps: int | None,
        costs: Floats | None,
        progress: Callable[[int], object] | None,
    ) -> None:
        self.make, self.agent, self.progress = make, make(seed), progress or (lambda steps: None)
        if (example := _example(self.agent)) is None:
            raise ValueError(f"the runs of {type(self.agent).__name__} cannot take turns")
        self.turns, self.rounds = example, 512
        example.by_episode, example.most_steps = by_episode, min(max_steps or NEVER, NEVER)
        if costs is not None:
            example.costs = np.array(costs, np.float64, order="C").reshape(example.costs.shape)
        self.shared = [example, example.sheet]
        self.run_bytes = Copies([example]).private_bytes(self.shared)
        # Unless something has drawn from them, a seed fixes only where these streams start.
        draws = self.agent._choices.draws, self.agent._trainer.draws
        self.streams: list[tuple[Draws, int]] = list(zip(draws, (AGENT, ENVIRONMENT), strict=True))
        self.is_repeatable = not (is_users(type(self.agent)) or "rng" in vars(self.agent)) and all(
            draws.position == first_positions([seed], stream)[0] for draws, stream in self.streams
        )

    def copies(self, seeds: Sequence[int]) -> Copies:
        if self.is_repeatable:
            copies = Copies([self.turns]).repeated(len(seeds), self.shared)
            for draws, stream in self.streams:
                copies.column(draws, "position")[:] = first_positions(list(seeds), stream)
            return copies
        first = self.turns
        rest = first.sheet, first.marks, first.costs, first.by_episode, first.most_steps
        return Copies([Turns(_lane(self.make(seed)), *rest) for seed in seeds])


class _Batch:
    """As many runs as are held in memory at once."""

    def __init__(self, job: _Job, seeds: Sequence[int]) -> None:
        self.job, self.seeds, self.steps = job, seeds, 0
        self.copies = job.copies(seeds)
        self.agents: list[Agent] = []

    def reach(self, marks: Integers) -> Sheet:
        sheet = Sheet(len(self.seeds), len(marks), self.job.agent.n_states)
        if self.agents or not self.take_turns(sheet, marks):
            self.go_one_by_one(sheet, marks)
        return sheet

    def take_turns(self, sheet: Sheet, marks: Integers) -> bool:
        """Returns False if a run has met something that only `learn` can settle."""
        job, copies, count = self.job, self.copies, len(self.seeds)
        turns: Any = copies.things[0]
        vars(turns.sheet).update(vars(sheet))
        turns.marks, turns.runs = marks, np.arange(LANES)
        turns.busy = turns.started = min(count, LANES)
        copies.renew([turns, turns.sheet])
        while copies.column(turns, "busy")[0]:
            began = time.perf_counter()
            try:
                copies.run(job.rounds, count)
            except Exception:
                return False
            if copies.column(turns, "busy")[0]:
                rate = job.rounds / (time.perf_counter() - began + 1e-9)
                job.rounds = 1 + min(int(rate * STRETCH_SECONDS), GROWTH * job.rounds)
            self.report(int(copies.column(turns.lane.engine.tally, "steps").sum()))
        return True

    def go_one_by_one(self, sheet: Sheet, marks: Integers) -> None:
        job, turns = self.job, self.job.turns
        self.agents = self.agents or list(map(job.make, self.seeds))

        def report(_: object) -> None:
            self.report(sum(agent.steps for agent in self.agents))

        for (run, agent), (at, mark) in itertools.product(enumerate(self.agents), enumerate(marks)):
            steps, episodes = (turns.most_steps, mark) if turns.by_episode else (mark, NEVER)
            more = {"steps": steps - agent.steps, "episodes": episodes - agent.episodes}
            agent.learn(**more, callback=report, every=100_000)
            sheet.note(run, at, agent, turns.costs)
        report(None)

    def report(self, steps: int) -> None:
        self.job.progress(max(0, steps - self.steps))
        self.steps = max(steps, self.steps)


def _example(agent: Agent) -> Turns | None:
    """Turns for one new agent; None if its runs cannot take them."""
    trainer, cls = agent._trainer, type(agent)
    if trainer.choice == "gymnasium" or not trainer.follows_table() or agent.steps:
        return None
    shown = ["values"] if agent.predicts else ["values", "policy"]
    if not hasattr(cls, "_verdict") or is_users(definer(cls, "prepare")):
        return None
    if not all(issubclass(definer(cls, "_verdict"), definer(cls, name)) for name in shown):
        return None
    if agent.prepare(NEVER) < NEVER:
        return None
    costs, sheet = np.zeros((agent.n_states, agent.n_actions)), Sheet(1, 1, agent.n_states)
    return Turns(_lane(agent), sheet, np.zeros(1, np.int64), costs, False, NEVER)


def _lane(agent: Agent) -> Lane:
    agent._refresh()
    agent.prepare(NEVER)
    return Lane(cast(TableEngine, agent._trainer.engine_for(agent)))


def _slices(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]

"""Trains many seeds of one agent in machine code, with no Python between their checkpoints."""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, cast

import numpy as np

from gridworld_env.jit import why_no_compiler

from ..compiling import Call, Compilable, CompileError, Copies, compile_side_by_side, obstacle
from ..parts.arrays import Floats, Integers
from ..parts.rng import AGENT, ENVIRONMENT, Rng, first_positions
from .agent import Agent
from .engines.compilation import has_users_code, is_worth_compiling
from .engines.lanes import LANES, Batch, Lane, Notes
from .engines.loop import NEVER
from .engines.pacing import next_chunk
from .engines.sampling import TableEngine
from .rule import Rule
from .subclasses import definer, is_users

Maker = Callable[[int], Agent]
BLOCK_BYTES = 4 << 20  # For the checkpoints of a block, and again for its runs.
MOST_BYTES = 256 << 20  # Past this, fewer runs are batched.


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


def can_batch(agent: Agent, total_steps: int) -> bool:
    """Whether `train_seeds` can train agents like this new one, and that pays for so many steps."""
    if why_no_compiler() or (batch := _example(agent)) is None:
        return False
    call = Call(batch)
    if not (agent._trainer.compilation.insists or is_worth_compiling(agent, total_steps, call)):
        return False
    if has_users_code(agent):
        try:
            return not obstacle(call.record) and bool(call.open())
        except CompileError:
            return False
    return True


def precompile(makers: Iterable[Maker], done: Callable[[], object] = lambda: None) -> bool:
    """Compile, side by side, what each of these agents will need for a sweep.

    Runs that cannot be batched keep Python busy, so other processes may meanwhile go on compiling
    for the rest. Returns whether they do.
    """
    single: list[Compilable] = []
    batched: list[Compilable] = []
    for agent in (make(0) for make in makers):
        if agent._trainer.choice == "gymnasium" or not agent._trainer.follows_table():
            done()
        elif batch := _example(agent):
            batched.append(batch)
        else:
            single.append(agent._trainer.engine_for(agent))
    return compile_side_by_side(single or batched, batched if single else [], done)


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
        block = _Block(job, seeds[runs])
        for noted in _slices(len(marks), n_marks):
            notes = block.reach(np.array(marks[noted], np.int64))
            shape = len(block.seeds), notes.n_marks
            yield Checkpoints(
                runs,
                noted,
                job.agent,
                notes.steps.reshape(shape),
                notes.episodes.reshape(shape),
                notes.total_return.reshape(shape),
                np.full(shape, np.nan) if costs is None else notes.regret.reshape(shape),
                None if job.agent.predicts else notes.policy.reshape(*shape, -1),
                notes.values.reshape(*shape, -1),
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
            raise ValueError(f"the runs of {type(self.agent).__name__} cannot be batched")
        self.batch, self.rounds = example, 512
        example.by_episode, example.most_steps = by_episode, min(max_steps or NEVER, NEVER)
        if costs is not None:
            example.costs = np.array(costs, np.float64, order="C").reshape(example.costs.shape)
        self.shared = [example, example.notes]
        self.run_bytes = Copies([example]).private_bytes(self.shared)
        # Unless something has drawn from them, a seed fixes only where these streams start.
        rngs = self.agent._choices.rng, self.agent._trainer.rng
        self.streams: list[tuple[Rng, int]] = list(zip(rngs, (AGENT, ENVIRONMENT), strict=True))
        self.is_repeatable = not (is_users(type(self.agent)) or "rng" in vars(self.agent)) and all(
            rng.position == first_positions([seed], stream)[0] for rng, stream in self.streams
        )

    def copies(self, seeds: Sequence[int]) -> Copies:
        if self.is_repeatable:
            copies = Copies([self.batch]).repeated(len(seeds), self.shared)
            for rng, stream in self.streams:
                copies.column(rng, "position")[:] = first_positions(list(seeds), stream)
            return copies
        first = self.batch
        rest = first.notes, first.marks, first.costs, first.by_episode, first.most_steps
        return Copies([Batch(_lane(self.make(seed)), *rest) for seed in seeds])


class _Block:
    """As many runs as are held in memory at once."""

    def __init__(self, job: _Job, seeds: Sequence[int]) -> None:
        self.job, self.seeds, self.steps = job, seeds, 0
        self.copies = job.copies(seeds)
        self.agents: list[Agent] = []

    def reach(self, marks: Integers) -> Notes:
        notes = Notes(len(self.seeds), len(marks), self.job.agent.n_states)
        if self.agents or not self.run_together(notes, marks):
            self.run_one_by_one(notes, marks)
        return notes

    def run_together(self, notes: Notes, marks: Integers) -> bool:
        """Returns False if a run has met something that only `learn` can settle."""
        job, copies, count = self.job, self.copies, len(self.seeds)
        batch = cast(Batch, copies.things[0])
        vars(batch.notes).update(vars(notes))
        batch.marks, batch.runs = marks, np.arange(LANES)
        batch.busy = batch.started = min(count, LANES)
        copies.renew([batch, batch.notes])
        while copies.column(batch, "busy")[0]:
            began = time.perf_counter()
            try:
                copies.run(job.rounds, count)
            except Exception:
                return False
            if copies.column(batch, "busy")[0]:
                job.rounds = next_chunk(job.rounds, job.rounds, time.perf_counter() - began)
            self.report(int(copies.column(batch.lane.engine.counters, "steps").sum()))
        return True

    def run_one_by_one(self, notes: Notes, marks: Integers) -> None:
        job, batch = self.job, self.job.batch
        self.agents = self.agents or list(map(job.make, self.seeds))

        def report(_: object) -> None:
            self.report(sum(agent.steps for agent in self.agents))

        for (run, agent), (at, mark) in itertools.product(enumerate(self.agents), enumerate(marks)):
            steps, episodes = (batch.most_steps, mark) if batch.by_episode else (mark, NEVER)
            more = {"steps": steps - agent.steps, "episodes": episodes - agent.episodes}
            agent.learn(**more, callback=report, every=100_000)
            notes.note(run, at, agent, batch.costs)
        report(None)

    def report(self, steps: int) -> None:
        self.job.progress(max(0, steps - self.steps))
        self.steps = max(steps, self.steps)


def _example(agent: Agent) -> Batch | None:
    """A batch of one new agent; None if its runs cannot be batched."""
    trainer, cls = agent._trainer, type(agent)
    if trainer.choice == "gymnasium" or not trainer.follows_table() or agent.steps:
        return None
    shown = ["values"] if agent.predicts else ["values", "policy"]
    base = definer(cls, "_action_and_value")
    if base is Rule or is_users(definer(cls, "prepare")):
        return None
    if not all(issubclass(base, definer(cls, name)) for name in shown):
        return None
    if agent.prepare(NEVER) < NEVER:
        return None
    costs, notes = np.zeros((agent.n_states, agent.n_actions)), Notes(1, 1, agent.n_states)
    return Batch(_lane(agent), notes, np.zeros(1, np.int64), costs, False, NEVER)


def _lane(agent: Agent) -> Lane:
    agent._refresh()
    agent.prepare(NEVER)
    return Lane(cast(TableEngine, agent._trainer.engine_for(agent)))


def _slices(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]

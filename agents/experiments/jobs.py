"""A job is some seeds of one setup. It gives their rows, or says why not."""

import contextlib
import traceback
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from ..planning.arrays import Floats
from .agents import train_agent
from .batches import train_batch
from .generators import own_generators
from .outside import train_outside
from .runs import Heartbeat, Run
from .setups import Setup

Way = Literal["plain", "compiled", "batch"]


class Job(NamedTuple):
    setup: int  # Its place in the sweep's list.
    seeds: Sequence[int]
    way: Way


class Failure(NamedTuple):
    """An exception as text, which any worker can send back."""

    error: str
    traceback: str

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        return cls(f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error)))


class Outcome(NamedTuple):
    setup: int
    seeds: Sequence[int]
    result: Floats | Failure  # Measures by seed and checkpoint, or what went wrong in each seed.


def run_job(setup: Setup, job: Job, beat: Heartbeat = lambda steps: None) -> list[Outcome]:
    if job.way == "batch":
        with contextlib.suppress(Exception):  # One by one, only the seeds that fail are lost.
            return [Outcome(job.setup, job.seeds, train_batch(setup, job.seeds, beat))]
    return [Outcome(job.setup, [seed], _run(setup, job.way, seed, beat)) for seed in job.seeds]


def _run(setup: Setup, way: Way, seed: int, beat: Heartbeat) -> Floats | Failure:
    run = Run(setup, seed, beat)
    try:
        with own_generators(seed) if way == "plain" else contextlib.nullcontext():
            if setup.entry.kind == "agent":
                train_agent(run, compiles_first=way != "plain" or setup.plan.timed)
            else:
                train_outside(run)
    except (Exception, SystemExit) as error:
        return Failure.of(error)
    return np.array([run.rows], float)

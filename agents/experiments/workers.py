"""Decides where runs take place: here, on threads, or on whatever else joblib offers."""

import contextlib
import functools
import pickle
import time
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import joblib

from .pausing import Heartbeat
from .runs import Experiment, Failure, Job, Outcome

TRIAL_SECONDS = 0.25  # Spent in this process, to see how long the rest would take.
WORTH_PROCESSES = 6.0  # The seconds of work left that repay starting them.


class _Abandoned(BaseException):
    """Ends a run from outside. It is no `Exception`, which would count as the run's failure."""


class Workers:
    """Fills `outcomes` as runs finish, so that an interruption loses only those under way."""

    def __init__(self, experiment: Experiment, n_jobs: int | None) -> None:
        self.experiment, self.n_jobs = experiment, n_jobs
        self.outcomes: dict[Job, Outcome] = {}
        self.on_steps: Heartbeat = lambda steps: None
        self._stopped = False

    def run(self, jobs: Sequence[Job], threadable: Collection[int]) -> None:
        """Run the jobs. `threadable` holds the setups that spend their time without the GIL."""
        try:
            if joblib.effective_n_jobs(self.n_jobs) == 1:
                self._here(jobs, self._beat)
            elif _backend_was_chosen():
                uses_threads = getattr(_backend("threads"), "uses_threads", False)
                (self._on_threads if uses_threads else self._elsewhere)(jobs)
            else:
                self._on_threads([job for job in jobs if job.setup in threadable])
                self._here_unless_long([job for job in jobs if job.setup not in threadable])
        finally:
            self._stopped = True

    def _beat(self, steps: int) -> None:
        if self._stopped:
            raise _Abandoned
        self.on_steps(steps)

    def _here(self, jobs: Iterable[Job], beat: Heartbeat) -> None:
        for job in jobs:
            self.outcomes[job] = self.experiment.run(job, beat)

    def _on_threads(self, jobs: Sequence[Job]) -> None:
        waiting = iter(jobs)  # Shared: a task for each run would cost more than a short run.

        def work() -> None:
            with contextlib.suppress(_Abandoned):
                self._here(waiting, self._beat)

        count = min(joblib.effective_n_jobs(self.n_jobs), len(jobs))
        if count:
            joblib.Parallel(count, prefer="threads")(joblib.delayed(work)() for _ in range(count))

    def _here_unless_long(self, jobs: Sequence[Job]) -> None:
        """Threads would only fight over the GIL, and processes take seconds to start."""
        length = self.experiment.checkpoints[-1]
        began, done = time.perf_counter(), 0

        def beat(steps: int) -> None:
            nonlocal done
            self._beat(steps)
            done += steps
            spent, left = time.perf_counter() - began, len(jobs) * length - done
            if spent > TRIAL_SECONDS and left > length and spent * left > WORTH_PROCESSES * done:
                raise _Abandoned

        try:
            self._here(jobs, beat)
        except _Abandoned:
            unfinished = [job for job in jobs if job not in self.outcomes]
            self.on_steps((len(jobs) - len(unfinished)) * length - done)
            self._elsewhere(unfinished)

    def _elsewhere(self, jobs: Sequence[Job]) -> None:
        streams = _backend("processes").supports_return_generator
        parallel = joblib.Parallel(
            self.n_jobs, return_as="generator_unordered" if streams else "list"
        )
        try:
            parcel = cloudpickle.dumps(self.experiment)
            for job, outcome in parallel(joblib.delayed(_run_parcel)(parcel, job) for job in jobs):
                self.outcomes[job] = outcome
                self.on_steps(self.experiment.checkpoints[-1])
        except Exception as error:  # A worker died, say. What has arrived is still good.
            self.outcomes = dict.fromkeys(jobs, Failure.of(error)) | self.outcomes


def _run_parcel(parcel: bytes, job: Job) -> tuple[Job, Outcome]:
    return job, _unpacked(parcel).run(job)


@functools.lru_cache(maxsize=1)
def _unpacked(parcel: bytes) -> Experiment:
    """Once for each worker, which then keeps its scores and the machine code of users' classes."""
    experiment: Experiment = pickle.loads(parcel)
    return experiment


def _backend(prefer: str) -> Any:
    return joblib.parallel.get_active_backend(prefer=prefer)[0]


def _backend_was_chosen() -> bool:
    """Whether `joblib.parallel_config` names a backend, which then overrides any preference."""
    return type(_backend("threads")) is type(_backend("processes"))

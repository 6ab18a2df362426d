"""Decides where runs take place: here, on threads, or on whatever else joblib offers."""

import contextlib
import functools
import importlib.util
import pickle
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import joblib

from ..training.settings import one_of
from .generators import pack
from .jobs import Failure, Job, Outcome, run_job
from .setups import Setup

BACKENDS = {"threads": "threading", "processes": "loky", "dask": "dask"}
# Starting processes takes seconds, and our agents take about this many plain steps in that time.
STEPS_WORTH_PROCESSES = 500_000


class _Abandoned(BaseException):
    """Ends a run from outside. It is no `Exception`, which would count as the run's failure."""


def choose_backend(name: str | None, n_jobs: int | None) -> contextlib.AbstractContextManager[Any]:
    """While this lasts, joblib uses the backend of this name, if one is given."""
    if name is None:
        return contextlib.nullcontext()
    if one_of(*BACKENDS)(name, "backend") == "dask" and not importlib.util.find_spec("distributed"):
        raise ImportError('backend="dask" needs Dask: run pip install "gridworld-rl[dask]"')
    return joblib.parallel_config(BACKENDS[name], n_jobs=n_jobs or -1)  # type: ignore[no-any-return]


class Workers:
    """Hands on each outcome as it arrives, so that an interruption loses only those under way."""

    def __init__(
        self,
        setups: Sequence[Setup],
        n_jobs: int | None,
        deliver: Callable[[Outcome], None],
        advance: Callable[[int], object],
    ) -> None:
        self.setups, self.n_jobs, self.plan = setups, n_jobs, setups[0].plan
        self.deliver, self.advance = deliver, advance
        self._stopped = False

    def run(self, jobs: Sequence[Job]) -> None:
        try:
            if joblib.effective_n_jobs(self.n_jobs) == 1:
                self._here(jobs)
            elif _backend_was_chosen():
                uses_threads = getattr(_backend("threads"), "uses_threads", False)
                (self._on_threads if uses_threads else self._elsewhere)(jobs)
            else:  # Only compiled code lets go of the GIL.
                self._on_threads([job for job in jobs if job.way != "plain"])
                plain = [job for job in jobs if job.way == "plain"]
                (self._elsewhere if self._repay_processes(plain) else self._here)(plain)
        finally:
            self._stopped = True

    def _repay_processes(self, jobs: Sequence[Job]) -> bool:
        """Nothing is known of the speed of outside code, and it is often slow."""
        has_outside_code = any(self.setups[job.setup].entry.kind != "agent" for job in jobs)
        steps = sum(len(job.seeds) for job in jobs) * self.plan.likely_steps
        return len(jobs) > 1 and (has_outside_code or steps >= STEPS_WORTH_PROCESSES)

    def _here(self, jobs: Iterable[Job]) -> None:
        told = 0

        def beat(steps: int) -> None:
            nonlocal told
            if self._stopped:
                raise _Abandoned
            if self.plan.unit == "steps":
                told += steps
                self.advance(steps)

        for job in jobs:
            told = 0
            beat(0)
            outcomes = run_job(self.setups[job.setup], job, beat)
            self._finish(job, outcomes, told)

    def _finish(self, job: Job, outcomes: list[Outcome], told: int = 0) -> None:
        for outcome in outcomes:
            self.deliver(outcome)
        self.advance(len(job.seeds) * self.plan.marks[-1] - told)

    def _on_threads(self, jobs: Sequence[Job]) -> None:
        waiting = iter(jobs)  # Shared: a task for each job would cost more than a short one.

        def work() -> None:
            with contextlib.suppress(_Abandoned):
                self._here(waiting)

        count = min(joblib.effective_n_jobs(self.n_jobs), len(jobs))
        if count:
            joblib.Parallel(count, prefer="threads")(joblib.delayed(work)() for _ in range(count))

    def _elsewhere(self, jobs: Sequence[Job]) -> None:
        parcels = {}
        for setup in {job.setup for job in jobs}:
            with contextlib.suppress(Exception):  # What cannot be sent runs here.
                parcels[setup] = pack(self.setups[setup])
        self._send([job for job in jobs if job.setup in parcels], parcels)
        self._here([job for job in jobs if job.setup not in parcels])

    def _send(self, jobs: Sequence[Job], parcels: dict[int, bytes]) -> None:
        """If a worker dies, all jobs under way fail with it. So try each setup's on their own."""
        streams = _backend("processes").supports_return_generator
        parallel = joblib.Parallel(
            self.n_jobs, return_as="generator_unordered" if streams else "list"
        )
        tasks = (joblib.delayed(_run_parcel)(parcels[j.setup], j, n) for n, j in enumerate(jobs))
        waiting = dict(enumerate(jobs))
        try:
            for number, outcomes in parallel(tasks):
                self._finish(waiting.pop(number), outcomes)
        except Exception as error:
            setups = dict.fromkeys(job.setup for job in waiting.values())
            if len({job.setup for job in jobs}) > 1:
                for setup in setups:
                    self._send([job for job in waiting.values() if job.setup == setup], parcels)
                return
            for job in waiting.values():
                self._finish(job, [Outcome(job.setup, job.seeds, Failure.of(error))])


def _run_parcel(parcel: bytes, job: Job, number: int) -> tuple[int, list[Outcome]]:
    return number, run_job(_unpacked(parcel), job)


@functools.lru_cache(maxsize=32)
def _unpacked(parcel: bytes) -> Setup:
    """Once for each worker, which then keeps its scores and the machine code of users' classes."""
    setup: Setup = pickle.loads(parcel)
    return setup


def _backend(prefer: str) -> Any:
    return joblib.parallel.get_active_backend(prefer=prefer)[0]


def _backend_was_chosen() -> bool:
    """Whether `joblib.parallel_config` names a backend, which then overrides any preference."""
    return type(_backend("threads")) is type(_backend("processes"))

"""Before any run: refuses bad settings, compiles what is worth it, and divides the work."""

import functools
import math
import warnings
from collections import Counter
from collections.abc import Sequence

from gridworld_env.jit import MICROSECONDS_TO_COMPILE

from ..training.agent import Agent
from ..training.batched import can_batch, precompile
from ..training.engines.compilation import plain_microseconds
from ..training.engines.lanes import LANES
from .batches import suits_batches
from .jobs import Job, Outcome, Way
from .progress import progress_bar
from .setups import Setup

HEAD_START = 20  # The seeds by which single runs lead, while the code for batches is compiled.
STEPS_IN_A_BATCH = 100_000_000  # An interruption loses the batches that are under way.


def prepare(
    setups: Sequence[Setup],
    seeds: Sequence[int],
    done: Sequence[Outcome],
    n_workers: int,
    progress: bool | None,
) -> list[Job]:
    """The jobs that are left, in order of seed, so that an interrupted sweep has some of each."""
    examples = [_rehearse(setup, seeds[0]) for setup in setups]
    finished: list[set[int]] = [set() for _ in setups]
    for outcome in done:
        finished[outcome.setup].update(outcome.seeds)
    left = [[seed for seed in seeds if seed not in gone] if gone else seeds for gone in finished]
    steps = Counter[object]()  # The setups of one entry mostly share their machine code.
    for setup, own in zip(setups, left, strict=True):
        steps[setup.entry] += len(own) * setup.plan.likely_steps

    jobs, makers = [], []
    for number, (setup, agent, own) in enumerate(zip(setups, examples, left, strict=True)):
        way: Way = _way(setup, agent, steps[setup.entry]) if agent and own else "plain"
        size = 1
        if way == "batch":
            size = max(1, STEPS_IN_A_BATCH // setup.plan.likely_steps // LANES) * LANES
            size = min(size, math.ceil(len(own) / n_workers))
        if way == "batch" or (way == "compiled" and suits_batches(setup)):
            makers.append(functools.partial(_remake, setup, seeds[0]))
        jobs += [(at, Job(number, own[at : at + size], way)) for at in range(0, len(own), size)]
    if makers:
        with progress_bar("Compiling", len(makers), progress, stays=False) as advance:
            if precompile(makers, lambda: advance(1)):
                jobs = [(at + HEAD_START * (job.way == "batch"), job) for at, job in jobs]
    return [job for _, job in sorted(jobs, key=lambda placed: placed[0])]


def _remake(setup: Setup, rehearsed_seed: int, _: int) -> Agent:
    return setup.make(rehearsed_seed)


def _way(setup: Setup, agent: Agent, steps: int) -> Way:
    if suits_batches(setup) and can_batch(agent, steps):
        return "batch"
    # A shorter job may still be compiled, if its machine code is on disk.
    is_long = plain_microseconds(agent, steps) >= MICROSECONDS_TO_COMPILE
    return "compiled" if is_long and agent.engine == "compiled" else "plain"


def _rehearse(setup: Setup, seed: int) -> Agent | None:
    """Refuse a setup that cannot run. Returns an agent of it, if it is one of ours."""
    problem, horizon, agent = setup.problem, setup.plan.horizon, None
    if horizon and not problem.is_exact:
        raise ValueError("the environment has no table, so it has no regret over a horizon")
    if not (problem.is_exact or problem.can_be_copied):
        raise ValueError(
            "the environment has no table, so policies are scored in copies of it, but it "
            "cannot be copied; leave out the wrapper that holds an open file"
        )
    if horizon:
        _ = problem.scorer(0, 1.0, horizon).horizon_costs  # It refuses a horizon that is too long.
    if setup.entry.kind == "agent":
        try:
            agent = setup.make(seed)
        except (ValueError, TypeError):
            raise
        except Exception:  # Not a refusal of the input. The runs will report it.
            return None
    gamma, has_gap = (agent.gamma, not agent.predicts) if agent else (setup.gamma, True)
    if problem.is_exact and has_gap and not horizon and problem.scorer(0, gamma).solution is None:
        warnings.warn(
            "with gamma=1 this world has no finite optimum, so gaps are from the best return "
            "within the time limit, and there is no regret; try gamma < 1, or horizon=",
            RuntimeWarning,
            stacklevel=5,
        )
    return agent

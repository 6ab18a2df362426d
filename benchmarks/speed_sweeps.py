"""`sweep` of Q-learning on 4x3, beside the same update in JAX (`jax_q_learning`).

Both have α and ε of 0.1, and each runs in a process pinned to one core. Our time includes solving
the world, scoring each checkpoint and building the frame; JAX only trains. Neither time includes
compiling. For each size, a short trial picks JAX's fastest generator and unrolling, and both sides
must have learned equally well. The default settings do more in a step, and get a row of their own.

Needs Linux, and `pip install jax`, recent enough to have the Philox generators.
"""

import itertools
import multiprocessing
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

import gridworld_agents as ga
from gridworld_env import make_env

from .harness import Comparison, best_seconds

WORLD = "GridWorld-4x3-v0"
SETTINGS = {"learning_rate": 0.1, "epsilon": 0.1}
GENERATORS, UNROLLS = ("threefry2x32", "philox2x32", "philox4x32"), (1, 2, 4)
TRIAL_STEPS = 2_000_000  # Of all runs together.
PEER = "JAX `vmap` and `scan`"
Timing = tuple[float, np.ndarray]  # The seconds, and each seed's final gap.


class Size(NamedTuple):
    seeds: int
    steps: int
    checkpoints: int


TARGETS = {Size(100, 1_000_000, 10): 2, Size(1000, 10_000, 100): 1, Size(10_000, 1000, 10): 0.5}


def ours(size: Size, n_jobs: int = 1, **settings: float) -> Timing:
    options = size._asdict() | {"n_jobs": n_jobs, "progress": False}
    work = partial(ga.sweep, WORLD, ga.QLearning, **options, **settings)
    gaps = work().groupby("seed")["gap"].last().to_numpy()
    return best_seconds(work), gaps


def peer(size: Size) -> Timing:
    import jax  # Only now, so that its threads are pinned too.

    from .jax_q_learning import BLOCK, q_learning

    world = make_env(WORLD).unwrapped.world

    def training(steps: int, generator: str, unroll: int) -> Callable[[], np.ndarray]:
        train = q_learning(world, size.seeds, steps, unroll=unroll, **SETTINGS)
        return lambda: np.asarray(train(jax.random.key(0, impl=generator)))

    trial = max(BLOCK, TRIAL_STEPS // size.seeds)
    options = itertools.product(GENERATORS, UNROLLS)
    work = training(size.steps, *min(options, key=lambda o: best_seconds(training(trial, *o))))
    gaps = ga.Scorer(WORLD).gaps(work().argmax(axis=-1))
    return best_seconds(work), gaps


def on_cores(count: int, work: Callable[[], Timing]) -> Timing:
    cores = sorted(os.sched_getaffinity(0))[:count]
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, os.sched_setaffinity, (0, cores)) as process:
        return process.submit(work).result()


def measure() -> Iterator[Comparison]:
    for number, (size, target) in enumerate(TARGETS.items()):
        seconds, gaps = on_cores(1, partial(ours, size, **SETTINGS))
        jax_seconds, jax_gaps = on_cores(1, partial(peer, size))
        standard_error = np.sqrt((gaps.var() + jax_gaps.var()) / size.seeds)
        if abs(gaps.mean() - jax_gaps.mean()) > 4 * standard_error:
            raise RuntimeError(f"the mean gaps differ: {gaps.mean()} and {jax_gaps.mean()}")
        work = "sweep of {:,} runs of {:,} steps, {} checkpoints each".format(*size)
        steps = size.seeds * size.steps
        yield Comparison(work, PEER, seconds, jax_seconds, steps, target)
        if number == 0:
            two_cores, _ = on_cores(2, partial(ours, size, n_jobs=2, **SETTINGS))
            yield Comparison(
                "the same on two cores", "itself on one", two_cores, seconds, steps, 1.7
            )
            default, _ = on_cores(1, partial(ours, size))
            yield Comparison(
                "the same on one, with our default settings", PEER, default, jax_seconds, steps
            )

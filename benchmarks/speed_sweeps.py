"""`sweep` of Q-learning on 4x3, with η and ε of 0.1.

Per core: 100 seeds of 1,000,000 steps, beside the same update in JAX (`jax_q_learning`), each in
a process pinned to one core. Our time includes solving the world, scoring ten checkpoints of each
run and building the frame; JAX only trains. Neither time includes compiling. A short trial
picks JAX's fastest generator and unrolling, and both sides must have learned equally well.

Then the same sweep on two cores against one, and sweeps of short runs against their training alone.
Needs Linux, and `pip install jax`, recent enough to have the Philox generators.
"""

import itertools
import multiprocessing
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

import gridworld_agents as ga
from gridworld_agents.experiments import Scorer
from gridworld_env.sources import make_env

from .harness import Comparison, best_seconds

WORLD, SEEDS, STEPS = "GridWorld-4x3-v0", 100, 1_000_000
SETTINGS = {"learning_rate": 0.1, "epsilon": 0.1}
GENERATORS, UNROLLS, TRIAL_STEPS = ("threefry2x32", "philox2x32", "philox4x32"), (1, 2, 4), 20_000

sweep = partial(ga.sweep, WORLD, ga.QLearning, progress=False, **SETTINGS)


def ours(n_jobs: int) -> tuple[float, np.ndarray]:
    """The seconds, and each seed's final gap."""
    work = partial(sweep, seeds=SEEDS, steps=STEPS, n_jobs=n_jobs)
    gaps = work().groupby("seed")["gap"].last().to_numpy()
    return best_seconds(work), gaps


def peer() -> tuple[float, np.ndarray]:
    import jax  # Only now, so that its threads are pinned too.

    from .jax_q_learning import q_learning

    def training(steps: int, generator: str, unroll: int) -> Callable[[], np.ndarray]:
        train = q_learning(make_env(WORLD).unwrapped.world, SEEDS, steps, unroll=unroll, **SETTINGS)
        return lambda: np.asarray(train(jax.random.key(0, impl=generator)))

    options = itertools.product(GENERATORS, UNROLLS)
    fastest = min(options, key=lambda option: best_seconds(training(TRIAL_STEPS, *option), 5))
    work, scorer = training(STEPS, *fastest), Scorer(WORLD)
    gaps = np.array([scorer.gap(policy) for policy in work().argmax(axis=-1)])
    return best_seconds(work), gaps


def on_cores(count: int, work: Callable[[], tuple[float, np.ndarray]]) -> tuple[float, np.ndarray]:
    cores = sorted(os.sched_getaffinity(0))[:count]
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, os.sched_setaffinity, (0, cores)) as process:
        return process.submit(work).result()


def short_runs(runs: int, steps: int, checkpoints: int) -> Comparison:
    env = make_env(WORLD)

    def train_only() -> None:
        for seed in range(runs):
            ga.QLearning(env, seed=seed, **SETTINGS).learn(steps)

    seconds = best_seconds(partial(sweep, seeds=runs, steps=steps, checkpoints=checkpoints))
    work = f"sweep of {runs:,} runs of {steps:,} steps, {checkpoints} scored in each"
    return Comparison(work, "those runs in a loop, unscored", seconds, best_seconds(train_only))


def measure() -> Iterator[Comparison]:
    one_core, our_gaps = on_cores(1, partial(ours, n_jobs=1))
    jax_seconds, jax_gaps = on_cores(1, peer)
    standard_error = np.sqrt((our_gaps.var() + jax_gaps.var()) / SEEDS)
    if abs(our_gaps.mean() - jax_gaps.mean()) > 4 * standard_error:
        raise RuntimeError(f"the mean gaps differ: {our_gaps.mean()} and {jax_gaps.mean()}")
    work, steps = f"sweep of {SEEDS} seeds of {STEPS:,} steps", SEEDS * STEPS
    yield Comparison(f"{work}, one core", "JAX `vmap` and `scan`", one_core, jax_seconds, steps, 2)
    two_cores, _ = on_cores(2, partial(ours, n_jobs=2))
    yield Comparison(f"{work}, two cores", "itself on one", two_cores, one_core, steps, 1.7)
    yield short_runs(10_000, 1_000, checkpoints=1)
    yield short_runs(1_000, 100_000, checkpoints=10)

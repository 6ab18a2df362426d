"""Traces and logs against the release, and the memory of a long replay.

python -m benchmarks.speed_recordings
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd

import gridworld_agents as ga

from .harness import (
    COLUMNS,
    Comparison,
    best_seconds,
    now_and_released,
    print_head,
    print_row,
)

STEPS = 100_000
REPLAY = """
import resource, sys, gridworld_agents as ga
assert ga.replay(sys.argv[1], ga.QLearning).steps == int(sys.argv[2])
unit = 1 if sys.platform == "darwin" else 1024
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit)
"""


def watching_seconds() -> dict[str, float]:
    """It uses only what the release has too."""
    with tempfile.TemporaryDirectory() as folder:
        jobs = {
            "trace": ga.trace,
            "record": ga.record,
            "write_log": lambda agent, steps: ga.write_log(agent, Path(folder, "log.csv"), steps),
        }
        return {
            name: best_seconds(lambda job=job: job(ga.QLearning("4x3", seed=0), STEPS))
            for name, job in jobs.items()
        }


def watching() -> None:
    now, released = now_and_released(watching_seconds)
    print_head(*COLUMNS)
    for name, target in ("trace", 10), ("record", 10), ("write_log", None):
        work = f"`{name}`, {STEPS:,} steps of Q-learning"
        print_row(*Comparison(work, "the release", now[name], released[name], None, target).cells())


def wrapping() -> None:
    actions = np.random.default_rng(0).integers(4, size=STEPS).tolist()

    def play(env: gym.Env) -> None:
        env.reset(seed=0)
        for action in actions:
            if any(env.step(action)[2:4]):
                env.reset()

    print_head("a step of 4x3", "microseconds")
    for name, wrap in ("alone", lambda env: env), ("in Recorded", ga.Recorded):
        seconds = best_seconds(lambda wrap=wrap: play(wrap(gym.make("GridWorld-4x3-v0"))))
        print_row(name, f"{seconds / STEPS * 1e6:.2f}")


def replaying() -> None:
    log = ga.record(ga.QLearning("4x3", seed=0), STEPS)
    print_head("rows replayed by Q-learning", "seconds", "peak GB (at most 0.7)")
    with tempfile.TemporaryDirectory() as folder:
        path, text = Path(folder, "log.csv"), log.iloc[:, 1:].to_csv(index=False, header=False)
        lines = pd.Series(text.splitlines(keepends=True))
        for copies in 10, 100:
            with path.open("w") as file:
                file.write(",".join(log.columns) + "\n")
                for copy in range(copies):
                    file.writelines((log["episode"] + copy * STEPS).astype(str) + "," + lines)
            began = time.perf_counter()
            command = [sys.executable, "-c", REPLAY, path, str(copies * STEPS)]
            peak = int(subprocess.run(command, check=True, capture_output=True).stdout)
            print_row(
                f"{copies * STEPS:,}", f"{time.perf_counter() - began:.3g}", f"{peak / 1e9:.2f}"
            )


def main() -> None:
    watching()
    wrapping()
    replaying()


if __name__ == "__main__":
    main()

"""Runs bettermdptools, which needs Python 3.12 and an older Gymnasium, in its own environment.

`ask` starts this file there. Name that environment's interpreter in `BETTERMDPTOOLS_PYTHON`.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gymnasium as gym

from gridworld_env import World, make_env


def ask(world: str | World, method: str, steps: int, seeds: int, gamma: float) -> list[dict]:
    """For each seed, the `policy`, `steps` and `seconds` of one run with the peer's defaults."""
    python = os.environ.get("BETTERMDPTOOLS_PYTHON")
    if not python:
        sys.exit("set BETTERMDPTOOLS_PYTHON, as docs/benchmarks.md describes")
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(world, World):
            Path(folder, "world.toml").write_text(world.to_toml(), encoding="utf-8")
            world = str(Path(folder, "world.toml"))
        answer = subprocess.run(
            [python, "-m", __name__, json.dumps([world, method, steps, seeds, gamma])],
            cwd=Path(__file__).parents[1],
            env=os.environ | {"TQDM_DISABLE": "1"},
            stdout=subprocess.PIPE,
            check=True,
        )
    return json.loads(answer.stdout)


class StepCounter(gym.Wrapper):
    steps = 0

    def step(self, action):
        self.steps += 1
        return self.env.step(action)


def _answer(world: str, method: str, steps: int, seeds: int, gamma: float) -> list[dict]:
    import numpy as np
    from bettermdptools.algorithms.rl import RL

    def run(episodes: int, seed: int) -> dict:
        env = StepCounter(make_env(world))
        np.random.seed(seed)  # noqa: NPY002 - the peer draws from the global generator.
        began = time.perf_counter()
        q, *_ = getattr(RL(env), method)(gamma=gamma, n_episodes=episodes, seed=seed)
        seconds = time.perf_counter() - began
        return {"policy": q.argmax(axis=1).tolist(), "steps": env.steps, "seconds": seconds}

    # Its schedules run over episodes, whose lengths vary. So each seed searches for a number of
    # them that takes about `steps` steps, and keeps its closest run.
    runs, episodes = [], 3
    for seed in range(seeds):
        tries = []
        for _ in range(10):
            tries.append(run(episodes, seed))
            share = tries[-1]["steps"] / steps
            if 0.85 < share < 1.2:
                break
            episodes = max(2, round(episodes / max(share, 0.1) ** 0.8))
        runs.append(min(tries, key=lambda tried: abs(np.log(tried["steps"] / steps))))
    return runs


if __name__ == "__main__":
    print(json.dumps(_answer(*json.loads(sys.argv[1]))))

"""DQN on 4x3 with two layers of 64, batches of 32 and an update each step, beside two peers.

Times are CPU seconds of training on one thread, without compiling, as the best of three runs.
"""

import time
from collections.abc import Iterator
from functools import partial

import stable_baselines3 as sb3
import torch

import gridworld_agents as ga
from gridworld_env import load_world, make_env

from . import peer_rejax
from .harness import Comparison

STEPS, BATCH_SIZE = 5000, 32
SETTINGS = {"batch_size": BATCH_SIZE, "learning_rate": 3e-4, "learning_starts": 100, "seed": 0}


def seconds(make: partial) -> float:
    times = []
    for _ in range(3):
        agent, began = make(make_env("4x3")), time.process_time()
        agent.learn(STEPS)
        times.append(time.process_time() - began)
    return min(times)


def measure() -> Iterator[Comparison]:
    torch.set_num_threads(1)
    ours = partial(ga.DQN, hidden=[64, 64], train_every=1, target_every=100, **SETTINGS)
    theirs = partial(sb3.DQN, "MlpPolicy", train_freq=1, target_update_interval=100, **SETTINGS)
    rejax = peer_rejax.ask(load_world("4x3"), STEPS, BATCH_SIZE)
    for engine, peer, peer_seconds, target in (
        ("compiled", "rejax", rejax, 2),
        ("gymnasium", "Stable-Baselines3", seconds(partial(theirs, device="cpu")), 10),
    ):
        our_seconds = seconds(partial(ours, engine=engine))
        work = f'`DQN`, {STEPS:,} updates, `engine="{engine}"`'
        yield Comparison(work, peer, our_seconds, peer_seconds, must_reach=target)

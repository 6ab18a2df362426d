"""`step` on the classic problems that Gymnasium also has, and with masks beside Taxi's.

Each environment takes the same random actions, among those that are always available.
"""

from collections.abc import Iterator
from functools import partial

import gymnasium as gym
import numpy as np

from .harness import Comparison, best_seconds
from .speed_environment import play

STEPS = 30_000


def measure() -> Iterator[Comparison]:
    rng = np.random.default_rng(0)
    for name, our_id, peer_id, n_actions in (
        ("blackjack", "GridWorld-Blackjack-v0", "Blackjack-v1", 2),
        ("gambler, with masks", "GridWorld-Gambler-v0", "Taxi-v4", 1),
    ):
        actions = rng.integers(n_actions, size=STEPS).tolist()
        ours, peer = (best_seconds(partial(play, gym.make(i), actions)) for i in (our_id, peer_id))
        yield Comparison(f"`step`, {name}", peer_id, ours, peer, STEPS)

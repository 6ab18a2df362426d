"""The settings that each peer may choose from, and how it chooses."""

from collections.abc import Callable

import pandas as pd

from .sb3_peers import Peer

TUNING_SEEDS = range(100, 103)  # Apart from those that are reported.

_DQN = {
    "learning_rate": 5e-4,
    "target_update_interval": 250,
    "batch_size": 128,
    "exploration_fraction": 0.5,
    "exploration_final_eps": 0.2,
}
CANDIDATES = {
    "DQN": [
        Peer("DQN", _DQN),
        Peer("DQN", _DQN | {"learning_rate": 2e-4}),
        Peer("DQN", _DQN | {"learning_rate": 2e-3, "target_update_interval": 100}),
        Peer("DQN", _DQN | {"exploration_fraction": 0.8, "exploration_final_eps": 0.5}),
    ],
    # Ten copies of the environment make A2C's steps far cheaper and its gradients steadier.
    "A2C": [
        Peer("A2C", {"learning_rate": rate, "ent_coef": entropy}, n_envs=10)
        for rate in (3e-3, 1e-3, 1e-2)
        for entropy in (0.01, 0.05)
    ],
}


def tune(algorithm: str, runs_of: Callable[[Peer, range], pd.DataFrame]) -> Peer:
    """The candidate with the lowest final scaled gap, over all worlds and the tuning seeds."""

    def final_gap(peer: Peer) -> float:
        return runs_of(peer, TUNING_SEEDS).groupby(["world", "seed"])["scaled_gap"].last().mean()

    return min(CANDIDATES[algorithm], key=final_gap)

"""How Stable-Baselines3's settings were chosen: `python -m benchmarks.sb3_tuning`.

It prints each candidate's mean scaled gap over the second half of training. The worlds are among
those that our defaults were chosen on.
"""

from functools import partial

import torch
from stable_baselines3 import A2C, DQN

import gridworld_agents as ga

WORLDS, SEEDS, STEPS = ["4x3", "bridge", "dyna-maze", "cliff"], [100], 25_000

_EXPLORING = {"exploration_fraction": 0.5, "exploration_final_eps": 0.2}
TUNED = {
    "SB3 DQN": partial(
        DQN, learning_rate=2e-3, batch_size=128, target_update_interval=100, **_EXPLORING
    ),
    # Ten copies of the environment make A2C's steps far cheaper and its gradients steadier.
    "SB3 A2C": partial(A2C, learning_rate=3e-3, ent_coef=0.01, n_envs=10),
}
GRIDS = {
    "SB3 DQN": {"learning_rate": [5e-4, 2e-3, 8e-3]},
    "SB3 A2C": {"learning_rate": [3e-4, 1e-3, 3e-3, 1e-2], "ent_coef": [0.01, 0.05, 0.2]},
}

if __name__ == "__main__":
    torch.set_num_threads(1)
    for name, grid in GRIDS.items():
        plan = {"grid": grid, "seeds": SEEDS, "steps": STEPS, "folder": "build/sb3"}
        late = ga.sweep(WORLDS, {name: TUNED[name]}, **plan).query("step > @STEPS / 2")
        gaps = late.pivot_table("scaled_gap", [*grid], "world", margins=True, observed=True)
        print(name, gaps.round(3), sep="\n")

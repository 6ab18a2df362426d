"""Two sets of worlds: the agents' defaults were chosen on one, and are reported on the other."""

import numpy as np

from gridworld_env import World, maze

# Each kind of world: the rewards of its goal and of its pits, and its settings.
KINDS = {
    "standard": (1, -1, {}),
    "heavy slip": (1, -1, {"slip": 0.5}),
    "rewards x100": (100, -100, {"step_reward": -4}),
    "sparse": (1, 0, {"step_reward": 0, "gamma": 0.95}),
    "sparse, no discount": (1, -1, {"step_reward": 0, "slip": 0.1}),
    "shortest path": (0, -50, {"step_reward": -1, "slip": 0}),
}


def tuning_suite() -> dict[str, object]:
    named = ["4x3", "cliff", "dyna-maze", "jumps", "bridge", "FrozenLake-v1", "Taxi-v4"]
    return {name: name for name in named} | _generated(seeds=(0, 1, 2))


def reporting_suite() -> dict[str, object]:
    named = ["windy", "four-rooms", "two-exits", "corners", "FrozenLake8x8-v1"]
    return {name: name for name in named} | _generated(seeds=(10, 11))


def _generated(seeds: tuple[int, ...]) -> dict[str, World]:
    mazes = {
        f"12x12 maze {seed}": maze(12, 12, seed=seed, walls=0.2, gamma=0.99) for seed in seeds[:2]
    }
    return mazes | {
        f"{kind} {seed}": _random_world(np.random.default_rng([seed, number]), *recipe)
        for seed in seeds
        for number, (kind, recipe) in enumerate(KINDS.items())
    }


def _random_world(rng: np.random.Generator, goal: int, pit: int, settings: dict) -> World:
    """Up to 49 cells, with walls turned to pits and the goal in any corner."""
    width, height = rng.integers(4, 8, size=2)
    walls = maze(width, height, seed=int(rng.integers(1000)), walls=0.25).walls
    cells = np.where(walls, "#", ".").astype(object)
    for row, column in rng.permutation(np.argwhere(walls))[:3]:
        cells[row, column] = f"{pit:+}"
    cells[-1, 0], cells[0, -1] = "S", f"{goal:+}"
    turned = np.rot90(cells, rng.integers(4))
    return World.from_text("\n".join(map(" ".join, turned)), **settings)

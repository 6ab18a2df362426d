"""Sets of worlds: the defaults and presets were chosen on one, and are reported on others."""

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
    named = _named("4x3 cliff dyna-maze jumps bridge FrozenLake-v1 Taxi-v4")
    others = _named("gambler forest river-swim") | {"16x16 corridors": maze(16, 16, seed=0)}
    return named | others | _generated(seeds=(0, 1)) | _hard(seed=0)


def reporting_suite() -> dict[str, object]:
    return _named("windy four-rooms two-exits corners FrozenLake8x8-v1") | _generated((10, 11))


def familiar_suite() -> dict[str, object]:
    """The built-in grids, Gymnasium's, and three mazes. Seven are also in the tuning set."""
    grids = _named("4x3 jumps corners windy cliff dyna-maze four-rooms bridge two-exits")
    return (
        grids
        | _named("FrozenLake-v1 FrozenLake8x8-v1 Taxi-v4")
        | {
            "15x15 corridors": maze(15, 15, seed=20),
            "15x15 open, sparse": maze(15, 15, seed=21, walls=0.25, step_reward=0, gamma=0.97),
            "10x10 open, slippery": maze(10, 10, seed=22, walls=0.2, slip=0.5),
        }
    )


def hard_suite() -> dict[str, object]:
    """Goals far from the start, where a default might stall, and problems that are not grids."""
    return _named("blackjack car-rental maximization-bias deep-sea") | {
        "20x20 corridors": maze(20, 20, seed=10),
        "30x30 corridors": maze(30, 30, seed=10),
        "20x20 corridors, sparse": maze(20, 20, seed=11, step_reward=0, gamma=0.99),
        "30x30 open": maze(30, 30, seed=10, walls=0.2),
    }


SUITES = {
    "tuning": tuning_suite,
    "reporting": reporting_suite,
    "familiar": familiar_suite,
    "hard": hard_suite,
}


def _named(names: str) -> dict[str, object]:
    return {name: name for name in names.split()}


def _hard(seed: int) -> dict[str, World]:
    """Kinds that the reporting set has among its named worlds."""
    rng = np.random.default_rng(seed)
    icy = {"step_reward": 0, "slip": 2 / 3, "gamma": 0.99}
    rooms = maze(11, 11, seed=seed, walls=0.2, step_reward=0, slip=0.3, gamma=0.9)
    lure = World.from_text(". . . . . . . +9\n. # # . . # . .\nS . +1 . . . . .", gamma=0.95)
    lakes = {f"lake {number}": _random_world(rng, 1, 0, icy, (8, 9), 8) for number in range(2)}
    return lakes | {"rooms": rooms, "lure": lure}


def _generated(seeds: tuple[int, ...]) -> dict[str, World]:
    mazes = {
        f"12x12 maze {seed}": maze(12, 12, seed=seed, walls=0.2, gamma=0.99) for seed in seeds[:2]
    }
    return mazes | {
        f"{kind} {seed}": _random_world(np.random.default_rng([seed, number]), *recipe)
        for seed in seeds
        for number, (kind, recipe) in enumerate(KINDS.items())
    }


def _random_world(
    rng: np.random.Generator, goal: int, pit: int, settings: dict, sides=(4, 8), pits: int = 3
) -> World:
    """A small world, with some walls turned to pits and the goal in any corner."""
    width, height = rng.integers(*sides, size=2)
    walls = maze(width, height, seed=int(rng.integers(1000)), walls=0.25).walls
    cells = np.where(walls, "#", ".").astype(object)
    for row, column in rng.permutation(np.argwhere(walls))[:pits]:
        cells[row, column] = f"{pit:+}"
    cells[-1, 0], cells[0, -1] = "S", f"{goal:+}"
    turned = np.rot90(cells, rng.integers(4))
    return World.from_text("\n".join(map(" ".join, turned)), **settings)

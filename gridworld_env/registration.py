"""Our Gymnasium ids."""

import gymnasium as gym

from .worlds.catalog import BUILT_INS, load_world

GENERIC_ID = "GridWorld-v0"
GENERIC_TIME_LIMIT = 10_000


def register_all() -> None:
    """Register an id for each built-in world, and one that takes any."""
    _register(GENERIC_ID, GENERIC_TIME_LIMIT)
    for name, built_in in BUILT_INS.items():
        _register(built_in.env_id, load_world(name).time_limit, world=name)


def _register(env_id: str, time_limit: int, **kwargs: str) -> None:
    gym.register(
        env_id,
        entry_point="gridworld_env.envs.single:GridWorldEnv",
        vector_entry_point="gridworld_env.envs.vector:GridWorldVectorEnv",
        max_episode_steps=time_limit,
        # Each wrapper costs a good part of a step. The environment checks the order of calls
        # itself, and the tests run Gymnasium's full checker on it.
        order_enforce=False,
        disable_env_checker=True,
        kwargs=kwargs,
    )

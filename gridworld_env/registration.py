"""Our Gymnasium ids. Specs get saved, so the entry points are the package's public names."""

import gymnasium as gym

from .problems.catalog import PROBLEMS
from .worlds.catalog import BUILT_INS, load_world

WORLD_ID = "GridWorld-v0"
MDP_ID = "GridWorld-MDP-v0"
ANY_WORLDS_TIME_LIMIT = 10_000


def register_all() -> None:
    """Register an id for each built-in, one that takes any world, and one that takes any MDP."""
    _register(WORLD_ID, "GridWorld", ANY_WORLDS_TIME_LIMIT)
    for name, built_in in BUILT_INS.items():
        _register(built_in.env_id, "GridWorld", load_world(name).time_limit, world=name)
    _register(MDP_ID, "Tabular", None)
    for name, problem in PROBLEMS.items():
        _register(problem.env_id, "Tabular", problem.time_limit, mdp=name)


def _register(env_id: str, kind: str, time_limit: int | None, **kwargs: str) -> None:
    gym.register(
        env_id,
        entry_point=f"gridworld_env:{kind}Env",
        vector_entry_point=f"gridworld_env:{kind}VectorEnv",
        max_episode_steps=time_limit,
        # Each wrapper costs a good part of a step. The environment checks the order of calls
        # itself, and the tests run Gymnasium's full checker on it.
        order_enforce=False,
        disable_env_checker=True,
        kwargs=kwargs,
    )

"""Gridworlds and other finite MDPs as Gymnasium environments. Importing registers their ids."""

from .envs.features import coordinates, one_hot
from .envs.single import GridWorldEnv, TabularEnv
from .envs.vector import GridWorldVectorEnv, TabularVectorEnv
from .maps.settings import Settings
from .mdp.process import MDP
from .problems.catalog import PROBLEMS
from .registration import register_all
from .sources import as_mdp, make_env
from .worlds.catalog import BUILT_INS, load_world
from .worlds.mazes import maze
from .worlds.world import World

__all__ = [
    "BUILT_INS",
    "MDP",
    "PROBLEMS",
    "GridWorldEnv",
    "GridWorldVectorEnv",
    "Settings",
    "TabularEnv",
    "TabularVectorEnv",
    "World",
    "as_mdp",
    "coordinates",
    "load_world",
    "make_env",
    "maze",
    "one_hot",
]

register_all()

"""Textbook gridworlds as Gymnasium environments. Importing this package registers their ids."""

from .envs.features import coordinates, one_hot
from .envs.single import GridWorldEnv, TabularEnv
from .mdp.process import MDP
from .registration import register_all
from .sources import as_mdp, make_env
from .worlds.catalog import BUILT_INS, load_world
from .worlds.mazes import maze
from .worlds.settings import Settings
from .worlds.world import World

__all__ = [
    "BUILT_INS",
    "MDP",
    "GridWorldEnv",
    "Settings",
    "TabularEnv",
    "World",
    "as_mdp",
    "coordinates",
    "load_world",
    "make_env",
    "maze",
    "one_hot",
]

register_all()

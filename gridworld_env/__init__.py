"""Textbook gridworlds as Gymnasium environments. Importing this package registers their ids."""

from .catalog import BUILT_INS, load_world
from .env import GridWorldEnv, TabularEnv
from .features import coordinates, one_hot
from .mazes import maze
from .mdp import MDP
from .registration import register_all
from .settings import Settings
from .sources import as_mdp, make_env
from .world import World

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

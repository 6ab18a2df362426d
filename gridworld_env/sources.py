"""From whatever names a problem to an environment, an MDP and a discount."""

import difflib
import inspect
import os
import reprlib
from os import PathLike
from pathlib import Path
from typing import Any

import gymnasium as gym

from . import checks
from .delimited import LogFileError, naming_file
from .envs.single import GridWorldEnv, TabularEnv, refuse_rendering
from .inspection import why_not_plannable
from .maps.settings import Settings
from .maps.terrain import time_limit_for
from .mdp.files import lists_transitions
from .mdp.process import MDP
from .problems.catalog import PROBLEMS, SETTINGS, load_mdp
from .registration import MDP_ID, WORLD_ID
from .worlds.catalog import BUILT_INS, WorldSource, load_world
from .worlds.world import World

__all__ = [
    "DEFAULT_GAMMA",
    "LogFileError",
    "Source",
    "as_mdp",
    "as_world",
    "discount",
    "make_env",
    "setting_names",
]

Source = gym.Env[Any, Any] | MDP | WorldSource

DEFAULT_GAMMA = 0.99


def make_env(
    source: Source, *, max_episode_steps: int | None = None, **settings: Any
) -> gym.Env[Any, Any]:
    """An environment for a Gymnasium id, a built-in name, a path, a `World` or an `MDP`.

    An environment is returned as it is. Built-ins, worlds and files get their own time limit
    and an MDP none, unless `max_episode_steps` is given; as in `gym.make`, -1 means no limit.
    """
    limit = checks.time_limit(max_episode_steps)
    max_episode_steps = limit or max_episode_steps
    render_mode = settings.pop("render_mode", None)
    shown = {} if render_mode is None else {"render_mode": render_mode}

    if isinstance(source, gym.Env):
        cut = {} if max_episode_steps is None else {"max_episode_steps": max_episode_steps}
        _refuse_settings("an environment that is already made", settings | shown | cut)
        return source
    if _is_tabular(source):
        mdp = load_mdp(source, **settings)  # type: ignore[arg-type]
        limit_in_force = max_episode_steps or _own_limit(source, mdp)
        refuse_rendering(render_mode)
        return gym.make(MDP_ID, limit_in_force, mdp=mdp)
    if isinstance(source, str) and _is_id(source):
        return _make_registered(source, max_episode_steps, settings | shown)
    if not isinstance(source, World | str | PathLike):
        raise TypeError(
            "expected an environment, a Gymnasium id, a built-in name, a path, a World or an MDP, "
            f"not {reprlib.repr(source)}; MDP.from_arrays reads arrays, and MDP.from_table a `P`"
        )
    world = load_world(source, **settings)
    limit_in_force = max_episode_steps or world.time_limit
    return gym.make(WORLD_ID, limit_in_force, world=world, render_mode=render_mode)


def as_mdp(source: Source) -> MDP:
    """The MDP of anything that `make_env` takes."""
    if isinstance(source, MDP):
        return source
    return source.mdp if isinstance(source, World) else MDP.from_env(make_env(source))


def as_world(source: Source) -> World:
    """The world of anything that `make_env` takes, if it has one."""
    if isinstance(source, World):
        return source
    env = make_env(source)
    if not isinstance(env.unwrapped, GridWorldEnv):
        raise TypeError(f"expected a gridworld, but {source!r} has no map")
    if reason := why_not_plannable(env):
        raise ValueError(reason)
    return env.unwrapped.world


def setting_names(source: Source) -> list[str]:
    """The keywords that `make_env` takes with this source, apart from `max_episode_steps`."""
    if isinstance(source, gym.Env):
        return []
    if isinstance(source, str) and _is_id(source):
        base: Any = make_env(source).unwrapped
        if not isinstance(base, TabularEnv):
            return list(inspect.signature(type(base)).parameters)
        source = (base.spec and base.spec.kwargs.get("mdp")) or "4x3"
    if not _is_tabular(source):
        return list(vars(Settings()))
    problem = PROBLEMS.get(source) if isinstance(source, str) else None
    return [*(problem.parameters if problem else ()), *SETTINGS]


def discount(source_gamma: float | None, requested: float | None) -> float:
    """The discount in force: the one requested, or else the source's own, or else 0.99."""
    if requested is not None:
        return checks.fraction("gamma", requested)
    return DEFAULT_GAMMA if source_gamma is None else source_gamma


def _refuse_settings(subject: str, settings: dict[str, Any]) -> None:
    if settings:
        raise TypeError(f"{subject} takes no settings, but was given {', '.join(settings)}")


def _is_tabular(source: object) -> bool:
    """Whether `source` is an MDP, a built-in problem or a list of transitions."""
    if isinstance(source, MDP) or (isinstance(source, str) and source in PROBLEMS):
        return True
    if not isinstance(source, str | PathLike) or source in BUILT_INS or not os.path.isfile(source):
        return False
    with naming_file(source):
        return lists_transitions(Path(source))


def _own_limit(source: object, mdp: MDP) -> int | None:
    if isinstance(source, MDP):
        return None
    problem = PROBLEMS.get(source) if isinstance(source, str) else None
    return problem.time_limit if problem else time_limit_for(mdp.n_states)


def _is_id(name: str) -> bool:
    """Whether `name` is for Gymnasium to look up, rather than a built-in or a path."""
    if name in gym.registry:
        return True
    if name in BUILT_INS or name in PROBLEMS or "\n" in name or Path(name).exists():
        return False
    module, colon, _ = name.partition(":")
    imports_module = bool(colon) and len(module) > 1  # One letter is a Windows drive.
    return imports_module or (Path(name).name == name and not Path(name).suffix)


def _make_registered(
    env_id: str, max_episode_steps: int | None, settings: dict[str, Any]
) -> gym.Env[Any, Any]:
    try:
        return gym.make(env_id, max_episode_steps, **settings)
    except gym.error.DependencyNotInstalled as error:
        raise ValueError(f"{env_id} cannot be made: {error}") from error
    except (gym.error.Error, ModuleNotFoundError) as error:
        names = [*BUILT_INS, *PROBLEMS]
        close = difflib.get_close_matches(env_id, names, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"Gymnasium says: {error}"
        raise ValueError(
            f"{env_id!r} is not a file, a Gymnasium id or a built-in world "
            f"({', '.join(names)}). {hint}"
        ) from error

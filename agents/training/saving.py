"""One agent in one `.npz` file, with nothing pickled.

The entry `header` is JSON: the format version, the world, and the agent's attributes. Arrays are
entries of their own, which the header names.
"""

import hashlib
import importlib
import json
import os
import tempfile
import zipfile
import zlib
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from gridworld_env.inspection import time_limit, why_not_plannable
from gridworld_env.jit import is_ours
from gridworld_env.mdp import MDP
from gridworld_env.sources import make_env

from ..compiling import Compilable
from .watching import Watcher

if TYPE_CHECKING:
    from .agent import Agent

FORMAT_VERSION = 1
Arrays = dict[str, NDArray[Any]]


def save(agent: "Agent", path: str | os.PathLike[str]) -> None:
    """Write `agent` to exactly `path`. A failure leaves any earlier file there as it was."""
    path = Path(path).resolve()
    arrays: Arrays = {}
    header = {
        "format": FORMAT_VERSION,
        "world": _describe(agent.env),
        "seed": agent.seed,
        "agent": _encode(agent, "agent", arrays),
    }
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot save to {path}: there is no folder {path.parent}")
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, "agent.npz")
        with draft.open("wb") as file:
            np.savez_compressed(file, header=json.dumps(header), **arrays)  # type: ignore[arg-type]
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def load(
    path: str | os.PathLike[str], env: Any, *, engine: str = "auto", **settings: Any
) -> "Agent":
    """The agent saved at `path`, ready to go on in `env`, which must be the world it learned in.

    The class of a user's agent must be defined or imported first. A schedule that is a plain
    function cannot be stored: give it again in `settings`, with any keyword that the class's own
    `__init__` needs.
    """
    header, arrays = _read(path)
    env = make_env(env)
    here = _describe(env)
    for fact, stored in header["world"].items():
        if None not in (stored, here[fact]) and stored != here[fact]:
            raise ValueError(
                f"{path} was saved in another world: its {fact} was {stored}, and this one's is "
                f"{here[fact]}. Give the world and settings that it learned in"
            )
    cls: type[Agent] = _find_class(header["agent"]["class"])
    stored = header["agent"]["attributes"]
    declared = cls.declared_settings()
    for name in declared.keys() & settings:
        if '"function"' not in json.dumps(stored[name]):
            raise TypeError(f"{path} holds its own {name}; to change it, assign it after loading")
    kept = {name: _decode(stored[name], arrays) for name in declared if name not in settings}
    agent = cls(env, seed=header["seed"], gamma=stored["gamma"], engine=engine, **kept, **settings)
    learned = {
        name: _decode(value, arrays) for name, value in stored.items() if name not in declared
    }
    vars(agent).update(learned)
    return agent


def _read(path: str | os.PathLike[str]) -> tuple[dict[str, Any], Arrays]:
    with open(path, "rb") as file:
        try:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
            header = json.loads(str(arrays.pop("header")))
            version = header["format"]
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is not a saved agent, or is cut short: {error}") from None
    if version != FORMAT_VERSION:
        raise ValueError(
            f"{path} has format {version}, and this release reads format {FORMAT_VERSION}: "
            "upgrade to the release that saved it"
        )
    return header, arrays


def _describe(env: gym.Env[Any, Any]) -> dict[str, str | None]:
    """Facts that tell worlds apart. `None` stands for one that cannot be known."""
    table = name = None
    if why_not_plannable(env):
        name = type(env.unwrapped).__name__
    else:
        mdp = MDP.from_env(env)
        moves = mdp.start, mdp.offsets, mdp.next_states, mdp.probabilities
        outcomes = *moves, mdp.rewards, mdp.terminated
        # Single precision, so that rounding on another machine does not make another world.
        parts = (part.astype("<f4" if part.dtype == float else "<i8") for part in outcomes)
        table = hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()[:12]
    return {
        "observation space": str(env.observation_space),
        "action space": str(env.action_space),
        "time limit": str(time_limit(env)),
        "table of starts, moves and rewards": table,
        "environment class": name,
    }


def _encode(value: Any, where: str, arrays: Arrays) -> Any:
    match value:
        case np.generic():
            return value.item()
        case None | int() | float() | str():
            return value
        case np.ndarray() if not value.dtype.hasobject:
            arrays[where] = value
            return {"array": where}
        case np.random.Generator():
            return {"generator": value.bit_generator.state}
        case FunctionType():
            return {"function": where}
        case tuple() | list():
            items = [_encode(item, f"{where}.{i}", arrays) for i, item in enumerate(value)]
            return {"tuple": items} if isinstance(value, tuple) else items
        case dict():
            return {"dict": _encode(list(value.items()), where, arrays)}
        case Compilable():
            kept = (item for item in vars(value).items() if item[0] not in value.python_only)
            parts = {n: v for n, v in kept if not isinstance(v, Watcher)}
            attributes = {n: _encode(v, f"{where}.{n}", arrays) for n, v in parts.items()}
            return {"class": _class_name(type(value)), "attributes": attributes}
    raise TypeError(
        f"cannot save {where}, a {type(value).__name__}: only numbers, strings, arrays, lists and "
        "dicts can be saved. To leave it out, add its name to the class's `python_only`"
    )


def _decode(value: Any, arrays: Arrays) -> Any:
    match value:
        case list():
            return [_decode(item, arrays) for item in value]
        case {"array": name}:
            return arrays[name]
        case {"generator": state}:
            generator = np.random.default_rng(0)
            generator.bit_generator.state = state
            return generator
        case {"function": where}:
            name = where.split(".")[1]
            raise ValueError(f"{name} was a function, which no file holds: pass it to load again")
        case {"tuple": items}:
            return tuple(_decode(items, arrays))
        case {"dict": items}:
            return dict(_decode(items, arrays))
        case {"class": name, "attributes": attributes}:
            thing = object.__new__(_find_class(name))
            vars(thing).update({n: _decode(v, arrays) for n, v in attributes.items()})
            return thing
    return value


def _class_name(cls: type) -> str:
    # Our classes go by their name alone, so that moving one does not orphan saved files.
    return cls.__qualname__ if is_ours(cls.__module__) else f"{cls.__module__}:{cls.__qualname__}"


def _find_class(name: str) -> Any:
    """The latest class of this name. Nothing is imported on a file's say-so."""
    importlib.import_module("gridworld_agents.catalog")
    known = [Compilable]
    for cls in known:
        known.extend(cls.__subclasses__())
    exact = [cls for cls in known if _class_name(cls) == name]
    # A class saved from a script is in `__main__` there, and in its own module when imported.
    short = ":" + name.partition(":")[2]
    if matches := exact or [cls for cls in known if _class_name(cls).endswith(short)]:
        return matches[-1]
    raise ValueError(f"the file holds a {name}: define or import that class before loading")

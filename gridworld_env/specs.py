"""What Gymnasium records of how an environment was made: its id, and its `EnvSpec`."""

import dataclasses
from collections.abc import Mapping
from enum import Enum
from os import PathLike, fspath
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from .maps.terrain import Terrain
from .mdp.names import text
from .mdp.process import MDP

SCALARS = str | int | float | None


def built_in_id(name: str) -> str:
    """The Gymnasium id of a built-in world or problem."""
    return f"GridWorld-{''.join(word.capitalize() for word in name.split('-'))}-v0"


class Spec(EnvSpec):
    """A spec whose keywords may be worlds, MDPs, paths and arrays, and still become JSON."""

    def to_json(self) -> str:
        kwargs = dict(self.kwargs)
        if isinstance(start := kwargs.get("start"), tuple) and np.ndim(start) == 1:
            # As a list, a state's name would pass for chances.
            kwargs["start"] = start if isinstance(start[0], float) else text(start)
        return EnvSpec(**_fields(self) | {"kwargs": _as_json(kwargs)}).to_json()


class KeepsSpec:
    """Makes a `Spec` of the one that `gym.make` assigns, if that could not become JSON."""

    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if spec is not None and not all(isinstance(v, SCALARS) for v in spec.kwargs.values()):
            spec = Spec(**_fields(spec))
        self._spec = spec


def _fields(spec: EnvSpec) -> dict[str, Any]:
    return {f.name: getattr(spec, f.name) for f in dataclasses.fields(spec) if f.init}


def _as_json(value: Any) -> Any:
    match value:
        case Terrain():
            return _as_json({"map": value.map, **value.settings.as_dict()})
        case MDP():
            cells = {"state_names": None, "grid_shape": value.grid_shape}
            return _as_json(value.arguments() | (cells if value.grid_shape else {}))
        case np.ndarray() | np.generic():
            return value.tolist()
        case Mapping():
            return {text(key): _as_json(entry) for key, entry in value.items()}
        case list() | tuple() | range():
            return list(map(_as_json, value))
        case Enum():
            return _as_json(value.value)
        case PathLike():
            return fspath(value)
    # Other names of states, such as sets, become their text. Gymnasium refuses a callable.
    return value if isinstance(value, SCALARS) or callable(value) else str(value)

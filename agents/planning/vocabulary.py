"""What a problem's states and actions are called, shown as and sent as."""

import re
import reprlib
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np

from gridworld_env import MDP
from gridworld_env.inspection import encoding, why_not_plannable
from gridworld_env.maps.moves import COMPASS
from gridworld_env.mdp.names import Cells, Naming
from gridworld_env.sources import Source, as_mdp, make_env

from ..layout import Layout, grid_layout
from .arrays import Flags, Floats

SYNONYMS = {"north": "up", "east": "right", "south": "down", "west": "left"}
SYNONYMS |= {"^": "up", ">": "right", "v": "down", "<": "left"}


def action_spellings(names: Iterable[Any]) -> dict[str, int]:
    """If the actions are moves on a grid: each one's name, arrow, compass word and initials."""
    arrows = {action.name: action.arrow for action in COMPASS}
    moves = {name: action for action, name in enumerate(names)}
    if not moves.keys() <= arrows.keys():
        return {}
    words = moves | {new: moves[old] for new, old in SYNONYMS.items() if old in moves}
    initials = {name[0]: action for name, action in words.items() if "-" not in name}
    if "stay" in moves:
        del initials["s"]  # It could also be south.
    return words | initials | {arrows[name]: action for name, action in moves.items()}


class Vocabulary:
    """The states and actions of a source, which needs no table if its spaces are finite."""

    def __init__(self, source: Source, numberings: tuple[Any, Any] | None) -> None:
        self.source = source
        self.mdp = source if isinstance(source, MDP) else None
        if self.mdp is None and why_not_plannable(self.env) is None:
            self.mdp = as_mdp(self.env)
        self.numberings = None if self.mdp else numberings
        self.available: Flags = self.mdp.available if self.mdp else np.ones(self._sizes(), np.bool_)
        self.n_states, self.n_actions = self.available.shape

    @cached_property
    def env(self) -> gym.Env[Any, Any]:
        return make_env(self.source)

    @cached_property
    def encoding(self) -> Any:
        return encoding(self.env) if self.mdp else None

    @property
    def shows_states(self) -> bool:
        """Whether an agent's own tables are by state, as they are not under a user's wrapper."""
        return not self.encoding or bool(self.encoding.ours)

    @cached_property
    def shape(self) -> tuple[int, int] | None:
        """The height and width, if the states are cells."""
        shape = self._grid.shape if self._grid else self.mdp.grid_shape if self.mdp else None
        return shape if shape and shape[0] * shape[1] == self.n_states else None

    @cached_property
    def choosing(self) -> list[int]:
        """The states in which the action matters."""
        matters = self.available.sum(axis=1) > 1
        if self._grid and self.shape:
            matters &= self._grid.floor.ravel()
        elif mdp := self.mdp:  # In a wall or an exit, every outcome ends and pays the same.
            states = np.arange(mdp.n_states).repeat(np.diff(mdp.offsets[:: mdp.n_actions]))
            differs = mdp.rewards != mdp.rewards[mdp.offsets[states * mdp.n_actions]]
            matters &= np.bincount(states[differs | ~mdp.terminated], minlength=mdp.n_states) > 0
        return list(matters.nonzero()[0].tolist())

    def describe(self, state: int, action: int | None = None) -> str:
        if self.mdp:
            return self.mdp.describe(int(state), None if action is None else int(action))
        return f"state {state}" if action is None else f"action {action} in state {state}"

    def observation(self, state: int) -> Any:
        if self.encoding:
            return self.encoding.observation(state)
        if self.numberings:
            return self.numberings[0].decode(state)
        return state + _first(self.env.observation_space)

    def state(self, name: Any) -> int:
        if self.shape and isinstance(name, tuple):
            return Cells(*self.shape).index(name)
        if self.numberings:
            return int(self.numberings[0].encode(name))
        if first := _first(self.env.unwrapped.observation_space):
            name -= first
        return (
            self.mdp.state(name) if self.mdp else Naming("state", self.n_states, None).index(name)
        )

    def action(self, name: Any) -> int:
        if isinstance(name, str) and self._spellings and not name.isdecimal():
            if (action := self._spellings.get(re.sub(r"[\s_]+", "-", name.lower()))) is None:
                words = ", ".join(list(self._spellings)[: self.n_actions])
                raise ValueError(f"{name!r} is not an action; use an arrow or one of {words}")
            return action
        return self.mdp.action(name) if self.mdp else self._indices.index(name)

    def choice(self, entry: Any) -> int | Floats:
        """An action by name, chances by name, or a chance for each action."""
        if isinstance(entry, Mapping):
            actions = [self.action(name) for name in entry]
            return np.bincount(actions, list(entry.values()), self.n_actions).astype(np.float64)
        entry = _plain(entry)
        if not isinstance(entry, list | tuple) or (self.mdp and entry in self.mdp.action_names):
            return self.action(entry)
        if len(entry) != self.n_actions:
            raise ValueError(f"{reprlib.repr(entry)} is not an action or {self.n_actions} chances")
        return np.array(entry, np.float64)

    def sent_choice(self, entry: Any) -> int | Floats:
        """As `choice`, but a number is what `step` takes, even where numbers are names."""
        if self.numberings and not isinstance(self.env.action_space, gym.spaces.Discrete):
            return int(self.numberings[1].encode(entry))
        if isinstance(number := _plain(entry), int):
            return self._indices.index(number - self._first_action)
        return self.choice(entry)

    @cached_property
    def _grid(self) -> Layout | None:
        return grid_layout(self.env)

    @cached_property
    def _spellings(self) -> dict[str, int]:
        names = self.mdp.action_names if self.mdp else ()
        return action_spellings([each.name for each in self._grid.actions] if self._grid else names)

    @cached_property
    def _indices(self) -> Naming:
        return Naming("action", self.n_actions, None)

    @cached_property
    def _first_action(self) -> int:
        return _first(self.env.action_space)

    def _sizes(self) -> list[int]:
        if self.numberings:
            return [numbering.size for numbering in self.numberings]
        spaces: list[Any] = [self.env.observation_space, self.env.action_space]
        for space in spaces:
            if not isinstance(space, gym.spaces.Discrete):
                raise ValueError(f"a policy cannot be tabulated over the space {space}")
        return [space.n for space in spaces]


def _first(space: gym.Space[Any]) -> int:
    return int(getattr(space, "start", 0))


def _plain(entry: Any) -> Any:
    """An array or a tensor as a number or a list, and a whole number or a flag as an int."""
    if hasattr(entry, "tolist"):
        entry = entry.squeeze().tolist()
    is_whole = isinstance(entry, bool) or (isinstance(entry, float) and entry.is_integer())
    return int(entry) if is_whole else entry

"""What a problem's states and actions are called, observed as and sent as, in both directions."""

import contextlib
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any, Protocol

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from gridworld_env import MDP
from gridworld_env.delimited import invalid
from gridworld_env.inspection import Encoding, Env, encoding, why_not_plannable
from gridworld_env.maps.settings import COMPASS
from gridworld_env.mdp.names import Cells, parse, plain, text
from gridworld_env.sources import Source, make_env

from .layout import Layout, grid_layout

EXIT = "exit"  # What courses call the step in an exit, where every action does the same.
CELL = re.compile(r"[(\[]?\s*(\d+)\s*[,; ]\s*(\d+)\s*[)\]]?")
SYNONYMS = {"north": "up", "east": "right", "south": "down", "west": "left"}
SYNONYMS |= {"^": "up", ">": "right", "v": "down", "<": "left"}


class Indices(Protocol):
    """Gives each element of a finite space an index, as `training.spaces.Numbering` does."""

    size: int
    sizes: tuple[int, ...]

    def encode(self, element: Any, /) -> Any: ...
    def decode(self, index: Any, /) -> Any: ...


class DiscreteIndices:
    """The indices of a `Discrete` space, which is the only kind that a table has."""

    def __init__(self, space: gym.Space[Any], role: str) -> None:
        if not isinstance(space, gym.spaces.Discrete):
            raise ValueError(f"a policy cannot be tabulated over the {role} space {space}")
        self.size, self.elements = int(space.n), range(space.start, space.start + space.n)
        self.sizes: tuple[int, ...] = (self.size,)

    def encode(self, element: int) -> int:
        return self.elements.index(element)

    def decode(self, index: int) -> int:
        return self.elements[index]


class Names:
    """The states and actions of a source: cells, its own names, observations or indices.

    The states are those of its table, even under a wrapper that re-encodes them. Given the class
    `Numbering`, they are what an agent observes, in any finite space, and no table is needed.
    """

    def __init__(
        self, source: Source, numbering: Callable[[gym.Space[Any], str], Indices] | None = None
    ) -> None:
        self.source, self._numbering = source, numbering

    @cached_property
    def env(self) -> Env:
        return make_env(self.source)

    @cached_property
    def encoding(self) -> Encoding | None:
        return encoding(self.env)

    @property
    def shows_states(self) -> bool:
        """Whether an agent observes the states, which a user's wrapper may hide."""
        if self.encoding:
            return self.encoding.ours
        return self.env.observation_space == self.env.unwrapped.observation_space

    @cached_property
    def grid(self) -> Layout | None:
        return grid_layout(self.env) if self._are_underlying else None

    @cached_property
    def mdp(self) -> MDP | None:
        """The MDP that names the states, if the environment is one of ours."""
        own = getattr(self.env.unwrapped, "mdp", None)
        return own if isinstance(own, MDP) and self._are_underlying else None

    @cached_property
    def table(self) -> MDP | None:
        """The MDP that the environment is certain to follow, whoever wrote it."""
        if isinstance(self.source, MDP):
            return self.source
        is_known = self._are_underlying and not why_not_plannable(self.env)
        return MDP.from_env(self.env) if is_known else None

    @cached_property
    def observations(self) -> Indices:
        env = self.env.unwrapped if self._are_underlying else self.env
        return (self._numbering or DiscreteIndices)(env.observation_space, "observation")

    @cached_property
    def sent_actions(self) -> Indices:
        return (self._numbering or DiscreteIndices)(self.env.action_space, "action")

    @property
    def n_states(self) -> int:
        return self.observations.size

    @property
    def n_actions(self) -> int:
        return self.sent_actions.size

    @cached_property
    def available(self) -> NDArray[np.bool_]:
        """(S, A) flags. Without a table, every action counts as available."""
        return (
            self.table.available if self.table else np.ones((self.n_states, self.n_actions), bool)
        )

    @property
    def shape(self) -> tuple[int, int] | None:
        """The height and width, if the states are cells."""
        return self.grid.shape if self.grid else self.mdp.grid_shape if self.mdp else None

    @cached_property
    def actions(self) -> tuple[str, ...]:
        """The text of each action."""
        if self.grid:
            return tuple(action.name for action in self.grid.actions)
        return tuple(map(text, self.own_actions or range(self.n_actions)))

    @cached_property
    def own_states(self) -> Sequence[Hashable] | None:
        """The names that a log holds in place of indices, if any."""
        return _unless_indices(self.mdp.state_names) if self.mdp and not self.grid else None

    @cached_property
    def own_actions(self) -> Sequence[Hashable] | None:
        return _unless_indices(self.mdp.action_names) if self.mdp and not self.grid else None

    def state(self, state: int) -> str:
        """The text of a state: its cell, as "(3, 1)", its name, or its observation."""
        if names := Cells(*self.shape) if self.shape else self.own_states:
            return text(names[state])
        with np.printoptions(legacy="1.25"):  # (14, 10, 0), and not (np.int64(14), ...
            return str(self.observations.decode(state))

    def is_exit(self, state: int) -> bool:
        return self.grid is not None and bool(self.grid.exits.flat[state])

    def describe(self, state: int, action: int | None = None) -> str:
        """How a message refers to a state, or to an action in it."""
        if self.mdp:
            return self.mdp.describe(state, action)
        return ("" if action is None else f"action {action} in ") + f"state {self.state(state)}"

    def observation(self, state: int) -> Any:
        """What an agent observes in a state."""
        if self.encoding and self._are_underlying:
            return self.encoding.observation(state)
        return self.observations.decode(state)

    def read_state(self, name: object, what: str = "state", observed: bool = False) -> int:
        """The index of a state, from its name, its cell or its observation, or their text.

        Args:
            what: how a message refers to the value.
            observed: whether it comes from code that sees only observations. A number is then an
                observation even where numbers are names; see `are_indices`.
        """
        key = plain(name)
        if observed and self.encoding and isinstance(key, tuple) and float in map(type, key):
            return self.encoding.state(key)
        if self.mdp and self.own_states and not (observed and isinstance(key, int)):
            return _own(self.mdp.state, key, what)
        if isinstance(key, str):
            cell = CELL.fullmatch(key) if self.shape else None
            key = tuple(map(int, cell.groups())) if cell else parse(key)
            if isinstance(key, int) and 0 <= key < self.n_states:  # A file holds indices.
                return key
        if self.shape and isinstance(key, tuple):
            return Cells(*self.shape).index(key)
        with contextlib.suppress(TypeError, ValueError):
            return int(self.observations.encode(_whole(key)))
        cells = " or a cell (x, y)" if self.shape else ""
        is_word = isinstance(key, str) and any(map(str.isalpha, key))
        hint = "; for a log with names of its own, give env=estimate_mdp(log)" * is_word
        raise invalid(what, name, f"must be an index from 0 to {self.n_states - 1}{cells}{hint}")

    def read_action(self, name: object, what: str = "action", observed: bool = False) -> int:
        """The index of an action, from its name or its index; on a grid, from any usual spelling.

        Where it is `observed`, anything but text is what `step` takes, if it can be.
        """
        key = _whole(plain(name))
        if isinstance(key, str):
            if (spelt := re.sub(r"[\s_]+", "-", key.strip().lower())) in self._spellings:
                return self._spellings[spelt]
        elif observed:
            with contextlib.suppress(TypeError, ValueError):
                return int(self.sent_actions.encode(key))
        if self.mdp and self.own_actions and not (observed and isinstance(key, int)):
            return _own(self.mdp.action, key, what)
        index = parse(key) if isinstance(key, str) else key
        if isinstance(index, int) and 0 <= index < self.n_actions:
            return index
        named = f" or one of {', '.join(self.actions)}" if self._spellings else ""
        raise invalid(what, name, f"must be a number from 0 to {self.n_actions - 1}{named}")

    @property
    def _are_underlying(self) -> bool:
        return self.shows_states or bool(self.encoding and not self._numbering)

    @cached_property
    def _spellings(self) -> dict[str, int]:
        """If the actions are moves on a grid: each one's name, arrow, compass word and initial."""
        arrows = {action.name: action.arrow for action in COMPASS}
        moves = {name: action for action, name in enumerate(self.actions)}
        if not moves.keys() <= arrows.keys():
            return {}
        words = moves | {new: moves[old] for new, old in SYNONYMS.items() if old in moves}
        initials = {name[0]: action for name, action in words.items() if "-" not in name}
        if "stay" in moves:
            del initials["s"]  # It could also be south.
        return words | initials | {arrows[name]: action for name, action in moves.items()}


def are_indices(keys: Iterable[object], own: Sequence[Hashable] | None) -> bool:
    """Whether outside code may have observed these keys: not if one can only be an `own` name."""
    numbers = (key for key in map(plain, keys) if isinstance(key, int))
    return not own or not any(key in own for key in numbers if not 0 <= key < len(own))


def _unless_indices(names: Sequence[Hashable]) -> Sequence[Hashable] | None:
    return None if all(type(name) is int and name == i for i, name in enumerate(names)) else names


def _own(find: Callable[[object], int], name: object, what: str) -> int:
    try:
        return find(name)
    except ValueError as error:
        raise invalid(what, name, f"is not one of this problem's: {error}") from None


def _whole(value: object) -> object:
    """A flag or a whole float as an int."""
    return int(value) if isinstance(value, bool | float) and not value % 1 else value

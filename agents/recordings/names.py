"""States and actions as people write them, in both directions."""

import contextlib
import functools
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from gridworld_env.inspection import encoding
from gridworld_env.mdp import MDP
from gridworld_env.mdp.names import parse

from ..layout import grid_layout
from ..planning import action_spellings
from ..training.spaces import Numbering

CELL = re.compile(r"[(\[]?\s*(\d+)\s*[,; ]\s*(\d+)\s*[)\]]?")
EXIT = "exit"  # What courses call the step in an exit, where every action does the same.
WHOLE = re.compile(r"\+?(\d+)(?:\.0+)?", re.ASCII)


def whole(text: str) -> int | None:
    """The whole number in `text`, if it is one."""
    match = WHOLE.fullmatch(text)
    return int(match[1]) if match else None


class Names:
    """What an environment calls its states and actions: cells, its own names, or indices.

    Attributes:
        mdp: the environment's own, where its states are the ones that an agent learns about.
        own_states, own_actions: the names that a log holds in place of indices, if any.
    """

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        self.env, shown = env, encoding(env)
        self.space = (env.unwrapped if shown and shown.ours else env).observation_space
        is_plain = shown.ours if shown else self.space == env.unwrapped.observation_space
        self.grid = grid_layout(env) if is_plain else None
        self.mdp: MDP | None = getattr(env.unwrapped, "mdp", None) if is_plain else None
        if not isinstance(self.mdp, MDP):
            self.mdp = None
        self.n_actions = Numbering(env.action_space, "action").size
        self.own_states = self.own_actions = None
        if self.grid:
            self.actions = tuple(action.name for action in self.grid.actions)
        elif self.mdp:
            self.actions = tuple(map(self.mdp.action_name, range(self.n_actions)))
            self.own_states = _unless_indices(self.mdp.state_names)
            self.own_actions = _unless_indices(self.mdp.action_names)
        else:
            self.actions = tuple(map(str, range(self.n_actions)))

    @functools.cached_property
    def observations(self) -> Numbering:
        return Numbering(self.space, "observation")

    @property
    def n_states(self) -> int:
        return self.observations.size

    def require_indices(self) -> None:
        """Refuse an environment whose observations a recording cannot hold."""
        try:
            _ = self.observations
        except (ValueError, TypeError):
            raise ValueError(
                f"a log holds states as indices, and {self.space} is not discrete"
            ) from None

    def state(self, state: Any) -> str:
        """The cell, as "(3, 1)", the state's name, or the observation."""
        if np.ndim(state):  # A network's input.
            return str(tuple(state.round(3).tolist()))
        if self.mdp:
            return self.mdp.state_name(state)
        if self.grid is None:
            with np.printoptions(legacy="1.25"):  # (14, 10, 0), and not (np.int64(14), ...
                return str(self.observations.decode(state))
        height, width = self.grid.shape
        return f"({state % width + 1}, {height - state // width})"

    def is_exit(self, state: int) -> bool:
        """Whether an episode can end in `state`. Without a map, any state may be an exit."""
        return self.grid is None or bool(self.grid.exits.flat[state])

    def read_state(self, text: str) -> int:
        """The index of a state, from an index, a cell, a name or an observation."""
        if self.mdp and self.own_states:
            return _named(text, self.mdp.state, self.own_states, "states")
        if self.grid is None and isinstance(parts := parse(text), tuple):
            with contextlib.suppress(ValueError, TypeError):
                return operator.index(self.observations.encode(parts))
        grid, n_states, state = self.grid, self.n_states, whole(text)
        if grid and (cell := CELL.fullmatch(text)):
            x, y, (height, width) = int(cell[1]), int(cell[2]), grid.shape
            if not (1 <= x <= width and 1 <= y <= height):
                raise ValueError(
                    f"is off this world's map, where x is 1 to {width} and y is 1 to {height}"
                )
            state = (height - y) * width + x - 1
        if state is None or not 0 <= state < n_states:
            cells = " or a cell (x, y)" if grid else ""
            is_name = state is None and any(map(str.isalpha, text))
            hint = "; for a log with names of its own, give env=estimate_mdp(log)" * is_name
            raise ValueError(f"must be an index from 0 to {n_states - 1}{cells}{hint}")
        if grid and grid.walls.flat[state]:
            raise ValueError("is a wall in this world; cells are (x, y), from the bottom left")
        return state

    def read_action(self, text: str) -> int:
        """The index of an action, from an index, a name, an initial or an arrow."""
        if self.mdp and self.own_actions:
            return _named(text, self.mdp.action, self.own_actions, "actions")
        spellings = action_spellings(self.actions)
        action = spellings.get(re.sub(r"[\s_]+", "-", text.lower()), whole(text))
        if action is None or not 0 <= action < self.n_actions:
            named = f" or one of {', '.join(self.actions)}" if self.grid else ""
            raise ValueError(f"must be a number from 0 to {self.n_actions - 1}{named}")
        return action


def _unless_indices(names: Sequence[Any]) -> Sequence[Any] | None:
    return None if all(type(name) is int and name == i for i, name in enumerate(names)) else names


def _named(text: str, find: Callable[[Any], int], names: Sequence[Any], kind: str) -> int:
    for spelling in (text, parse(text), text.removeprefix("'")):  # As `write_csv` guards text.
        with contextlib.suppress(ValueError):
            return find(spelling)
    raise ValueError(f"must be one of this problem's {kind}, such as {names[0]}")

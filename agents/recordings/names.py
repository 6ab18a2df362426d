"""States and actions as people write them, in both directions."""

import functools
import re
from typing import Any

import gymnasium as gym
import numpy as np

from ..layout import grid_layout
from ..training.spaces import Numbering
from .fields import whole

CELL = re.compile(r"[(\[]?\s*(\d+)\s*[,; ]\s*(\d+)\s*[)\]]?")
SYNONYMS = {"north": "up", "east": "right", "south": "down", "west": "left"}
SYNONYMS |= {"^": "up", ">": "right", "v": "down", "<": "left"}
EXIT = "exit"  # What courses call the step in an exit, where every action does the same.


def require_indices(env: gym.Env[Any, Any]) -> None:
    """Refuse an environment whose observations a recording cannot hold."""
    try:
        Numbering(env.observation_space, "observation")
    except (ValueError, TypeError):
        raise ValueError(
            f"a log holds states as indices, and {env.observation_space} is not discrete"
        ) from None


class Names:
    """Cells and action names where an environment is a grid, and otherwise indices."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        self.env = env
        self.grid = grid_layout(env)
        self.n_actions = Numbering(env.action_space, "action").size
        numbers = tuple(map(str, range(self.n_actions)))
        self.actions = tuple(action.name for action in self.grid.actions) if self.grid else numbers

    @functools.cached_property
    def _observations(self) -> Numbering:
        return Numbering(self.env.observation_space, "observation")

    @property
    def n_states(self) -> int:
        return self._observations.size

    def state(self, state: Any) -> str:
        """The cell, as "(3, 1)", or without a grid the observation."""
        if np.ndim(state):  # A network's input.
            return str(tuple(state.round(3).tolist()))
        if self.grid is None:
            with np.printoptions(legacy="1.25"):  # (14, 10, 0), and not (np.int64(14), ...
                return str(self._observations.decode(state))
        height, width = self.grid.shape
        return f"({state % width + 1}, {height - state // width})"

    def is_exit(self, state: int) -> bool:
        """Whether an episode can end in `state`. Without a map, any state may be an exit."""
        return self.grid is None or bool(self.grid.exits.flat[state])

    def read_state(self, text: str) -> int:
        """The index of a state, from an index or a cell."""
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
            raise ValueError(f"must be an index from 0 to {n_states - 1}{cells}")
        if grid and grid.walls.flat[state]:
            raise ValueError("is a wall in this world; cells are (x, y), from the bottom left")
        return state

    def read_action(self, text: str) -> int:
        """The index of an action, from an index, a name, an initial or an arrow."""
        spellings = {name: action for action, name in enumerate(self.actions)}
        if self.grid:
            spellings |= {new: spellings[old] for new, old in SYNONYMS.items() if old in spellings}
            initials = {name[0]: a for name, a in spellings.items() if "-" not in name}
            if "stay" in spellings:
                del initials["s"]  # It could also be south.
            spellings |= initials | {action.arrow: a for a, action in enumerate(self.grid.actions)}
        action = spellings.get(re.sub(r"[\s_]+", "-", text.lower()), whole(text))
        if action is None or not 0 <= action < self.n_actions:
            named = f" or one of {', '.join(self.actions)}" if self.grid else ""
            raise ValueError(f"must be a number from 0 to {self.n_actions - 1}{named}")
        return action

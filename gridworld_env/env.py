"""Gymnasium's single-environment interface over an MDP."""

import operator
from bisect import bisect_right
from typing import Any, SupportsIndex

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from .catalog import WorldSource, load_world
from .mdp import MDP, Transition
from .sampling import draw

SMALL_TABLE = 50_000  # Up to this many outcomes are copied to lists, which index the fastest.


class TabularEnv(gym.Env[int, SupportsIndex]):
    """Any `MDP` as an environment. The current state is `s`, and -1 before the first reset.

    Like Gymnasium's toy-text worlds, it draws one `np_random.random()` for each reset and step.
    """

    def __init__(self, mdp: MDP) -> None:
        if not isinstance(mdp, MDP):
            raise TypeError(f"TabularEnv needs an MDP, not {mdp!r}")
        self._mdp = mdp
        self._n_actions = mdp.n_actions
        self._table: Any = None  # Made by `reset`: planning and compiled training never need it.
        self.observation_space: gym.Space[Any] = gym.spaces.Discrete(mdp.n_states)
        self.action_space: gym.Space[Any] = gym.spaces.Discrete(mdp.n_actions)
        self.render_mode = None
        self.s = -1

    @property
    def mdp(self) -> MDP:
        return self._mdp

    @property
    def P(self) -> dict[int, dict[int, list[Transition]]]:  # noqa: N802
        """`P[state][action]` lists (probability, next state, reward, terminated)."""
        return self._mdp.P

    @property
    def initial_state_distrib(self) -> NDArray[np.float64]:
        return self._mdp.start

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        if seed is not None or self._table is None:
            super().reset(seed=seed)
            self._prepare()
        self.s = bisect_right(self._start_cumulative, self.np_random.random())
        if self.render_mode is not None:
            self._moved(None, None)
        return self.s, {}

    def step(self, action: SupportsIndex) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if type(action) is not int:
            action = self._as_int(action)
        if not 0 <= action < self._n_actions:
            raise ValueError(f"action must be from 0 to {self._n_actions - 1}, not {action}")
        if self._table is None:
            raise gym.error.ResetNeeded("call reset() before step()")
        offsets, cumulative, next_states, rewards, terminated = self._table
        state = self.s
        u = self._np_random.random()  # type: ignore[union-attr]
        outcome = draw(cumulative, offsets[state * self._n_actions + action], u)
        self.s = next_state = next_states[outcome]
        if self.render_mode is not None:
            self._moved(state, action)
        return next_state, rewards[outcome], terminated[outcome], False, {}

    def __getstate__(self) -> dict[str, Any]:
        # Views of memory do not pickle.
        return {**vars(self), "_table": None, "_start_cumulative": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)
        if self.s >= 0:
            self._prepare()

    def _prepare(self) -> None:
        """View the MDP's arrays in forms that give Python numbers, faster than NumPy does."""
        if self._table is None:
            mdp = self._mdp
            view: Any = np.ndarray.tolist if len(mdp.rewards) <= SMALL_TABLE else memoryview
            arrays = mdp.offsets, mdp.cumulative, mdp.next_states, mdp.rewards, mdp.terminated
            self._table = tuple(map(view, arrays))
            self._start_cumulative = view(mdp.start_cumulative)

    def _as_int(self, action: SupportsIndex) -> int:
        try:
            return operator.index(action)
        except TypeError:
            raise TypeError(
                f"action must be a whole number from 0 to {self._n_actions - 1}, not {action!r}"
            ) from None

    def _moved(self, previous: int | None, action: int | None) -> None:
        """Called after each reset and step of an environment that renders."""


class GridWorldEnv(TabularEnv):
    """A textbook gridworld.

    ## Observation space
    `Discrete(height * width)`: the agent's cell, row by row from the top left, walls included.

    ## Action space
    `Discrete(4)`: 0 up, 1 right, 2 down, 3 left. The `actions` setting gives 2, 8 or 9 instead.

    ## Rewards
    By default a step pays the reward of the cell that it starts in. With
    `reward_timing="entry"`, it pays for the cell that it arrives in.

    ## Starting state
    An `S` cell. If there is none, or with `exploring_starts=True`, any floor cell.

    ## Episode end
    By default the action *after* reaching an exit pays the exit's reward and terminates. With
    entry timing, arriving does. Truncation is left to `TimeLimit`.

    ## Arguments
    `world` is a `World`, a path or a built-in name; `render_mode` is "ansi", "rgb_array" or
    "human"; any other keyword is a field of `Settings`.
    """

    metadata = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self, world: WorldSource = "4x3", render_mode: str | None = None, **settings: Any
    ) -> None:
        self.world = load_world(world, **settings)
        super().__init__(self.world.mdp)
        self.render_mode = render_mode

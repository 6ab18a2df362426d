"""Gymnasium's single-environment interface over an MDP."""

from bisect import bisect_right
from functools import cached_property
from operator import index
from typing import TYPE_CHECKING, Any, SupportsIndex

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from .. import checks
from ..mdp.process import MDP, Transition
from ..mdp.sampling import draw
from ..worlds.catalog import WorldSource, load_world
from .window import Window

if TYPE_CHECKING:
    from ..render.renderer import Renderer

LONGEST_LIST = 50_000


def _plain(array: Any) -> Any:
    """`array` in a form that gives Python numbers: a list for speed, or a view to save memory."""
    return array.tolist() if len(array) <= LONGEST_LIST else array.data


class TabularEnv(gym.Env[int, SupportsIndex]):
    """Any `MDP` as an environment. The current state is `s`, and -1 before the first reset.

    Like Gymnasium's toy-text worlds, it draws one `np_random.random()` for each reset and step.
    """

    def __init__(self, mdp: MDP) -> None:
        if not isinstance(mdp, MDP):
            raise TypeError(f"TabularEnv needs an MDP, not {mdp!r}")
        self._mdp = mdp
        self._n_actions = mdp.n_actions
        # These two are made on first use, as planning and compiled training need neither.
        self._table: tuple[Any, ...] | None = None
        self._starts: Any = None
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
        if seed is not None:
            super().reset(seed=checks.whole_number("seed", seed, least=0))
        self._starts = self._starts or _plain(self._mdp.start_cumulative)
        self.s = bisect_right(self._starts, self.np_random.random())
        if self.render_mode is not None:
            self._moved(None)
        return self.s, {}

    def step(self, action: SupportsIndex) -> tuple[int, float, bool, bool, dict[str, Any]]:
        try:
            chosen = index(action)
        except TypeError:
            raise TypeError(self._bad_action(action)) from None
        if not 0 <= chosen < self._n_actions:
            raise ValueError(self._bad_action(chosen))
        state = self.s
        offsets, cumulative, next_states, rewards, terminated = self._table or self._prepare()
        u = self._np_random.random()  # type: ignore[union-attr]
        outcome = draw(cumulative, offsets[state * self._n_actions + chosen], u)
        self.s = next_state = next_states[outcome]
        if self.render_mode is not None:
            self._moved((state, chosen))
        return next_state, rewards[outcome], terminated[outcome], False, {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_table": None, "_starts": None}  # Views of memory do not pickle.

    def _prepare(self) -> tuple[Any, ...]:
        if self.s < 0:
            raise gym.error.ResetNeeded("call reset() before step()")
        mdp = self._mdp
        arrays = mdp.offsets, mdp.cumulative, mdp.next_states, mdp.rewards, mdp.terminated
        self._table = tuple(map(_plain, arrays))
        return self._table

    def _bad_action(self, action: object) -> str:
        return f"action must be a whole number from 0 to {self._n_actions - 1}, not {action!r}"

    def _moved(self, last: tuple[int, int] | None) -> None:
        """Called, when rendering, after a reset and with the state and action of each step."""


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
        self.render_mode = checks.render_mode(render_mode, self.metadata)
        self._last: tuple[int, int] | None = None
        self._window: Window | None = None

    @cached_property
    def renderer(self) -> "Renderer":
        from ..render.renderer import Renderer

        return Renderer(self.world)

    def render(self) -> Any:
        """Text for "ansi" and a picture for "rgb_array". For "human", update the window."""
        if self.render_mode is None:
            gym.logger.warn('render() needs a mode: pass gym.make a render_mode, such as "ansi"')
            return None
        state = self.s if self.s >= 0 else None
        if self.render_mode == "ansi":
            return self.renderer.text(state, self._last)
        frame = self.renderer.frame(state, self._last)
        if self.render_mode == "rgb_array":
            return frame
        self._window = self._window or Window(self.metadata["render_fps"])
        self._window.show(frame)
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_window": None}

    def _moved(self, last: tuple[int, int] | None) -> None:
        self._last = last
        if self.render_mode == "human":
            self.render()

"""Gymnasium's single-environment interface over an MDP."""

import warnings
from bisect import bisect_right
from functools import cached_property
from operator import index
from typing import TYPE_CHECKING, Any, SupportsIndex

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from .. import checks
from ..mdp.process import MDP, Transition
from ..problems.catalog import MDPSource, load_mdp
from ..specs import KeepsSpec
from ..worlds.catalog import WorldSource, load_world
from .window import Window

if TYPE_CHECKING:
    from ..render.renderer import Renderer

LONGEST_LIST = 50_000
SHORT_ROW = 8  # Outcomes that are quicker to walk through than to bisect.


def _plain(array: Any) -> Any:
    """`array` in a form that gives Python numbers: a list for speed, or a view to save memory."""
    return array.tolist() if len(array) <= LONGEST_LIST else array.data


def refuse_rendering(render_mode: str | None) -> None:
    """Raises TypeError, which is what makes Stable-Baselines3 try again without a mode."""
    if render_mode is not None:
        raise TypeError(f"only a gridworld renders, so an MDP takes no render_mode={render_mode!r}")


def warn_unavailable(mdp: MDP, state: int, action: int) -> bool:
    """Say that an action is replaced. Returns True, for environments that say so only once."""
    instead = mdp.action_name(int(mdp.available[state].argmax()))
    warnings.warn(
        f"{mdp.describe(state, action)} is not available, so the first that is, {instead}, is "
        'played instead, now and whenever this happens. Choose within info["action_mask"]',
        stacklevel=3,
    )
    return True


class TabularEnv(KeepsSpec, gym.Env[int, SupportsIndex]):
    """Any `MDP` as an environment. The current state is `s`, and -1 before the first reset.

    Like Gymnasium's toy-text worlds, it draws one `np_random.random()` for each reset and step.
    A noisy reward then draws one `np_random.standard_normal()`. If some actions are not always
    available, `info["action_mask"]` tells which are.
    """

    def __init__(self, mdp: MDPSource, render_mode: None = None, **settings: Any) -> None:
        """`mdp` is an `MDP`, a list of transitions or a built-in name."""
        refuse_rendering(render_mode)
        self._mdp = mdp = load_mdp(mdp, **settings)
        self._n_actions = mdp.n_actions
        # These two are made on first use, as planning and compiled training need neither.
        self._table: tuple[Any, ...] | None = None
        self._starts: Any = None
        is_sparse = len(mdp.rewards) <= SHORT_ROW * mdp.available.size
        self._is_plain = is_sparse and not mdp.restricted and mdp.reward_noise is None
        self._has_warned = False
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
        return self.s, {} if self._is_plain else self._info(self.s)

    def step(self, action: SupportsIndex) -> tuple[int, float, bool, bool, dict[str, Any]]:
        try:
            chosen = index(action)
        except TypeError:
            raise TypeError(self._bad_action(action)) from None
        state, n_actions = self.s, self._n_actions
        if not 0 <= chosen < n_actions:
            raise ValueError(self._bad_action(chosen))
        offsets, cumulative, next_states, rewards, terminated = self._table or self._prepare()
        u = self._np_random.random()  # type: ignore[union-attr]
        if self._is_plain:
            outcome = offsets[state * n_actions + chosen]
            while cumulative[outcome] <= u:  # This is `draw`, whose call costs a tenth of a step.
                outcome += 1
            reward, info = rewards[outcome], {}
        else:
            row = state * n_actions + chosen
            if offsets[row] == offsets[row + 1]:
                if not self._mdp.available[state].any():  # The episode has already ended.
                    return state, 0.0, True, False, self._info(state)
                self._has_warned = self._has_warned or warn_unavailable(self._mdp, state, chosen)
                row += int(self._mdp.available[state].argmax()) - chosen
            outcome = bisect_right(cumulative, u, offsets[row], offsets[row + 1])
            reward, info = rewards[outcome], self._info(next_states[outcome])
            if (noise := self._mdp.reward_noise) is not None and noise.item(outcome) > 0:
                reward += noise.item(outcome) * self.np_random.standard_normal()
        self.s = next_state = next_states[outcome]
        if self.render_mode is not None:
            self._moved((state, chosen))
        return next_state, reward, terminated[outcome], False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are available now, as sb3-contrib's `MaskablePPO` asks."""
        if self.s < 0:
            raise gym.error.ResetNeeded("call reset() before action_masks()")
        return self._mdp.available[self.s].copy()  # type: ignore[no-any-return]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_table": None, "_starts": None}  # Views of memory do not pickle.

    def _info(self, state: int) -> dict[str, Any]:
        mdp = self._mdp
        return {"action_mask": mdp.available[state].astype(np.int8)} if mdp.restricted else {}

    def render(self) -> Any:
        return None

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

"""Gymnasium's vector interface over an MDP: many copies, stepped by one compiled loop."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy import empty, ndarray
from numpy.typing import ArrayLike

from .. import checks
from ..problems.catalog import MDPSource, load_mdp
from ..specs import KeepsSpec
from ..worlds.catalog import WorldSource, load_world
from .single import refuse_rendering, warn_unavailable
from .vector_kernels import (
    ELAPSED,
    FINISHED,
    ROWS,
    STATE,
    STREAM,
    Flags,
    Floats,
    Ints,
    pay_with_noise,
    reset_copies,
    scramble,
    start_table,
    stepper,
)

if TYPE_CHECKING:
    from ..render.renderer import Renderer

Seeds = int | Sequence[int | None] | None
AWAITING_RESET = (
    "an episode has ended and autoreset is disabled: call "
    'reset(options={"reset_mask": terminated | truncated}) before step()'
)
INT64, BOOL = np.dtype(np.int64), np.dtype(np.bool_)


class TabularVectorEnv(KeepsSpec, VectorEnv[Ints, Any, Any]):
    """`num_envs` copies of any MDP, made by `gym.make_vec`.

    It matches `SyncVectorEnv` over `TabularEnv` in interface and distribution, but not draw for
    draw. Each copy has its own random stream, which depends on that copy's seed alone.
    """

    def __init__(
        self,
        num_envs: int,
        mdp: MDPSource,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: None = None,
        **settings: Any,
    ) -> None:
        refuse_rendering(render_mode)
        self.num_envs = checks.whole_number("num_envs", num_envs, least=1)
        self.mdp = mdp = load_mdp(mdp, **settings)
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.render_mode = None
        self.single_observation_space = gym.spaces.Discrete(mdp.n_states)
        self.single_action_space = gym.spaces.Discrete(mdp.n_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

        self._starts = start_table(mdp)
        self._copies = np.zeros((len(ROWS), self.num_envs), dtype=np.int64)
        self._copies[STREAM] = self.np_random.integers(2**63, size=self.num_envs)
        self._why_not_step: str | None = "call reset() before step()"
        self._has_reset = False
        self._has_warned = False
        self._is_plain = not mdp.restricted and mdp.reward_noise is None
        self._is_simplest = self._is_plain and self.autoreset_mode is AutoresetMode.NEXT_STEP
        self._last_moves = np.zeros((2, self.num_envs), dtype=np.int64)
        self._time_limit = checks.time_limit(max_episode_steps)
        self._step = stepper(self._copies, mdp, self._starts, self._time_limit)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Ints, dict[str, Any]]:
        """Reset all copies, or those in `options["reset_mask"]`. Copy i is seeded `seed + i`."""
        chosen = self._chosen((options or {}).get("reset_mask"))
        if not (self._has_reset or chosen.all()):
            raise gym.error.ResetNeeded("the first reset() must be of every copy, with no mask")
        if seed is not None:
            self._seed(seed, chosen)
        reset_copies(self._copies, chosen, self._starts)
        self._has_reset = True
        if self.autoreset_mode is not AutoresetMode.DISABLED or not self._copies[FINISHED].any():
            self._why_not_step = None
        return self._copies[STATE].copy(), self._masks(self._copies[STATE], chosen)

    def step(self, actions: ArrayLike) -> tuple[Ints, Floats, Flags, Flags, dict[str, Any]]:
        if self._why_not_step:
            raise gym.error.ResetNeeded(self._why_not_step)
        n = self.num_envs
        if not (
            type(actions) is ndarray
            and actions.dtype is INT64
            and actions.strides == (8,)
            and len(actions) == n
        ):
            actions = self._as_ints(actions)
        if self.render_mode is not None:
            self._last_moves = np.array([self._copies[STATE], actions])
        observed, rewards = empty(n, INT64), empty(n)
        terminated, truncated = empty(n, BOOL), empty(n, BOOL)
        if not (self._is_plain or self._has_warned):
            self._check_available(actions)
        if not self._step(actions, observed, rewards, terminated, truncated):
            raise self._bad_action(actions)
        if self._is_simplest:
            return observed, rewards, terminated, truncated, {}

        if self.mdp.reward_noise is not None:
            pay_with_noise(self._copies, rewards, self.mdp.rewards, self.mdp.reward_noise)
        info: dict[str, Any] = {}
        if self.autoreset_mode is not AutoresetMode.NEXT_STEP and self._copies[FINISHED].any():
            if self.autoreset_mode is AutoresetMode.DISABLED:
                self._why_not_step = AWAITING_RESET
            else:
                info = self._restart_now(observed, terminated | truncated)
                observed = self._copies[STATE].copy()
        return observed, rewards, terminated, truncated, info | self._masks(observed)

    def action_masks(self) -> Flags:
        """Which actions are available now: a row for each copy."""
        if not self._has_reset:
            raise gym.error.ResetNeeded("call reset() before action_masks()")
        return np.asarray(self.mdp.available.take(self._copies[STATE], axis=0))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_step": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._step = stepper(self._copies, self.mdp, self._starts, self._time_limit)

    def _chosen(self, mask: object) -> Flags:
        if mask is None:
            return np.ones(self.num_envs, dtype=bool)
        if not isinstance(mask, np.ndarray) or mask.dtype != BOOL:
            raise TypeError(f"reset_mask must be a NumPy array of booleans, not {mask!r}")
        if mask.shape != (self.num_envs,) or not mask.any():
            raise ValueError(
                f"reset_mask must have shape ({self.num_envs},) and at least one True, not {mask!r}"
            )
        return mask.copy()

    def _seed(self, seed: Any, chosen: Flags) -> None:
        if np.ndim(seed) == 0:
            first = checks.whole_number("seed", seed, least=0)
            super().reset(seed=first)
            seed = range(first, first + self.num_envs)
        if len(seed) != self.num_envs:
            raise ValueError(f"there are {len(seed)} seeds for {self.num_envs} copies")
        seeded = [i for i in np.flatnonzero(chosen) if seed[i] is not None]
        numbers = [checks.whole_number("seed", seed[i], least=0) % 2**64 for i in seeded]
        self._copies[STREAM, seeded] = scramble(np.array(numbers, np.uint64)).view(np.int64)

    def _masks(self, states: Ints, chosen: Flags | None = None) -> dict[str, Any]:
        if not self.mdp.restricted:
            return {}
        masks = self.mdp.available.take(states, axis=0).view(np.int8)
        if chosen is None:
            return {"action_mask": masks, "_action_mask": np.ones(self.num_envs, bool)}
        return {"action_mask": masks * chosen[:, None], "_action_mask": chosen.copy()}

    def _check_available(self, actions: Ints) -> None:
        mdp, states = self.mdp, self._copies[STATE]
        if mdp.restricted and actions.min() >= 0 and actions.max() < mdp.n_actions:
            is_fine = mdp.available[states, actions] | (self._copies[FINISHED] > 0)
            if not is_fine[i := is_fine.argmin()]:
                self._has_warned = warn_unavailable(mdp, states[i], actions[i])

    def _restart_now(self, observed: Ints, finished: Flags) -> dict[str, Any]:
        """Reset the finished copies, and return the info that tells how they ended."""
        reset_copies(self._copies, finished, self._starts)
        final = np.empty(self.num_envs, dtype=object)
        final[finished] = observed[finished]
        return {
            "final_obs": final,
            "_final_obs": finished,
            "final_info": self._masks(observed, finished),
            "_final_info": finished.copy(),
        }

    def _as_ints(self, actions: ArrayLike) -> Ints:
        given = np.asarray(actions)
        if given.dtype.kind not in "iu":
            raise TypeError(f"actions must be whole numbers, not {given.dtype}: {given}")
        if given.shape != (self.num_envs,):
            raise ValueError(f"actions must have shape ({self.num_envs},), not {given.shape}")
        return given.astype(INT64)

    def _bad_action(self, actions: Ints) -> ValueError:
        n_actions = self.mdp.n_actions
        i = ((actions < 0) | (actions >= n_actions)).argmax()
        return ValueError(f"actions must be from 0 to {n_actions - 1}, not {actions[i]} (copy {i})")


class GridWorldVectorEnv(TabularVectorEnv):
    """`num_envs` copies of a world, which can be rendered."""

    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        world: WorldSource = "4x3",
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        self.world = load_world(world, **settings)
        super().__init__(num_envs, self.world.mdp, max_episode_steps, autoreset_mode)
        self.render_mode = checks.render_mode(render_mode, self.metadata)

    @cached_property
    def renderer(self) -> "Renderer":
        from ..render.renderer import Renderer

        return Renderer(self.world)

    def render(self) -> tuple[Any, ...] | None:
        """A frame for each copy."""
        if self.render_mode is None:
            return None
        if not self._has_reset:
            raise gym.error.ResetNeeded("call reset() before render()")
        show = self.renderer.text if self.render_mode == "ansi" else self.renderer.frame
        return tuple(
            show(copy[STATE], (previous, action) if copy[ELAPSED] else None)
            for copy, previous, action in zip(self._copies.T, *self._last_moves, strict=True)
        )


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        allowed = ", ".join(repr(member.value) for member in AutoresetMode)
        raise ValueError(
            f"autoreset_mode must be an AutoresetMode or one of {allowed}, not {mode!r}"
        ) from None

"""The engines that go through an environment's `reset` and `step`."""

import functools
import math
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from gridworld_env.inspection import Env, wrappers

from ...parts.arrays import State
from ...parts.rng import Rng
from ..rule import Rule
from .loop import Engine, Outcome

METHODS = ("reset", "step")


class GymnasiumEngine(Engine):
    """For any environment. An episode that others may have disturbed is cut short."""

    def __init__(self, agent: Rule, env: Env, rng: Rng, follows_masks: bool) -> None:
        super().__init__(agent)
        self.env, self.rng, self.follows_masks = env, rng, follows_masks
        # At hand, since a look at the agent would halt a relay.
        self.mask, self.is_finite = agent._choices.mask, agent.observations.is_finite
        encode, self.decode = agent.observations.encode, agent.actions.decode
        self.encode = _remembering(encode) if self.is_finite else encode
        self.seed: int | None = None

    def open(self) -> None:
        self.agent._cut_episode()
        self.seed = self.rng.below(2**31)

    def close(self) -> None:
        self.agent._cut_episode()

    def pause(self) -> None:
        # Only a call shows for certain that an environment was used.
        base: Any = self.env.unwrapped
        self.calls: list[str] = []
        self.own = {name: vars(base)[name] for name in METHODS if name in vars(base)}
        for name in METHODS:
            method = self.own.get(name) or functools.partial(getattr(type(base), name), base)
            noting: Any = functools.partial(_noting, self.calls, name, method)
            noting.keeps_dynamics = name not in self.own  # So that a callback gets exact scores.
            setattr(base, name, noting)

    def resume(self) -> None:
        for name in METHODS:
            delattr(self.env.unwrapped, name)
        vars(self.env.unwrapped).update(self.own)
        if self.calls:
            self.open()

    def reset(self) -> int:
        observation, info = self.env.reset(seed=self.seed)
        self.seed = None
        state: int = self.encode(observation)
        if (
            self.follows_masks
            and "action_mask" in info
            and not self.follow(state, info["action_mask"])
        ):
            raise ValueError("the action_mask of the environment's first state allows no action")
        return state

    def step(self, state: int, action: int) -> Outcome:
        observation, given, terminated, truncated, info = self.env.step(self.decode(action))
        reward, next_state = float(given), self.encode(observation)
        if not math.isfinite(reward):
            raise ValueError(f"the environment gave the reward {reward}; it must be finite")
        if self.follows_masks and not terminated and "action_mask" in info:
            terminated = not self.follow(next_state, info["action_mask"], state)
        return next_state, reward, bool(terminated), bool(truncated)

    def follow(self, state: State, given: object, previous: int | None = None) -> bool:
        """Keep to the `given` mask in `state`. Returns whether it leaves any action."""
        mask, flags = self.mask, np.asarray(given) != 0
        if flags.shape != (mask.n_actions,):
            raise ValueError(
                f"info['action_mask'] must have a flag for each of the {mask.n_actions} actions, "
                f"and is {given!r}; to ignore it, pass follow_mask=False"
            )
        if not flags.any():
            return False
        if isinstance(state, np.ndarray):
            state[-len(flags) :], mask.restricted = flags, True
        elif (flags != mask.flags[state]).any():
            # Where a mask has changed since an earlier visit, what was learned there is kept.
            is_new = state != previous and not self.counters.state_counts[state]
            self.agent._restrict(state, flags, for_good=is_new)
        return True


class RestoringEngine(Engine):
    """For an environment that follows its table, and can be put back as the agent left it."""

    def __init__(self, agent: Rule, env: Env, rng: Rng) -> None:
        super().__init__(agent)
        self.env, self.rng = env, rng
        self.base: Any = self.env.unwrapped

    def open(self) -> None:
        self.env.reset()
        self.own_rng, self.base.np_random = self.base.np_random, self.rng
        self.base.s = self.counters.state
        for wrapper in wrappers(self.env):
            if isinstance(wrapper, gym.wrappers.TimeLimit):
                wrapper._elapsed_steps = self.counters.episode_steps  # type: ignore[assignment]

    def close(self) -> None:
        self.base.np_random = self.own_rng

    def reset(self) -> int:
        self.env.reset()
        return int(self.base.s)

    def step(self, state: int, action: int) -> Outcome:
        _, reward, terminated, truncated, _ = self.env.step(action)
        return int(self.base.s), float(reward), bool(terminated), bool(truncated)


def _remembering(encode: Callable[[object], int]) -> Callable[[object], int]:
    """`encode`, with a memory for observations that can be hashed, such as tuples."""
    known: dict[object, int] = {}

    def number(observation: object) -> int:
        try:
            return known[observation]
        except KeyError:
            return known.setdefault(observation, encode(observation))
        except TypeError:
            return encode(observation)

    return number


def _noting(
    calls: list[str], name: str, method: Callable[..., object], *args: object, **keywords: object
) -> object:
    calls.append(name)
    return method(*args, **keywords)

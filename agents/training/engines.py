"""The agent-environment loop, and the two engines that run it."""

import contextlib
import copy
import math
import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np

from gridworld_env.inspection import time_limit, why_not_compilable, wrappers
from gridworld_env.mdp import MDP
from gridworld_env.mdp.sampling import draw

from ..compiling import Compilable, CompileError, compiled_run
from .interrupts import interrupt_deferred
from .step import NO_ACTION, Step

if TYPE_CHECKING:
    from .agent import Agent

NEVER = 2**62


class Engine(Compilable):
    """Feeds an agent its experience. Subclasses say where the steps come from."""

    compiled = False
    python_only = frozenset({"compiled"})

    def __init__(self, agent: "Agent") -> None:
        self.agent = agent

    def run(self, last_step: int, last_episode: int) -> None:
        """Act and learn until the agent's count of steps or of episodes reaches its limit."""
        agent = self.agent
        while agent.steps < last_step and agent.episodes < last_episode:
            if agent.episode_steps == 0:
                agent.state = self.reset()
            state = agent.state
            already_chosen = agent.needs_next_action and agent.episode_steps > 0
            action = agent.next_action if already_chosen else self.choose(state)
            next_state, reward, terminated, truncated = self.step(state, action)
            look_ahead = agent.needs_next_action and not terminated
            next_action = self.choose(next_state) if look_ahead else NO_ACTION
            agent.observe(
                Step(state, action, reward, next_state, terminated, truncated, next_action)
            )

    def choose(self, state: int) -> int:
        action = self.agent.act(state)
        if not 0 <= action < self.agent.n_actions:
            raise ValueError("`act` must return an action from 0 to n_actions - 1; it gave", action)
        return action

    def reset(self) -> int:
        """Start an episode, and return its first state."""
        raise NotImplementedError

    def step(self, state: int, action: int) -> tuple[int, float, bool, bool]:
        """The next state, the reward, and whether the episode terminated or was truncated."""
        raise NotImplementedError

    def advance(self, last_step: int, last_episode: int) -> None:
        """Call `run`, plain or compiled. Ctrl-C can stop the compiling, but waits for the steps."""
        if not self.compiled:
            with interrupt_deferred():
                self.run(last_step, last_episode)
            return
        try:
            run = compiled_run(self)
        except CompileError as error:
            name = type(self.agent).__name__
            remedy = f'To run it as plain Python instead: {name}(env, engine="gymnasium")'
            raise CompileError(f"{error}\n{remedy}") from None
        with interrupt_deferred():
            # If compiled code raises, its arrays have changed but its counters are lost.
            self.agent.is_broken = True
            run(last_step, last_episode)
            self.agent.is_broken = False

    def open(self) -> None:
        """Get ready to advance."""

    def close(self) -> None:
        """Leave the environment to others."""

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """While this lasts, others may use the environment."""
        self.close()
        yield
        self.open()


class CompiledEngine(Engine):
    """Samples the environment's table in machine code, draw for draw as its `step` would."""

    compiled = True

    def open(self) -> None:
        mdp = _current_table(self.agent.env)
        self.offsets, self.cumulative = mdp.offsets, mdp.cumulative
        self.next_states, self.rewards = mdp.next_states, mdp.rewards
        self.terminated = mdp.terminated
        self.start_cumulative = mdp.start_cumulative
        self.limit = min(time_limit(self.agent.env) or NEVER, NEVER)

    def reset(self) -> int:
        return int(np.searchsorted(self.start_cumulative, self.agent.env_rng.random(), "right"))

    def step(self, state: int, action: int) -> tuple[int, float, bool, bool]:
        row = state * self.agent.n_actions + action
        outcome = draw(self.cumulative, self.offsets[row], self.agent.env_rng.random())
        truncated = self.agent.episode_steps + 1 >= self.limit
        next_state = int(self.next_states[outcome])
        return next_state, self.rewards[outcome], self.terminated[outcome], truncated


class GymnasiumEngine(Engine):
    """Calls `reset` and `step`. An episode that others may have disturbed is cut short."""

    def __init__(self, agent: "Agent") -> None:
        super().__init__(agent)
        self.env = agent.env
        self.encode, self.decode = agent.observations.encode, agent.actions.decode
        self.seed: int | None = None

    def open(self) -> None:
        self.agent.cut_episode()
        self.seed = int(self.agent.env_rng.integers(2**31))

    def close(self) -> None:
        self.agent.cut_episode()

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        spies = [_Spy(self.env.unwrapped, name) for name in ("reset", "step")]
        try:
            yield
        finally:
            for spy in spies:
                spy.remove()
        if any(spy.called for spy in spies):
            self.open()

    def reset(self) -> int:
        observation, _ = self.env.reset(seed=self.seed)
        self.seed = None
        state: int = self.encode(observation)
        return state

    def step(self, state: int, action: int) -> tuple[int, float, bool, bool]:
        observation, given, terminated, truncated, _ = self.env.step(self.decode(action))
        reward = float(given)
        if not math.isfinite(reward):
            raise ValueError(f"the environment gave the reward {reward}; it must be finite")
        return self.encode(observation), reward, bool(terminated), bool(truncated)


class RestoringEngine(GymnasiumEngine):
    """Calls `reset` and `step` on an environment that can be put back as the agent left it."""

    paused = Engine.paused

    def open(self) -> None:
        agent, env = self.agent, self.env
        base: Any = env.unwrapped
        env.reset()
        self.own_rng, base.np_random = base.np_random, agent.env_rng
        base.s = agent.state
        for wrapper in wrappers(env):
            if isinstance(wrapper, gym.wrappers.TimeLimit):
                wrapper._elapsed_steps = agent.episode_steps  # type: ignore[assignment]

    def close(self) -> None:
        self.env.unwrapped.np_random = self.own_rng


def gymnasium_engine(agent: "Agent") -> Engine:
    """The engine that goes through `reset` and `step` for this agent's environment."""
    return GymnasiumEngine(agent) if why_not_compilable(agent.env) else RestoringEngine(agent)


_tables: weakref.WeakKeyDictionary[gym.Env[Any, Any], tuple[Any, MDP]] = weakref.WeakKeyDictionary()


def _current_table(env: gym.Env[Any, Any]) -> MDP:
    base: Any = env.unwrapped
    if isinstance(own := getattr(base, "mdp", None), MDP):
        return own
    # Reading a toy-text table is slow, but people edit them, so keep it only while it is the same.
    source = base.P, np.asarray(base.initial_state_distrib).tobytes()
    if base not in _tables or _tables[base][0] != source:
        _tables[base] = copy.deepcopy(source), MDP.from_env(env)
    return _tables[base][1]


class _Spy:
    """Stands in for one method of an environment, and notes whether it is called.

    It is a class and not a closure so that a callback can copy or pickle the agent.
    """

    def __init__(self, env: gym.Env[Any, Any], name: str) -> None:
        self.env, self.name, self.called = env, name, False
        self.shadowed = vars(env).get(name)
        setattr(env, name, self)

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        self.called = True
        method = self.shadowed or getattr(type(self.env), self.name).__get__(self.env)
        return method(*args, **keywords)

    def remove(self) -> None:
        delattr(self.env, self.name)
        if self.shadowed:
            setattr(self.env, self.name, self.shadowed)

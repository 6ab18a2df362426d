"""The class that every learning algorithm extends: a learner as its users see it."""

import copy
import functools
import os
from collections.abc import Callable
from typing import Any, Self

import gymnasium as gym
import numpy as np

from gridworld_env import checks
from gridworld_env.inspection import why_not_compilable
from gridworld_env.sources import discount, make_env

from . import pacing, saving
from .engines import NEVER, CompiledEngine, gymnasium_engine
from .learner import Learner
from .settings import Setting, one_of, optional, refuse_unknown, whole_number
from .spaces import Numbering
from .watching import Watcher

MOST_TABLE_ENTRIES = 100_000_000


class Agent(Learner):
    """A learner in one environment. An algorithm defines `setup`, `act` and `update`.

    Args:
        env: a Gymnasium environment, or anything that `gridworld_env.make_env` takes.
        seed: fixes everything that is random, in the agent and in the environment.
        gamma: the discount; by default the world's own, or 0.99 where there is none.
        engine: "gymnasium" learns through `reset` and `step`. "compiled" runs the same methods
            over the environment's table, with the same result. "auto" compiles where it can.
        settings: those that the class declares with `Setting`.
    """

    python_only = frozenset({"seed", "observations", "actions"}) | {
        *("_env", "_engine", "_tables", "_stretch", "_predict_seed", "_predict_rng")
    }

    def __init__(
        self,
        env: Any,
        *,
        seed: int | None = None,
        gamma: float | None = None,
        engine: str = "auto",
        **settings: Any,
    ) -> None:
        declared = self.declared_settings()
        refuse_unknown(settings, [*declared, "gamma", "seed", "engine"], type(self).__name__)
        self._env: gym.Env[Any, Any] = make_env(env)
        self._engine = one_of("auto", "compiled", "gymnasium")(engine, "engine")
        self.observations = self.read_observations(self.env.observation_space)
        self.actions = Numbering(self.env.action_space, "action")
        self.n_states, self.n_actions = self.observations.size, self.actions.size
        if self.n_states * self.n_actions > MOST_TABLE_ENTRIES:
            raise ValueError(
                f"{self.n_states:,} states times {self.n_actions:,} actions is past the limit of "
                f"{MOST_TABLE_ENTRIES:,} entries in a table"
            )
        if engine == "compiled":
            _ = self.engine  # Refuse now, not at the first `learn`.
        world = getattr(self.env.unwrapped, "mdp", None)
        self.gamma = discount(getattr(world, "gamma", None), gamma)
        self.seed = optional(whole_number(0))(seed, "seed")
        own, of_env, self._predict_seed = np.random.SeedSequence(self.seed).spawn(3)
        self.rng, self.env_rng = np.random.default_rng(own), np.random.default_rng(of_env)
        self._stretch = 0  # How many steps to run at a time, once `pacing` knows their speed.
        self._apply(settings)
        self._set_up()

    def learn(
        self,
        steps: int | None = None,
        *,
        episodes: int | None = None,
        callback: Callable[[Self], object] | None = None,
        every: int = 1000,
        watcher: Watcher | None = None,
    ) -> Self:
        """Take `steps` more steps, or finish `episodes` more episodes, whichever comes first.

        `callback(agent)` is called after each `every` steps, and stops the training by returning
        True. A `watcher` sees every step and update, which needs the Gymnasium engine.
        """
        if steps is None and episodes is None:
            raise TypeError("learn needs a number of steps or of episodes")
        steps = whole_number(0)(NEVER if steps is None else steps, "steps")
        episodes = whole_number(0)(NEVER if episodes is None else episodes, "episodes")
        every = whole_number(1)(every, "every")
        compiled = self.engine == "compiled" and watcher is None
        engine = CompiledEngine(self) if compiled else gymnasium_engine(self)
        self.watcher = watcher or Watcher()
        try:
            pacing.train(engine, steps, episodes, callback, every)
        finally:
            self.watcher = Watcher()
        return self

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
    ) -> tuple[Any, None]:
        """The action for an observation or a batch of them, as Stable-Baselines3 asks for it.

        With `deterministic=False` the agent chooses as it does while learning. Either way it
        learns nothing, and its training continues as if this had not been called.
        """
        states = self.observations.encode(observation)
        if deterministic:
            chosen = self.best_actions(states)
        else:
            twin = copy.copy(self)
            twin.rng, twin.episode_steps = self._predict_rng, 1
            chosen = self.observations.map(twin.act, states)
        return self.actions.decode(chosen if np.ndim(chosen) else int(chosen)), None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all that `load` needs to go on as if the training had never stopped."""
        saving.save(self, path)

    @property
    def env(self) -> gym.Env[Any, Any]:
        """The environment. Assigning another with the same spaces cuts the episode short."""
        return self._env

    @env.setter
    def env(self, source: Any) -> None:
        old, new = self._env, make_env(source)
        if (new.observation_space, new.action_space) != (old.observation_space, old.action_space):
            raise ValueError(
                f"the new environment has the spaces {new.observation_space} and "
                f"{new.action_space}, not {old.observation_space} and {old.action_space}"
            )
        self.cut_episode()
        self._env = new
        self.fit_env()

    @property
    def engine(self) -> str:
        """The engine that `learn` uses: "compiled" or "gymnasium"."""
        if self._engine == "gymnasium":
            return "gymnasium"
        reason = why_not_compilable(self.env)
        if reason and self._engine == "compiled":
            raise ValueError(f'engine="compiled" is not possible: {reason}. Use engine="auto"')
        return "gymnasium" if reason else "compiled"

    @property
    def settings(self) -> dict[str, Any]:
        """The value of each setting that the class declares."""
        return {name: vars(self)[name] for name in self.declared_settings()}

    @classmethod
    @functools.cache
    def declared_settings(cls) -> dict[str, Setting[Any]]:
        """The class's settings by name, inherited ones included."""
        members = {name: value for base in cls.__mro__[::-1] for name, value in vars(base).items()}
        return {name: value for name, value in members.items() if isinstance(value, Setting)}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} after {self.steps:,} steps, gamma={self.gamma:g}>"

    def check(self) -> None:
        """Make safe for compiled code what may have been assigned since the last step."""
        if self.is_broken:
            raise ValueError("an error left this agent half-way through a step; make a new one")
        self.gamma = checks.fraction("gamma", self.gamma)
        for name, own in self._tables.items():
            if (given := vars(self)[name]) is not own:
                if np.shape(given) != own.shape:
                    raise ValueError(f"{name} must have shape {own.shape}, not {np.shape(given)}")
                vars(self)[name] = self._tables[name] = np.array(given, own.dtype, order="C")

    # What some kinds of agent do differently.

    def fit_env(self) -> None:
        """`env` has been replaced."""

    def read_observations(self, space: gym.Space[Any]) -> Numbering:
        return Numbering(space, "observation")

    def default_of(self, setting: Setting[Any]) -> Any:
        return setting.default

    def best_actions(self, states: Any) -> Any:
        """The likeliest action of `policy`, in one state or in an array of them."""
        policy = self.policy
        return policy[states] if policy.ndim == 1 else policy[states].argmax(axis=-1)

    @functools.cached_property
    def _predict_rng(self) -> np.random.Generator:
        return np.random.default_rng(self._predict_seed)

    def _apply(self, settings: dict[str, Any]) -> None:
        for name, setting in self.declared_settings().items():
            turned_off = any(settings.get(other) is not None for other in setting.unless)
            default = False if turned_off else self.default_of(setting)
            setattr(self, name, settings.get(name, default))

    def _set_up(self) -> None:
        if "next_action" in self.update.__code__.co_names and not self.needs_next_action:
            raise TypeError(f"{type(self).__name__} must set `needs_next_action = True` to use it")
        ours = {name: vars(self)[name] for name in ("seed", "observations", "actions", "env_rng")}
        self.setup()
        kept = self.bookkeeping()
        replaced = {name for name, value in ours.items() if vars(self)[name] is not value}
        if taken := replaced | (kept.keys() & vars(self)):
            raise TypeError(f"every agent keeps {min(taken)!r} itself; use another name in setup")
        vars(self).update(kept)
        self._tables = {
            name: value
            for name, value in vars(self).items()
            if isinstance(value, np.ndarray) and self.n_states in value.shape
        }

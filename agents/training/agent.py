"""The class that every learning algorithm extends."""

import copy
import functools
import os
from collections.abc import Callable
from typing import Any, ClassVar, Self

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from gridworld_env.inspection import why_not_compilable
from gridworld_env.sources import discount, make_env

from . import pacing, saving
from .choices import Chooser, Floats, Integers
from .engines import NEVER, CompiledEngine, gymnasium_engine
from .schedules import Schedule
from .settings import Setting, one_of, optional, refuse_unknown, whole_number
from .spaces import Numbering
from .step import NO_ACTION, Step
from .watching import Watcher

MOST_TABLE_ENTRIES = 100_000_000


class Agent(Chooser):
    """A learner in one environment. An algorithm defines `setup`, `act` and `update`.

    Args:
        env: a Gymnasium environment, or anything that `gridworld_env.make_env` takes.
        seed: fixes everything that is random, in the agent and in the environment.
        gamma: the discount; by default the world's own, or 0.99 where there is none.
        engine: "gymnasium" learns through `reset` and `step`. "compiled" runs the same methods
            over the environment's table, with the same result. "auto" compiles where it can.
        settings: those that the class declares with `Setting`.
    """

    steps: int  # Taken in the agent's life.
    episodes: int  # Finished in its life.
    total_return: float  # The rewards of the finished episodes, without discount.
    largest_reward: float  # In absolute value.
    visit_counts: Integers  # How often it has taken each action in each state.
    state_counts: Integers  # How often it has acted in each state.
    watcher: Watcher
    is_broken: bool  # Whether an error in compiled code has left it unfit to go on.
    # The unfinished episode, if `episode_steps` is above 0.
    episode_steps: int
    episode_return: float
    state: int
    next_action: int

    needs_next_action: ClassVar[bool] = False
    """Whether to choose the next action before each update, as SARSA does."""

    python_only = frozenset(
        {"_env", "_engine", "_predict_seed", "_predict_rng", "seed", "observations", "actions"}
    )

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
        for name, setting in declared.items():
            setattr(self, name, settings.get(name, self.default_of(setting)))
        self.setup()
        self._start_counting()

    # What an algorithm defines. `act`, `update` and `end_episode` run on both engines.

    def setup(self) -> None:
        """Create what the agent learns, as numbers and NumPy arrays."""

    def act(self, state: int) -> int:
        """Choose an action, drawing from `self.rng`. It must not change what has been learned."""
        raise NotImplementedError

    def update(self, step: Step) -> None:
        """Learn from one step."""
        raise NotImplementedError

    def end_episode(self, state: int, terminated: bool) -> None:
        """The episode has ended in `state`, or, if not `terminated`, was cut short there."""

    def prepare(self, steps: int) -> int:
        """Plain Python that runs before up to `steps` steps. Returns how many may follow."""
        return steps

    @property
    def policy(self) -> NDArray[Any]:
        """The action that the agent thinks best in each state."""
        raise NotImplementedError(f"{type(self).__name__} must define the property `policy`")

    @property
    def predicts(self) -> bool:
        """Whether it evaluates a policy that it was given, instead of looking for the best."""
        return False

    # What an algorithm can use.

    def adjust(self, table: Floats, entry: Any, step: Step, target: float, size: float) -> float:
        """Move `table[entry]` the fraction `size` of the way to `target`, and return it."""
        old = float(table[entry])
        table[entry] = new = old + size * (target - old)
        self.watcher.updated(step, old, target, size, new)
        return new

    def now(self, schedule: Schedule, state: int) -> float:
        """The value that a schedule has at present, in `state`."""
        return schedule.at(self.steps, int(self.state_counts[state]))

    # What users call.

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

    # What the engines call.

    def observe(self, step: Step) -> None:
        """Count a step and learn from it."""
        self.watcher.stepped(step)
        self.count_visit(step)
        self.largest_reward = max(self.largest_reward, abs(step.reward))
        self.update(step)
        self.state, self.next_action = step.next_state, step.next_action
        self.steps += 1
        self.episode_steps += 1
        self.episode_return += step.reward
        if step.terminated or step.truncated:
            self.end_episode(step.next_state, step.terminated)
            self.episodes += 1
            self.total_return += self.episode_return
            self.episode_steps, self.episode_return = 0, 0.0

    def cut_episode(self) -> None:
        """Treat the unfinished episode, if any, as truncated. It does not count as finished."""
        if self.episode_steps > 0:
            self.end_episode(self.state, False)
            self.episode_steps, self.episode_return = 0, 0.0

    # What differs where observations are not discrete.

    def read_observations(self, space: gym.Space[Any]) -> Numbering:
        return Numbering(space, "observation")

    def default_of(self, setting: Setting[Any]) -> Any:
        return setting.default

    def count_visit(self, step: Step) -> None:
        self.visit_counts[step.state, step.action] += 1
        self.state_counts[step.state] += 1

    def best_actions(self, states: Any) -> Any:
        """The likeliest action of `policy`, in one state or in an array of them."""
        policy = self.policy
        return policy[states] if policy.ndim == 1 else policy[states].argmax(axis=-1)

    @functools.cached_property
    def _predict_rng(self) -> np.random.Generator:
        return np.random.default_rng(self._predict_seed)

    def _start_counting(self) -> None:
        counters = {
            **dict.fromkeys(("steps", "episodes", "episode_steps", "state"), 0),
            **dict.fromkeys(("total_return", "episode_return", "largest_reward"), 0.0),
            "is_broken": False,
            "next_action": NO_ACTION,
            "visit_counts": np.zeros((self.n_states, self.n_actions), np.int64),
            "state_counts": np.zeros(self.n_states, np.int64),
            "watcher": Watcher(),
        }
        if taken := counters.keys() & vars(self):
            raise TypeError(f"every agent keeps {min(taken)!r} itself; use another name in setup")
        vars(self).update(counters)

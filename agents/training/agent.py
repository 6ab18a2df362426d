"""The class that every learning algorithm extends: a rule, as its users see it."""

import copy
import functools
import inspect
from collections.abc import Callable
from typing import Any, ClassVar, Self

import gymnasium as gym
import numpy as np

from gridworld_env import checks
from gridworld_env.sources import discount

from ..files import PathLike
from ..parts.arrays import Flags, refuse_too_many
from ..parts.choices import Choices
from ..parts.draws import AGENT, PREDICTION, Draws
from ..parts.legal import Legal
from ..parts.part import declare
from ..parts.step import Step
from ..parts.tally import BoxTally, Tally
from . import saving
from .own_code import Mentions, definer, is_users, mentions
from .rule import Rule
from .settings import (
    Computed,
    Optional,
    Setting,
    flag,
    optional,
    overridden,
    refuse_unknown,
    whole_number,
)
from .spaces import Numbering, Observations, finite_observations
from .trainer import Trainer
from .watching import Watcher

COMPUTED = "With features or hidden, q and values are computed: change them with `move_toward`."


class Agent(Rule):
    """A learner in one environment. An algorithm defines `setup`, `act` and `update`.

    Args:
        env: a Gymnasium environment, or anything that `gridworld_env.make_env` takes.
        seed: fixes everything that is random, in the agent and in the environment.
        gamma: the discount; by default the world's own, or 0.99 where there is none.
        engine: "gymnasium" learns through `reset` and `step`. "compiled" runs the same methods
            over the environment's table, with the same result. "auto" compiles where that pays.
        settings: those that the class declares with `Setting`.

    Settings:
        follow_mask: whether to keep to `info["action_mask"]`. By default it does, unless the
            environment's table defines the masked actions, as Taxi's does.
    """

    stored = declare(offline="learned_offline", trainer="_trainer")
    python_only: ClassVar[frozenset[str]] = frozenset(
        {"seed", "observations", "actions", "learned_offline"}
        | {"_trainer", "_made", "_representation", "_predictions"}
    )

    follow_mask = Optional(None, optional(flag), fixed=True)

    def __init_subclass__(cls) -> None:
        names: Any = cls.python_only
        inherited = (getattr(base, "python_only", ()) for base in cls.__bases__)
        cls.python_only = frozenset([names] if isinstance(names, str) else names).union(*inherited)

    def __init__(
        self,
        env: Any,
        *,
        seed: int | None = None,
        gamma: float | None = None,
        engine: str = "auto",
        **settings: Any,
    ) -> None:
        settings = self._complete(settings | vars(self).pop("_saved_settings", {}))
        seed, engine = settings.pop("seed", seed), settings.pop("engine", engine)
        gamma, earlier = settings.pop("gamma", gamma), set(vars(self))
        if gamma is None:
            gamma = _plain(getattr(self, "gamma", None))
        allowed = [*self.declared_settings(), "gamma", "seed", "engine"]
        refuse_unknown(settings, allowed, type(self).__name__)
        if inspect.isfunction(getattr(type(self), "policy", None)):
            raise TypeError(f"{type(self).__name__}.policy must be a property: add @property")
        if "next_action" in self.mentions().read and not self.needs_next_action:
            raise TypeError(f"{type(self).__name__} must set `needs_next_action = True` to use it")
        self.seed = optional(whole_number(0))(seed, "seed")
        self._trainer = Trainer(env, engine, self.seed)
        self.observations = self._read_observations(settings)
        self.actions = Numbering(self.env.action_space, "action")
        self.n_states, self.n_actions = sizes = self.observations.size, self.actions.size
        refuse_too_many(
            self.n_states * self.n_actions, "{:,} states times {:,} actions".format(*sizes)
        )
        world = getattr(self.env.unwrapped, "mdp", None)
        self.gamma = discount(getattr(world, "gamma", None), gamma)
        self._tally = (Tally if self.observations.is_finite else BoxTally)(*sizes)
        self._choices = Choices(Legal(*sizes), Draws(self.seed, AGENT))
        self._acting_in, self._is_acting, self._reports = 0, False, 0
        self._copies_rows = bool({"action_values", "chances"} & self.mentions().read)
        self.watcher, self.learned_offline = Watcher(), False
        for name, setting in self.declared_settings().items():
            turned_off = any(self._is_given(other, settings) for other in setting.unless)
            default = False if turned_off else self._default(setting)
            setting.__set__(self, settings.get(name, default))
        self._assemble()
        self._fit_env()
        self._made = saving.run_setup(self, earlier)
        if "rng" in self.mentions().read:
            _ = self.rng  # It is made on first use, which compiled code cannot do.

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
        True. A `watcher` sees every step and update.
        """
        try:
            self._trainer.train(self, steps, episodes, callback, every, watcher)
        except ValueError as error:
            if "read-only" in str(error) and self.computes_heavily:
                error.add_note(COMPUTED)
            raise
        return self

    def observe(self, step: Step) -> None:
        """Learn from one step that somebody else chose. States and actions are indices from 0."""
        self._trainer.observe(self, self._checked(Step(*step)))

    def cut_episode(self) -> None:
        """Treat the unfinished episode, if any, as truncated. It does not count as finished."""
        self._trainer.cut_episode(self)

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
        chosen = self.best_actions(states) if deterministic else self._explore(states)
        return self.actions.decode(chosen if np.ndim(chosen) else int(chosen)), None

    def best_actions(self, states: Any) -> Any:
        """The likeliest action of `policy`, in one state or in an array of them."""
        policy = np.asarray(self.policy)
        return policy[states] if policy.ndim == 1 else policy[states].argmax(axis=-1)

    def save(self, path: PathLike) -> None:
        """Write all that `load` needs to go on as if the training had never stopped."""
        saving.save(self, path)

    @property
    def env(self) -> gym.Env[Any, Any]:
        """The environment. Assigning another with the same spaces cuts the episode short."""
        return self._trainer.env

    @env.setter
    def env(self, source: Any) -> None:
        self._trainer.move(self, source)
        self._fit_env()

    @property
    def engine(self) -> str:
        """Whether long runs are "compiled", or go as plain Python does on "gymnasium"."""
        return self._trainer.engine(self)

    @property
    def settings(self) -> dict[str, Any]:
        """The value of each setting that the class declares."""
        return {name: vars(self)[name] for name in self.declared_settings()}

    @Computed
    def available(self) -> Flags:
        """(S, A) flags for the actions that the agent may take."""
        return self._choices.legal.flags

    @Computed
    def regret(self) -> float:
        """The sum of u(s) - q(s, a) over its steps, each in the world where it was taken."""
        return self._trainer.regret(self)

    @classmethod
    @functools.cache
    def declared_settings(cls) -> dict[str, Setting[Any]]:
        """The class's settings by name, inherited ones included."""
        members = {name: value for base in cls.__mro__[::-1] for name, value in vars(base).items()}
        for name, ours in overridden(cls).items():
            is_plain = not isinstance(members[name], Setting)
            nearest = next(b for b in cls.__mro__ if name in vars(b) and not is_users(b))
            if is_plain and vars(nearest)[name] is ours and not ours.is_taken_in(cls):
                members[name] = ours
        return {
            name: value
            for name, value in members.items()
            if isinstance(value, Setting) and not value.gives_way_in(cls) and name != "gamma"
        }

    @classmethod
    @functools.cache
    def _meanings(cls) -> dict[str, bool]:
        """For each of our settings that a user's class overrides, whether it still means ours."""
        return {name: not ours.is_taken_in(cls) for name, ours in overridden(cls).items()}

    @classmethod
    @functools.cache
    def mentions(cls) -> Mentions:
        return mentions(cls)

    @classmethod
    @functools.cache
    def knows_chances(cls) -> bool:
        """Whether `chance_of` describes its `act`, and not one that has been overridden."""
        return issubclass(definer(cls, "chance_of"), definer(cls, "act"))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} after {self.steps:,} steps, gamma={self.gamma:g}>"

    @Computed
    def _trainer(self) -> Trainer:
        raise TypeError(f"{type(self).__name__}.__init__ must first call super().__init__(env)")

    def _checked(self, step: Step) -> Step:
        """An index below 0 would silently count from the end."""
        sizes = {"action": self.n_actions}
        if self.needs_next_action and not step.terminated:
            sizes["next_action"] = self.n_actions
        if self.observations.is_finite:
            sizes |= {"state": self.n_states, "next_state": self.n_states}
        elif np.shape(step.state) != self.observations.example.shape:
            encode = self.observations.encode
            step = step._replace(state=encode(step.state), next_state=encode(step.next_state))
        for name, size in sizes.items():
            if (index := getattr(step, name)) not in range(size):
                raise ValueError(f"the step's {name} must be from 0 to {size - 1}, not {index!r}")
        return step._replace(reward=checks.number("the step's reward", step.reward))

    def _is_given(self, name: str, settings: dict[str, Any]) -> bool:
        return settings.get(name) is not None and self._meanings().get(name, True)

    # What base classes do differently.

    def _complete(self, given: dict[str, Any]) -> dict[str, Any]:
        """The keywords, and the values in a user's class, which count as given too."""
        ours = (name for name, means_ours in self._meanings().items() if means_ours)
        return {name: _plain(getattr(type(self), name)) for name in ours} | given

    def _read_observations(self, settings: dict[str, Any]) -> Observations:
        return finite_observations(self.env)

    def _default(self, setting: Setting[Any]) -> Any:
        return setting.default

    def _assemble(self) -> None:
        """Make the parts that come before `setup`."""

    def _fit_env(self) -> None:
        """`env` has been given, or replaced."""
        flags = self._trainer.available(self)
        if flags is not None or self._choices.legal.restricted:
            self._restrict(slice(None), True if flags is None else flags, for_good=True)

    def _restrict(self, states: Any, flags: Any, for_good: bool) -> None:
        """Only these actions are available in `states`. Unless `for_good`, they may come back."""
        legal = self._choices.legal
        legal.flags[states], legal.restricted = flags, True

    def _settings_to_save(self) -> dict[str, Any]:
        """Those that a file holds in another form than they were given in."""
        return {}

    def _refresh(self) -> None:
        """Make safe for compiled code what may have been assigned since the last step."""
        self.gamma = checks.fraction("gamma", self.gamma)

    def _candidates(self, states: Any) -> Flags:
        """The actions that `policy` may take: after a replay, those that the log shows."""
        available: Flags = self._choices.legal.flags[states]
        if not self.learned_offline:
            return available
        shown = available & (self.visit_counts[states] > 0)
        return np.where(shown.any(axis=-1, keepdims=True), shown, available)

    def _explore(self, states: Any) -> Any:
        """Act on a copy, which has random numbers of its own."""
        twin, (draws, twin_rng) = copy.copy(self), self._predictions
        twin.rng, twin._tally = twin_rng, copy.copy(self._tally)
        twin._tally.episode_steps = 1
        draws, self._choices.draws = self._choices.draws, draws
        try:
            return self.observations.map(twin._act_in, states)
        finally:
            self._choices.draws = draws

    @functools.cached_property
    def _predictions(self) -> tuple[Draws, np.random.Generator]:
        seeds = np.random.SeedSequence(self.seed, spawn_key=(PREDICTION,))
        return Draws(self.seed, PREDICTION), np.random.default_rng(seeds)


def _plain(value: Any) -> Any:
    return value.default if isinstance(value, Setting) else value

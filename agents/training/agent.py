"""The class that every learning algorithm extends: a rule, its settings, and what users call."""

import copy
import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from gridworld_env import checks
from gridworld_env.inspection import Env
from gridworld_env.sources import Source, discount

from ..files import PathLike
from ..parts.acting.choices import Choices
from ..parts.acting.mask import ActionMask
from ..parts.acting.scout import Scout
from ..parts.arrays import Flags, refuse_too_many
from ..parts.counters import BoxCounters, Counters
from ..parts.memory.buffer import Buffer
from ..parts.part import saved
from ..parts.rng import AGENT, PREDICTION, Rng
from ..parts.step import NO_ACTION, NOT_ASKED_FOR, Step
from .representation import Representation
from .rule import Rule
from .saving import writing
from .settings import (
    Default,
    Setting,
    flag,
    optional,
    refuse_unknown,
    settings_of,
    under,
    whole_number,
)
from .spaces import Numbering, Numbers
from .subclasses import Computed, has_own_methods, is_users, name_clash, our_methods, refuse_clashes
from .trainer import Trainer
from .watching import Watcher

Settings = dict[str, Any]
COMPUTED = "With features or hidden, q and values are computed: change them with `move_toward`."
UNDECLARED = "If the rule uses `step.next_action`, its class must set `needs_next_action = True`."


class FromFile(NamedTuple):
    """What `load` tells an agent that it is making, past any `__init__` of the user's."""

    settings: Settings
    own_names: set[str]  # Attributes of the user's, even where we now have a use for the name.


class Agent(Rule):
    """A learner in one environment. An algorithm defines `setup`, `act` and `update`.

    Args:
        env: a Gymnasium environment, or anything that `gridworld_env.make_env` takes.
        seed: fixes everything that is random, in the agent and in the environment.
        gamma: the discount; by default the world's own, or 0.99 where there is none.
        engine: "gymnasium" learns through `reset` and `step`. "compiled" runs the same methods
            over the environment's table, with the same result. "auto" compiles where that pays.
        settings: those that the class declares with `Setting`.
    """

    _saved = saved(_counters="", _choices="", _trainer="", _scout="scout")
    _python_only = frozenset(
        {
            "seed",
            "observations",
            "actions",
            "_trainer",
            "_own_names",
            "_hidden_methods",
            "_settings",
            "_made",
        }
        | {"_representation", "_prediction_rngs"}
    )

    _hidden_methods: frozenset[str] = frozenset()  # By attributes of a saved agent.

    follow_mask = Setting(
        None,
        optional(flag),
        fixed=True,
        help='Whether to keep to info["action_mask"]. By default it does, unless the '
        "environment's table defines the masked actions, as Taxi's does.",
    )

    def __init_subclass__(cls) -> None:
        for base in cls.__mro__:
            for names in (vars(base).get(key, ()) for key in ("python_only", "_python_only")):
                cls._python_only |= {names} if isinstance(names, str) else set(names)

    def __init__(
        self,
        env: Source,
        *,
        seed: int | None = None,
        gamma: float | None = None,
        engine: str = "auto",
        **settings: object,
    ) -> None:
        cls, file = type(self), vars(self).pop("_from_file", None)
        earlier = set(vars(self))  # What a user's `__init__` has made before calling this one.
        given: Settings = {"seed": seed, "engine": engine, "gamma": gamma, **settings}
        given |= file.settings if file else {}
        declared, complaints = settings_of(cls)
        if complaints and not file:
            raise TypeError(f"{cls.__name__} has {complaints[0]}; use another name")
        if inspect.isfunction(getattr(cls, "policy", None)):
            raise TypeError(f"{cls.__name__}.policy must be a property: add @property")
        refuse_unknown(given, [*declared, "seed", "engine"], cls.__name__)
        self._own_names = file.own_names if file else set()
        self.seed = optional(whole_number(0))(given.pop("seed"), "seed")
        self._trainer = Trainer(env, given.pop("engine"), self.seed)
        self._take_settings(given, is_from_file=bool(file))
        self._assemble()
        self._fit_env()
        before = dict(vars(self))
        self._run_setup()
        if file:  # Its class may be older than our use of a name.
            self._hidden_methods = our_methods(cls) & {*vars(self), *file.own_names}
        elif is_users(cls):
            refuse_clashes(self, {n: before[n] for n in before.keys() - earlier}, declared)
        self._made = writing.after_setup(self, before.keys() - earlier, earlier)
        self._refresh()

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
        on_agent = callback and functools.partial(callback, self)
        try:
            self._trainer.train(self, steps, episodes, on_agent, every, watcher)
        except ValueError as error:
            if "read-only" in str(error) and self._representation.kind != "table":
                error.add_note(COMPUTED)
            raise
        except IndexError as error:
            if not self.needs_next_action:
                error.add_note(UNDECLARED)
            raise
        return self

    def observe(self, step: Step) -> None:
        """Learn from one step that somebody else chose. States and actions are indices from 0."""
        self._trainer.observe(self, self._checked(Step(*step)))

    def new_buffer(self, capacity: int) -> Buffer:
        """A memory for the latest `capacity` steps."""
        return Buffer(capacity, self.observations.example)

    def cut_episode(self) -> None:
        """Treat the unfinished episode, if any, as truncated. It does not count as finished."""
        self._trainer.cut_episode(self)

    def predict(
        self,
        observation: object,
        state: object = None,
        episode_start: object = None,
        deterministic: bool = True,
    ) -> tuple[Any, None]:
        """The action for an observation or a batch of them, as Stable-Baselines3 asks for it.

        With `deterministic=False` the agent chooses as it does while learning. Either way it
        learns nothing, and its training continues as if this had not been called.
        """
        states = self.observations.encode(observation)
        chosen = self._best_actions(states) if deterministic else self._explore(states)
        return self.actions.decode(chosen if np.ndim(chosen) else int(chosen)), None

    def save(self, path: PathLike) -> None:
        """Write all that `load` needs to go on as if the training had never stopped."""
        self._refresh()  # So that its parts are those that its settings call for.
        settings = self.settings
        if self.observations.is_finite and not isinstance(self._setting("features"), str | None):
            settings["features"] = self._representation.features  # A function cannot be saved.
        writing.save(self, self.env, settings, self._made, path)

    @property
    def env(self) -> Env:
        """The environment. Assigning another with the same spaces cuts the episode short."""
        return self._trainer.env

    @env.setter
    def env(self, source: Source) -> None:
        self._trainer.move(self, source)
        self._fit_env()

    @property
    def engine(self) -> str:
        """Whether long runs are "compiled", or go as plain Python does on "gymnasium"."""
        return self._trainer.engine(self)

    @property
    def settings(self) -> Settings:
        """The value of each setting that the class declares."""
        return {name: vars(self)[name] for name in self._settings if name != "gamma"}

    @Computed
    def available(self) -> Flags:
        """(S, A) flags for the actions that the agent may take."""
        return self._choices.mask.flags

    @Computed
    def regret(self) -> float:
        """The sum of u(s) - q(s, a) over all steps, each in the world where it was taken."""
        return self._trainer.regret(self)

    @classmethod
    def declared_settings(cls) -> dict[str, Setting[Any]]:
        """The class's settings by name, inherited ones included."""
        return {name: setting for name, setting in settings_of(cls)[0].items() if name != "gamma"}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} after {self.steps:,} steps, gamma={self.gamma:g}>"

    def __getstate__(self) -> dict[str, object]:
        _ = self.steps  # If a relay has the agent's numbers, this calls them back first.
        return {name: value for name, value in vars(self).items() if name != "_settings"}

    @Computed
    def _trainer(self) -> Trainer:
        raise TypeError(f"{type(self).__name__}.__init__ must first call super().__init__(env)")

    # Settings.

    @functools.cached_property
    def _settings(self) -> dict[str, Setting[Any]]:
        declared, taken = settings_of(type(self))[0], self._own_names
        return {name: setting for name, setting in declared.items() if name not in taken}

    def _take_settings(self, keywords: Settings, is_from_file: bool) -> None:
        """Each setting has its default, unless the user's class or else a keyword gives it."""
        settings, gamma = self._settings, keywords.pop("gamma")
        values = {name: setting.default for name, setting in settings.items()}
        values |= {name: value for name, value in keywords.items() if isinstance(value, Default)}
        keywords = {n: value for n, value in keywords.items() if not isinstance(value, Default)}
        in_class = {name: value for s in settings.values() for name, value in s.given.items()}
        ours: Settings = {
            n: v for n, v in (values | in_class | keywords).items() if settings[n].is_ours
        }
        self._representation = Representation(self.env, ours.get("features"), ours.get("hidden"))
        kind = self._representation.kind
        values = {name: under(kind, value) for name, value in values.items()}
        if "traces" in ours and not self._representation.is_binary:
            values["traces"] = "accumulating"
        if is_from_file:
            values |= keywords
        else:
            values = self._linked(self._linked(values, in_class), keywords)
        if gamma is None:
            gamma = vars(self).get("gamma", in_class.get("gamma"))
        values["gamma"] = discount(
            getattr(getattr(self.env.unwrapped, "mdp", 0), "gamma", None), gamma
        )
        for name, setting in settings.items():
            is_idle = is_from_file and values[name] is None  # As `temperature` is beside `epsilon`.
            vars(self)[name] = None if is_idle else setting.checked(values[name], kind)

    def _linked(self, values: Settings, given: Settings) -> Settings:
        """`values`, once these have been given. A base adds what follows from giving them."""
        return values | given

    def _setting(self, name: str) -> Any:
        """The value of one of our settings, or None if the agent has no such setting."""
        setting = self._settings.get(name)
        return vars(self)[name] if setting and setting.is_ours else None

    def _assign(self, name: str, value: object) -> None:
        if "_counters" not in vars(self) and name != "gamma":
            raise TypeError(f"give {name} to super().__init__, or assign it after that call")
        if "_counters" in vars(self) and (setting := self._settings.get(name)):
            _ = self.steps  # If a relay has the agent's numbers, this calls them back first.
            try:
                if setting.fixed:
                    raise AttributeError(f"{name} cannot change once the agent is made")
                value = setting.checked(value, self._representation.kind)
                self._assigning(name, value)
            except (AttributeError, TypeError, ValueError) as error:
                error.add_note(f"{name} is a setting; give an attribute of your own another name.")
                raise
        vars(self)[name] = value

    def _assigning(self, name: str, value: object) -> None:
        """A setting is about to be assigned. A base adds what follows from that."""

    # How it is put together. The bases add to these.

    def _assemble(self) -> None:
        """Make the parts that come before `setup`."""
        self.observations = self._representation.observations
        self.actions = Numbering(self.env.action_space, "action")
        self.n_states, self.n_actions = sizes = self.observations.size, self.actions.size
        refuse_too_many(sizes[0] * sizes[1], "{:,} states times {:,} actions".format(*sizes))
        self._counters = (Counters if self.observations.is_finite else BoxCounters)(*sizes)
        self._choices = Choices(ActionMask(*sizes), Rng(self.seed, AGENT))
        self._watcher, self._scout, self._traces = Watcher(), None, None
        self._acting_in, self._is_acting, self._reports = 0, False, 0
        self._trainer.follow_mask = self._setting("follow_mask")
        if has_own_methods(type(self)):
            _ = self.rng  # It is made on first use, which compiled code cannot do.

    def _run_setup(self) -> None:
        try:
            self.setup()
        except AttributeError as error:
            if "has no setter" not in str(error):
                raise
            raise name_clash(type(self), str(error).split("'")[1]) from error

    def _fit_env(self) -> None:
        """`env` has been given, or replaced."""
        flags = self._trainer.available(self)
        if flags is not None or self._choices.mask.restricted:
            self._restrict(slice(None), True if flags is None else flags, for_good=True)

    def _refresh(self) -> None:
        for name in (vars(self).keys() & our_methods(type(self))) - self._hidden_methods:
            if not callable(vars(self)[name]):
                raise name_clash(type(self), name)
        vars(self)["gamma"] = checks.fraction("gamma", self.gamma)
        if not self._setting("scouting") or self.predicts:
            self._scout = None
            return
        self._refuse_box("scouting")
        self._scout = self._scout or Scout(self._choices, self._counters, self._learns_from_walk)
        self._scout.rate = self._setting("scouting")

    def _refuse_box(self, what: str) -> None:
        if not self.observations.is_finite:
            raise ValueError(f"{what} needs a list of the states, so it cannot observe a Box")

    # What `observe` and `predict` need.

    def _checked(self, step: Step) -> Step:
        """An index below 0 would silently count from the end."""
        sizes = {"action": self.n_actions}
        if not self.needs_next_action:
            step = step._replace(next_action=NOT_ASKED_FOR)
        elif step.terminated:
            step = step._replace(next_action=max(step.next_action, NO_ACTION))
        else:
            sizes["next_action"] = self.n_actions
        if self.observations.is_finite:
            sizes |= {"state": self.n_states, "next_state": self.n_states}
        else:
            as_state = self.observations.as_state
            step = step._replace(state=as_state(step.state), next_state=as_state(step.next_state))
        for name, size in sizes.items():
            if (index := getattr(step, name)) not in range(size):
                shown = "left out" if index == NOT_ASKED_FOR else repr(index)
                raise ValueError(f"the step's {name} must be from 0 to {size - 1}, not {shown}")
        return step._replace(reward=checks.number("the step's reward", step.reward))

    def _best_actions(self, states: Numbers) -> Numbers:
        """The likeliest action of `policy`, in one state or in an array of them."""
        policy = np.asarray(self.policy)
        return policy[states] if policy.ndim == 1 else policy[states].argmax(axis=-1)

    def _candidates(self, states: Numbers) -> Flags:
        """The actions that `policy` may take: after a replay, those that the log shows."""
        available: Flags = self._choices.mask.flags[states]
        if not self._trainer.learned_offline:
            return available
        shown = available & (self.visit_counts[states] > 0)
        return np.where(shown.any(axis=-1, keepdims=True), shown, available)

    def _explore(self, states: Numbers) -> Numbers:
        """Act on a copy, which has random numbers of its own."""
        twin, (rng, twin_rng) = copy.copy(self), self._prediction_rngs
        twin.rng, twin._counters = twin_rng, copy.copy(self._counters)
        twin._counters.episode_steps = 1
        rng, self._choices.rng = self._choices.rng, rng
        try:
            return self.observations.map(twin._act_in, states)
        finally:
            self._choices.rng = rng

    @functools.cached_property
    def _prediction_rngs(self) -> tuple[Rng, np.random.Generator]:
        seeds = np.random.SeedSequence(self.seed, spawn_key=(PREDICTION,))
        return Rng(self.seed, PREDICTION), np.random.default_rng(seeds)

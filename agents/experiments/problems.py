"""The worlds of a sweep: their labels, their settings, and how they change part-way."""

import contextlib
import copy
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, TypeGuard

import gymnasium as gym

from gridworld_env.inspection import (
    Env,
    encoding,
    time_limit,
    why_not_compilable,
    why_not_plannable,
)
from gridworld_env.sources import Source, discount, make_env, setting_names
from gridworld_env.worlds.world import World

from ..scoring import Scorer
from ..training.settings import whole_number
from .answers import AnswerReader
from .arguments import Plan, refuse_empty_or_repeated

Sources = Source | Sequence[Source] | Mapping[Any, Source]
Changes = Mapping[int, Source | Mapping[str, Any]]

LIMIT = "max_episode_steps"


class Problem:
    """One world at one point of the grid, in stages if it changes."""

    def __init__(self, stages: dict[int, Env]) -> None:
        self.starts, self.envs = list(stages), list(stages.values())
        self.is_exact = all(why_not_plannable(env) is None for env in self.envs)
        mdp = getattr(self.env.unwrapped, "mdp", None)
        self.gamma = discount(getattr(mdp, "gamma", None), None)
        # Whether our agents' tables are by state, which a user's own encoding may prevent.
        self.shows_states = all(code.ours for code in map(encoding, self.envs) if code)
        self._scorers: dict[tuple[int, float, int | None], Scorer] = {}
        self._readers: dict[int, AnswerReader] = {}

    @property
    def env(self) -> Env:
        return self.envs[0]

    def scorer(self, stage: int, gamma: float, horizon: int | None = None) -> Scorer:
        key = stage, gamma, horizon
        if key not in self._scorers:
            self._scorers[key] = Scorer(self.envs[stage], gamma, horizon=horizon)
        return self._scorers[key]

    def reader(self, stage: int) -> AnswerReader:
        """For outside code, whose unavailable actions are played as the environment would."""
        if stage not in self._readers:
            self._readers[stage] = AnswerReader(self.envs[stage])
        return self._readers[stage]

    def fresh(self, stage: int) -> Env:
        """An environment for one run: a copy, unless it holds what cannot be, like an open file."""
        env = self.envs[stage]
        if not self.can_be_copied:
            return env
        parts = (getattr(env.unwrapped, name, None) for name in ("mdp", "world"))
        read_only = [part for part in parts if type(part).__module__.startswith("gridworld_env.")]
        return copy.deepcopy(env, {id(part): part for part in read_only})

    @cached_property
    def can_be_copied(self) -> bool:
        with contextlib.suppress(Exception):
            copy.deepcopy([env for env in self.envs if why_not_compilable(env)])
            return True
        return False

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_scorers": {}, "_readers": {}}


class Maker:
    """Makes a source's environment with any of the settings that it has."""

    def __init__(self, source: Source) -> None:
        self.source, self.env = source, make_env(source)
        world = getattr(self.env.unwrapped, "world", None)
        self.fixed: dict[str, Any] = {}
        is_bare = why_not_compilable(self.env) is None and encoding(self.env) is None
        if isinstance(source, gym.Env) and isinstance(world, World) and is_bare:
            self.source, self.fixed = world, {LIMIT: time_limit(self.env) or -1}

    @cached_property
    def setting_names(self) -> list[str]:
        """Without `gamma`, which is the agents'."""
        if isinstance(self.source, gym.Env):
            return []
        names = [*setting_names(self.source), LIMIT]
        return [name for name in names if name not in ("gamma", "render_mode")]

    def make(self, settings: Mapping[str, Any], horizon: int | None) -> Env:
        if horizon and LIMIT in self.setting_names:
            if LIMIT in settings:
                raise ValueError(f"horizon is also the time limit, so leave out {LIMIT}")
            settings = {**settings, LIMIT: horizon}
        elif horizon:
            if (limit := time_limit(self.env) or horizon) < horizon:
                raise ValueError(f"horizon={horizon} is past the environment's limit of {limit}")
            return gym.wrappers.TimeLimit(self.env, horizon)
        return make_env(self.source, **self.fixed | dict(settings)) if settings else self.env

    def problem(self, settings: Mapping[str, Any], changes: Changes, plan: Plan) -> Problem:
        maker, stages = self, {0: self.make(settings, plan.horizon)}
        last = first = stages[0]
        for start, change in changes.items():
            if isinstance(change, Mapping):
                if "gamma" in change:
                    raise ValueError("gamma is the agent's, and does not change with the world")
                settings = {**settings, **change}
            else:
                world = getattr(last.unwrapped, "world", None)
                if isinstance(world, World) and _is_map(change):
                    change = World(change, world.settings)
                maker = Maker(change)
                if LIMIT in maker.setting_names and not plan.horizon:
                    settings = {LIMIT: time_limit(first) or -1, **settings}
            last = stages[start] = maker.make(settings, plan.horizon)
            for space in "observation_space", "action_space":
                if getattr(last, space) != getattr(first, space):
                    raise ValueError(
                        f"the change at {start:,} has the {space} {getattr(last, space)}, "
                        f"not {getattr(first, space)}"
                    )
        return Problem(stages)


def read_sources(sources: Sources) -> dict[Any, Maker]:
    """Each world under its label. One that is not in a list or a dict is under None."""
    if isinstance(sources, Mapping):
        labels, listed = list(sources), list(sources.values())
    elif isinstance(sources, list | tuple):
        labels, listed = [_label(item, n) for n, item in enumerate(sources, 1)], list(sources)
    else:
        return {None: Maker(sources)}  # type: ignore[arg-type]
    refuse_empty_or_repeated(labels, "the worlds")
    return dict(zip(labels, map(Maker, listed), strict=True))


def read_changes(changes: Changes | None, plan: Plan) -> Changes:
    if not isinstance(changes, Mapping | None):
        raise TypeError(f"changes must be a dict such as {{1000: other_world}}, not {changes!r}")
    read = {whole_number(1)(at, "the time of a change"): to for at, to in (changes or {}).items()}
    if max(read, default=0) >= plan.marks[-1]:
        raise ValueError(
            f"the change at {max(read):,} is not before {plan.unit}={plan.marks[-1]:,}"
        )
    return dict(sorted(read.items()))


def _is_map(source: Source) -> TypeGuard[str]:
    return isinstance(source, str) and len(source.split()) > 1 and not os.path.isfile(source)


def _label(source: Source, number: int) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else f"world {number}"

"""Worlds × agents × the grid: who gets which setting."""

import contextlib
import itertools
import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from gridworld_env.sources import discount

from ..training.agent import Agent
from ..training.settings import refuse_unknown
from ..training.subclasses import is_users
from .arguments import Plan, refuse_too_many_rows
from .entries import Entry
from .generators import own_generators
from .problems import Changes, Maker, Problem

# Most agents can have these, but a value is meant for those that use them, if there are any.
OPTIONAL_PARTS = ("hidden", "trace_decay")
# For hints at misspellings.
SWEEP_KEYWORDS = ("grid", "seeds", "steps", "episodes", "checkpoints", "metrics", "n_jobs")


@dataclass(frozen=True, eq=False)
class Setup:
    """One entry in one world at one point of the grid. With a seed it makes a run."""

    labels: dict[str, Any]  # Its cells in the frame: `world`, `agent` and what the grid gave.
    entry: Entry
    settings: dict[str, Any]
    problem: Problem
    plan: Plan

    def make(self, seed: int) -> Agent:
        cls = self.entry.call  # A user's `setup` may draw from `np.random`.
        with own_generators(seed) if is_users(cls) else contextlib.nullcontext():
            agent: Agent = cls(self.problem.env, seed=seed, **self.settings)
        return agent

    @property
    def gamma(self) -> float:
        """The discount of outside code: that given, a function's default, or else the world's."""
        own = self.entry.parameters.get("gamma") if self.entry.kind == "function" else None
        default = None if own is None or own.default is own.empty else own.default
        return discount(self.problem.gamma, self.settings.get("gamma", default))


def read_setups(
    makers: Mapping[Any, Maker],
    entries: Mapping[str, Entry],
    grid: Mapping[str, list[Any]],
    shared: Mapping[str, Any],
    changes: Changes,
    plan: Plan,
) -> list[Setup]:
    """Each entry in each world, at each combination of those swept settings that either has."""
    of_worlds = [name for maker in makers.values() for name in maker.setting_names]
    free = [name for name in [*grid, *shared] if name not in [*of_worlds, "engine", "seed"]]
    names = _takers(entries, free)
    known = dict.fromkeys(itertools.chain(*names.values(), of_worlds))
    refuse_unknown(grid, known, "this choice of agents and worlds")
    refuse_unknown(shared, [*known, *SWEEP_KEYWORDS], "a sweep of these agents and worlds")
    if twice := grid.keys() & shared:
        raise ValueError(f"{min(twice)} is both swept in the grid and fixed; give it once")

    setups = []
    for world, maker in makers.items():
        for place in _points(grid, maker.setting_names):
            problem = maker.problem(_only(shared, maker.setting_names) | place, changes, plan)
            for label, entry in entries.items():
                fixed = entry.keywords | _only(shared, names[label]) | entry.given
                for point in _points(grid, {*names[label]} - place.keys()):
                    labels = {"world": world, "agent": label, **place, **point}
                    settings = fixed | _only(place, names[label]) | point
                    setups.append(Setup(labels, entry, settings, problem, plan))
                refuse_too_many_rows(len(setups))
    return setups


def _takers(entries: Mapping[str, Entry], free: list[str]) -> dict[str, list[str]]:
    """The settings that each entry is given. One with `**keywords` also takes the `free` ones."""
    in_use = [name for name in OPTIONAL_PARTS if any(e.has_on(name) for e in entries.values())]
    return {
        label: [
            name
            for name in [*entry.setting_names, *free * entry.takes_any_keyword]
            if entry.kind != "agent" or name not in in_use or entry.has_on(name)
        ]
        for label, entry in entries.items()
    }


def _points(grid: Mapping[str, list[Any]], names: Collection[str]) -> Iterator[dict[str, Any]]:
    axes = _only(grid, names)
    refuse_too_many_rows(math.prod(map(len, axes.values())))
    return (dict(zip(axes, point, strict=True)) for point in itertools.product(*axes.values()))


def _only(settings: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name in names}

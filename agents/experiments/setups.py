"""Reads what a sweep is asked for: which agents, with which settings, seeds and checkpoints."""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..catalog import AGENTS
from ..training.agent import Agent
from ..training.settings import one_of, refuse_unknown, whole_number
from .columns import RESERVED

AgentSpec = type[Agent] | functools.partial[Agent] | str
AgentSpecs = AgentSpec | Iterable[AgentSpec] | Mapping[str, AgentSpec]

DEFAULT_STEPS = 100_000
MOST_ROWS = 20_000_000
SWEEP_KEYWORDS = ("grid", "seeds", "steps", "checkpoints", "n_jobs")  # For hints at misspellings.


@dataclass(frozen=True, eq=False)
class Setup:
    """One agent at one point of the grid. With a seed it makes a run."""

    label: str
    cls: type[Agent]
    settings: dict[str, Any]
    swept: dict[str, Any]  # The part of `settings` that the grid gave.

    def make(self, env: Any, seed: int) -> Agent:
        return self.cls(env, seed=seed, **self.settings)


def read_setups(
    agents: AgentSpecs, grid: Mapping[str, Iterable[Any]], shared: Mapping[str, Any]
) -> list[Setup]:
    """Each agent at each combination of those swept settings that it has."""
    labelled = _labelled(agents)
    values = {name: _swept_values(name, given) for name, given in grid.items()}
    known = dict.fromkeys(name for agent in labelled.values() for name in _setting_names(agent))
    refuse_unknown(grid, known, "this choice of agents")
    refuse_unknown(shared, [*known, *SWEEP_KEYWORDS], "a sweep of these agents")
    if twice := grid.keys() & shared:
        raise ValueError(f"{min(twice)} is both swept in the grid and fixed; give it once")
    setups = []
    for label, agent in labelled.items():
        names = _setting_names(agent)
        fixed = {name: value for name, value in shared.items() if name in names} | agent.keywords
        axes = {name: given for name, given in values.items() if name in names}
        refuse_too_many_rows(math.prod(map(len, axes.values())))
        for point in itertools.product(*axes.values()):
            swept = dict(zip(axes, point, strict=True))
            setups.append(Setup(label, agent.func, fixed | swept, swept))
    return setups


def read_seeds(seeds: int | Iterable[int]) -> Sequence[int]:
    """A count of seeds from 0, or the seeds themselves."""
    if isinstance(seeds, str) or not isinstance(seeds, Iterable):
        seeds = range(whole_number(1)(seeds, "seeds"))
    listed = _whole_numbers(seeds, "a seed")
    _refuse_empty_or_repeated(listed, "seeds")
    return listed


def read_checkpoints(checkpoints: int | Iterable[int], steps: int | None) -> list[int]:
    """The steps at which to score, rising: a count of evenly spaced ones, or those listed."""
    last = None if steps is None else whole_number(1)(steps, "steps")
    if isinstance(checkpoints, str) or not isinstance(checkpoints, Iterable):
        last = last or DEFAULT_STEPS
        count = min(whole_number(1)(checkpoints, "checkpoints"), last)
        refuse_too_many_rows(count)
        return [last * i // count for i in range(1, count + 1)]
    listed = _whole_numbers(checkpoints, "a checkpoint")
    last = last or max(listed, default=DEFAULT_STEPS)
    if max(listed, default=0) > last:
        raise ValueError(f"the checkpoint {max(listed):,} is past steps={last:,}")
    return sorted({*listed, last})


def refuse_too_many_rows(rows: int) -> None:
    if rows > MOST_ROWS:
        raise ValueError(
            f"the sweep would have {rows:,} rows or more, past the limit of {MOST_ROWS:,}; "
            "use fewer seeds, settings or checkpoints"
        )


def as_cell(value: Any) -> Any:
    """A setting's value in a form that pandas can group by: arrays and lists become tuples."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    return tuple(map(as_cell, value)) if isinstance(value, list | tuple) else value


def _whole_numbers(given: Iterable[int], name: str) -> list[int]:
    if isinstance(given, range):  # It may be far too long to list, or even for `len`.
        refuse_too_many_rows((given.stop - given.start) // given.step)
    check = whole_number(0)
    return [check(number, name) for number in given]


def _labelled(agents: AgentSpecs) -> dict[str, Any]:
    """Each agent as a `functools.partial` of its class, under its label."""
    if isinstance(agents, Mapping):
        labels, partials = list(map(str, agents)), list(map(_as_partial, agents.values()))
    else:
        listed = [agents] if isinstance(agents, str) or not isinstance(agents, Iterable) else agents
        partials = list(map(_as_partial, listed))
        uses = Counter(agent.func.__name__ for agent in partials)
        labels = [_label(agent, in_full=uses[agent.func.__name__] > 1) for agent in partials]
    _refuse_empty_or_repeated(labels, "agents")
    return dict(zip(labels, partials, strict=True))


def _as_partial(given: Any) -> Any:
    agent = AGENTS[one_of(*AGENTS)(given, "an agent's name")] if isinstance(given, str) else given
    cls, args, keywords = agent, (), {}
    if isinstance(agent, functools.partial):
        cls, args, keywords = agent.func, agent.args, agent.keywords
    if not (isinstance(cls, type) and issubclass(cls, Agent)) or args or "seed" in keywords:
        raise TypeError(
            "an agent is a subclass of Agent, its name, or a functools.partial of it that gives "
            f"neither the environment nor the seed; not {given!r}"
        )
    return functools.partial(cls, **keywords)


def _label(agent: Any, in_full: bool) -> str:
    settings = ", ".join(f"{name}={as_cell(value)!r}" for name, value in agent.keywords.items())
    return f"{agent.func.__name__}" + (f"({settings})" if in_full and settings else "")


def _setting_names(agent: Any) -> list[str]:
    return [*agent.func.declared_settings(), "gamma", "engine"]


def _swept_values(name: str, given: Iterable[Any]) -> list[Any]:
    if name in RESERVED:
        raise ValueError(f"{name!r} cannot be in the grid: the frame has a column of that name")
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise TypeError(f"the grid needs a list of values for {name}, such as [{given!r}]")
    values = list(given)
    _refuse_empty_or_repeated(map(as_cell, values), f"the grid's {name}")
    return values


def _refuse_empty_or_repeated(items: Iterable[Any], name: str) -> None:
    counts = Counter(items)
    if not counts:
        raise ValueError(f"{name} must hold at least one item")
    item, count = counts.most_common(1)[0]
    if count > 1:
        raise ValueError(f"{name} must not repeat, but {item!r} is there {count} times")

"""The flags that choose an agent's settings, and the report on what an agent has learned."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np

from ..catalog import AGENTS
from ..learners.prediction import PredictionAgent
from ..plots.subjects import best_of
from ..recordings.names import Names
from ..training.agent import Agent
from ..training.settings import one_of
from . import terminal
from .flags import read_pairs, read_value, text
from .grids import Printer
from .output import setting
from .policies import POLICY_HELP, read_policy
from .task import Task

PANEL = "Agent"
NAMES = ", ".join(AGENTS)


def _flag(description: str, metavar: str, *names: str) -> Any:
    return text(description, metavar, *names, panel=PANEL)


def read_settings(
    learning_rate: Annotated[
        str | None, _flag("The step size: a number, or as 'Linear(0.5, 0, 10000)'.", "X")
    ] = None,
    epsilon: Annotated[str | None, _flag("The chance of a random action.", "X")] = None,
    visits: Annotated[str | None, _flag("For Monte Carlo: every or first.", "WHICH")] = None,
    policy: Annotated[str | None, _flag(f"The policy to follow: {POLICY_HELP}.", "POLICY")] = None,
    engine: Annotated[str | None, _flag("auto, compiled or gymnasium.", "NAME")] = None,
    others: Annotated[
        list[str] | None, _flag("Any other setting, as planning_steps=5.", "K=V", "--set")
    ] = None,
) -> dict[str, str]:
    """The text of each agent setting that was given."""
    named = {"learning_rate": learning_rate, "epsilon": epsilon, "visits": visits}
    named |= {"policy": policy, "engine": engine}
    return read_pairs("--set", others) | {k: v for k, v in named.items() if v is not None}


def agent_class(name: str) -> type[Agent]:
    """The agent with this name, however it is capitalised or hyphenated, or this class name."""
    for known, cls in AGENTS.items():
        if _letters(name) in (_letters(known), _letters(cls.__name__)):
            return cls
    return AGENTS[one_of(*AGENTS)(name, "--agent")]


def keywords(typed: dict[str, str], task: Task) -> dict[str, Any]:
    """The settings as an agent takes them."""
    if clash := typed.keys() & {"seed", "gamma", "env", "trace"}:
        raise ValueError(f"--set cannot give {min(clash)}: it has an argument of its own")
    return {
        name: read_policy(value, task) if name == "policy" else read_value(value)
        for name, value in typed.items()
    }


def with_default_policy(cls: type[Agent], typed: dict[str, str]) -> dict[str, str]:
    """An agent that must have a policy evaluates the optimal one, unless it is given another."""
    return {"policy": "optimal", **typed} if issubclass(cls, PredictionAgent) else typed


def agent_json(agent: Agent) -> dict[str, Any]:
    """The agent's settings and counts, and those tables that it has."""
    counts = {"seed": agent.seed, "steps": agent.steps, "episodes": agent.episodes}
    data = {"agent": type(agent).__name__, "agent_settings": _settings(agent), **counts}
    return data | (tables_of(agent) if has_tables(agent) else {})


def has_tables(agent: Agent) -> bool:
    """Whether states can be listed: a neural agent may observe a `Box` instead."""
    return not np.ndim(agent.observations.example)


def show_settings(agent: Agent, policy: str | None) -> None:
    settings = [f"{name}={setting(value)}" for name, value in _settings(agent).items()]
    listed = ", ".join(settings + [f"policy={policy}"] * bool(policy))
    terminal.say(f"Agent {type(agent).__name__}: {listed or 'no settings'}", indent="  ")


def show_learned(agent: Agent, in_full: bool) -> None:
    """The agent's values, and for control its policy and q. States never visited are dots."""
    if not has_tables(agent):
        return
    printer, tables = Printer(Names(agent.env), in_full), tables_of(agent)
    visited = agent.state_counts > 0
    printer.values("Learned values", tables["values"], visited)
    if not agent.predicts:
        best = best_of(tables["q" if "q" in tables else "probabilities"])
        printer.policy("Greedy policy", best & visited[:, None])
        if "q" in tables:
            printer.q("Learned q", tables["q"], best, visited)
        else:
            printer.q("The chance of each action", tables["probabilities"], best, visited)


def save_agent(agent: Agent, path: Path | None) -> None:
    if path:
        agent.save(path)
        terminal.note(f"Saved {path}")


def tables_of(agent: Agent) -> dict[str, Any]:
    names = "values", "q", "policy", "probabilities", "visit_counts"
    return {name: table for name in names if (table := getattr(agent, name, None)) is not None}


def _settings(agent: Agent) -> dict[str, Any]:
    return {
        name: value
        for name, value in agent.settings.items()
        if name != "policy" and value is not None
    }


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))

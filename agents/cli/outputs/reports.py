"""An agent's settings and what it has learned, as text or for JSON."""

from typing import Any

import numpy as np

from ...plots.subjects import best_of
from ...recordings.names import Names
from ...training.agent import Agent
from . import terminal
from .grids import Printer
from .tables import setting


def agent_json(agent: Agent) -> dict[str, Any]:
    """The agent's settings and counts, and those tables that it has."""
    counts = {"seed": agent.seed, "steps": agent.steps, "episodes": agent.episodes}
    data = {"agent": type(agent).__name__, "agent_settings": _settings(agent), **counts}
    return data | tables_of(agent)


def show_settings(agent: Agent, policy: str | None) -> None:
    settings = [f"{name}={setting(value)}" for name, value in _settings(agent).items()]
    listed = ", ".join(settings + [f"policy={policy}"] * bool(policy))
    terminal.say(f"Agent {type(agent).__name__}: {listed or 'no settings'}", indent="  ")


def show_learned(agent: Agent, in_full: bool) -> None:
    """The agent's values, and for control its policy and q. States never visited are dots."""
    if not (tables := tables_of(agent)):
        return
    printer, visited = Printer(Names(agent.env), in_full), agent.state_counts > 0
    printer.values("Learned values", tables["values"], visited)
    if not agent.predicts:
        best = best_of(tables["q" if "q" in tables else "probabilities"])
        printer.policy("Greedy policy", best & visited[:, None])
        if "q" in tables:
            printer.q("Learned q", tables["q"], best, visited)
        else:
            printer.q("The chance of each action", tables["probabilities"], best, visited)


def tables_of(agent: Agent) -> dict[str, Any]:
    """Those that it has, by name. A neural agent that observes a `Box` has none."""
    if np.ndim(agent.observations.example):
        return {}
    names = "values", "q", "policy", "probabilities", "visit_counts"
    return {name: table for name in names if (table := getattr(agent, name, None)) is not None}


def _settings(agent: Agent) -> dict[str, Any]:
    return {
        name: value
        for name, value in agent.settings.items()
        if name != "policy" and value is not None
    }

"""An agent's settings, what it has learned and how it scores, as text or for JSON."""

import math
from typing import Any

import numpy as np

from ...names import Names
from ...plots.subjects import has_tables, known_of
from ...training.agent import Agent
from ...training.spaces import Numbering
from . import terminal
from .printer import Printer
from .tables import counted, setting

TABLES = "values", "q", "policy", "probabilities", "visit_counts"


def agent_json(agent: Agent) -> dict[str, Any]:
    """The agent's settings and counts, and those tables that it has."""
    counts = {"seed": agent.seed, "steps": agent.steps, "episodes": agent.episodes}
    data = {"agent": type(agent).__name__, "agent_settings": _settings(agent), **counts}
    return data | tables_of(agent)


def show_settings(agent: Agent, policies: dict[str, str]) -> None:
    """`policies` holds what was typed for the settings that are policies."""
    settings = _settings(agent) | policies
    listed = ", ".join(f"{name}={setting(value)}" for name, value in settings.items())
    terminal.say(f"Agent {type(agent).__name__}: {listed or 'no settings'}", indent="  ")


def show_learned(agent: Agent, in_full: bool) -> None:
    """The agent's values, and for control its policy and q. What it has never tried is a dot."""
    known, printer = known_of(agent), Printer(Names(agent.env, Numbering), in_full)
    if known.values is None:
        return
    if known.best is None:
        printer.values("Learned values", known.values)
        return
    printer.values_and_policy("Learned values", known.values, "Greedy policy", known.best)
    if known.q is not None:
        printer.q("Learned q", known.q, known.best, available=agent.available)
    elif known.chances is not None:
        chances = np.where(known.chances.any(axis=1, keepdims=True), known.chances, np.nan)
        printer.q("The chance of each action", chances, known.best, available=agent.available)


def show_scores(agent: Agent, scores: dict[str, float]) -> None:
    mean = scores["mean_episode_return"]
    returned = f", which returned {mean:.4g} on average" if agent.episodes else ""
    returned += ", undiscounted" * bool(agent.episodes and agent.gamma < 1)
    done = f"{counted(agent.steps, 'step')} and {counted(agent.episodes, 'episode')}"
    terminal.heading(f"Trained for {done}{returned}.")
    if "gap" in scores:
        gap, own, best = (scores[name] for name in ("gap", "expected_return", "optimal_return"))
        is_capped, scaled = math.isnan(own), scores["scaled_gap"]
        share = f"{f'{scaled:.2%} of' if scaled < 1 else 'at least'} the problem's scale"
        terminal.say(
            f"{'Capped' if is_capped else 'Exact'} gap: {gap:z.4g}, which is {share}. "
            f"The greedy policy returns {'at most ' * is_capped}{best - gap:z.4g}, and the "
            f"optimal one {best:z.4g}."
        )
    if math.isfinite(scores.get("value_error", math.nan)):
        terminal.say(f"Root mean square error of the values: {scores['value_error']:.4g}")


def tables_of(agent: Agent) -> dict[str, Any]:
    """Those that it has, by name. An agent that observes a `Box` has none."""
    if not has_tables(agent):
        return {}
    return {name: table for name in TABLES if (table := getattr(agent, name, None)) is not None}


def _settings(agent: Agent) -> dict[str, Any]:
    """Those in force, without policies and other tables."""
    found = {name: value for name, value in agent.settings.items() if value is not None}
    idle = {"normalize"} if found.keys().isdisjoint({"features", "hidden"}) else set()
    idle |= {"traces", "trace_decay"} if found.get("trace_decay") == 0 else set()
    idle |= {"exit_actions"} if found.get("exit_actions") == "each" else set()
    idle |= {"relative"} if found.get("exploration") == "epsilon-greedy" else set()
    idle |= {name for name in ("scouting", "off_policy") if not found.get(name)}
    return {k: v for k, v in found.items() if k not in idle and not isinstance(v, np.ndarray)}

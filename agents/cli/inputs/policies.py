"""A policy that is named, or typed into a file."""

import contextlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from gridworld_env.inspection import why_not_plannable

from ...planning import policy_probabilities, value_iteration
from ...recordings.names import Names
from .task import Task

POLICY_HELP = "optimal, random, an action to take everywhere, or a file"


def read_policy(typed: str, task: Task) -> Any:
    """An action for each state, or chances."""
    names = Names(task.env)
    if typed == "optimal":
        if reason := why_not_plannable(task.env):
            raise ValueError(f"the optimal policy is unknown: {reason}. Try --policy random")
        return value_iteration(task.env, task.gamma).policy
    if typed == "random":
        return np.full((names.n_states, names.n_actions), 1 / names.n_actions)
    if typed in names.actions or not Path(typed).is_file():
        with contextlib.suppress(ValueError):
            return np.full(names.n_states, names.read_action(typed))
        raise ValueError(f"--policy must be {POLICY_HELP}; there is no file {typed!r}")
    try:
        text = Path(typed).read_text(encoding="utf-8-sig")
        is_json = text.lstrip().startswith(("{", "["))
        return _from_json(text, names) if is_json else _from_map(text, names)
    except ValueError as error:
        raise ValueError(f"{typed}: {error}") from None


def _from_json(text: str, names: Names) -> Any:
    """A list, or what `--json` printed."""
    data = json.loads(text)
    policy: Any = data.get("policy") if isinstance(data, dict) else data
    policy_probabilities(policy, names.n_states, names.n_actions)
    return np.array(policy)


def _from_map(text: str, names: Names) -> Any:
    """An action for each cell, laid out as the map. Any mark will do where there is no choice."""
    lines = enumerate(text.replace(",", " ").splitlines(), 1)
    marks = [(number, mark) for number, line in lines for mark in line.split()]
    if len(marks) != names.n_states:
        raise ValueError(
            f"there are {len(marks)} entries; a policy has an action for each of the "
            f"{names.n_states} states, with spaces between, and any mark for a wall or an exit"
        )
    policy = np.zeros(names.n_states, np.int64)
    for state, (number, mark) in enumerate(marks):
        try:
            if names.grid is None or names.grid.floor.flat[state]:
                policy[state] = names.read_action(mark)
        except ValueError as error:
            raise ValueError(f"line {number}: the action {mark!r} {error}") from None
    return policy

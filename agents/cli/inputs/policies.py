"""A policy that is named, or typed into a file."""

import json
import os
from pathlib import Path
from typing import Any

from gridworld_env.inspection import why_not_plannable

from ... import planning
from .task import Task

POLICY_HELP = "optimal, random, an action to take everywhere, or a file"


def read_policy(typed: str, task: Task) -> Any:
    """An action for each state, or chances."""
    reason, names = why_not_plannable(task.env), task.names
    if typed == "optimal":
        if reason:
            raise ValueError(f"the optimal policy is unknown: {reason}. Try --policy random")
        return planning.value_iteration(task.env, task.gamma).policy
    if typed == "random" and reason:
        return typed
    options = {"numberings": task.numberings} if reason else {}
    if typed == "random" or typed in names.actions or not os.path.exists(typed):
        try:
            return planning.read_policy(typed, task.env, **options)
        except ValueError:
            if typed in names.actions:
                raise
            raise ValueError(f"a policy is {POLICY_HELP}; there is no file {typed!r}") from None
    try:
        text = Path(typed).read_text(encoding="utf-8-sig")
        policy: Any = json.loads(text) if text.lstrip().startswith(("{", "[")) else text
        is_ours = isinstance(policy, dict) and isinstance(policy.get("policy"), list)
        return planning.read_policy(policy["policy"] if is_ours else policy, task.env, **options)
    except (ValueError, TypeError) as error:
        raise ValueError(f"{typed}: {error}") from None

"""Shows an agent a few chosen steps, and reads what it made of them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from ..parts.step import Step
from ..training.agent import Agent
from ..training.watching import Watcher


class Change(NamedTuple):
    """One update of an estimate."""

    step: Step
    old: float
    target: float
    new: float


class _Changes(Watcher):
    def __init__(self) -> None:
        self.seen: list[Change] = []

    def updated(self, step: Step, old: float, target: float, step_size: float, new: float) -> None:
        self.seen.append(Change(step, float(old), float(target), float(new)))


def show(agent: Agent, steps: Iterable[Step]) -> list[Change]:
    """Have `agent` learn from `steps`, and return its updates in order."""
    changes = _Changes()
    with agent._trainer.session(agent, changes):
        for step in steps:
            agent.observe(step)
    return changes.seen


def returns_by_state(changes: Iterable[Change]) -> dict[int, list[float]]:
    """The targets of a Monte Carlo agent's updates, which are the returns after each visit."""
    returns: dict[int, list[float]] = {}
    for change in changes:
        returns.setdefault(int(change.step.state), []).append(change.target)
    return dict(sorted(returns.items()))


def counted_outcomes(agent: Any) -> list[dict[str, Any]]:
    """Each outcome that a model-based agent has seen, with its count out of the action's tries."""
    model, tries = agent.model, agent.visit_counts
    return [
        {"state": state, "action": action, "next_state": next_state, "terminated": ended}
        | {"count": round(chance * tries[state, action]), "tries": tries[state, action]}
        | {"probability": chance, "reward": reward}
        for state, action in np.argwhere(tries).tolist()
        for chance, next_state, reward, ended in model.outcomes(state, action)
    ]

"""Finding the grid and the tables of what a figure is asked to show."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gridworld_env.sources import Source

from ..layout import Layout, grid_layout
from ..planning import Solution, policy_probabilities
from ..planning.arrays import Flags, Floats
from ..planning.solution import TIE
from ..training.agent import Agent

Subject = Solution | Agent | Source


def layout_of(subject: Subject) -> Layout:
    source = subject.source if isinstance(subject, Solution) else subject
    source = source.env if isinstance(source, Agent) else source
    layout = grid_layout(source)
    if layout is None:
        name = getattr(source, "unwrapped", source)
        raise ValueError(
            f"{name} has no grid to draw: this figure needs a world (not its MDP), "
            "FrozenLake or CliffWalking"
        )
    return layout


def table_of(subject: Subject, name: str, given: ArrayLike | None, *shapes: Any) -> Floats:
    """The array that was given, or else the subject's own of that name, in one of `shapes`."""
    if given is None:
        given = getattr(subject, name, None)
    if given is None:
        raise TypeError(f"{subject!r} has no `{name}` to draw; pass an array as well")
    table = np.asarray(given, np.float64)
    if table.shape not in shapes:
        allowed = " or ".join(map(str, shapes))
        raise ValueError(f"{name} must have shape {allowed}, not {table.shape}")
    return table


def choices_of(subject: Subject, layout: Layout, policy: ArrayLike | None = None) -> Floats | None:
    """(S, A) chances of the policy given, or else the subject's own, with its ties shared out."""
    n_states, n_actions = layout.walls.size, len(layout.actions)
    if policy is None and isinstance(subject, Solution):
        return share(subject.optimal_actions & np.isfinite(subject.q))
    if policy is None and isinstance(subject, Agent):
        policy = subject.policy
        scores = getattr(subject, "probabilities", getattr(subject, "q", None))
        if scores is not None and not subject.predicts and policy.ndim == 1:
            return share(_ties(scores, np.take_along_axis(scores, policy[:, None], axis=1)))
    return None if policy is None else policy_probabilities(policy, n_states, n_actions)


def describe(subject: Subject, what: str, given: ArrayLike | None) -> str:
    """A title for the subject's `what`, or for the array that was given in its place."""
    if given is None and isinstance(subject, Solution):
        return f"Optimal {what}, γ = {subject.gamma:g}"
    if given is None and isinstance(subject, Agent):
        return f"{type(subject).__name__} after {subject.steps:,} steps: {what}"
    return what.capitalize()


def best_of(scores: Floats) -> Flags:
    """Which actions tie for the best score."""
    return _ties(scores, scores.max(axis=1, keepdims=True))


def share(chosen: Flags) -> Floats:
    """Equal chances for the chosen actions."""
    chances: Floats = chosen / np.maximum(chosen.sum(axis=1, keepdims=True), 1)
    return chances


def _ties(scores: Floats, best: Floats) -> Flags:
    """Where every action is worth -inf, none is better than another, and none is drawn."""
    return np.isclose(scores, best, rtol=TIE, atol=0) & (scores > -np.inf)

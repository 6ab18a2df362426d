"""What is known of a solution, an agent or some arrays, for figures and printed tables alike.

This loads neither Matplotlib nor the agents.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gridworld_env import MDP
from gridworld_env.sources import Source

from ..layout import Layout, grid_layout
from ..names import Names
from ..planning import Solution
from ..planning.arrays import Flags, Floats
from ..policies import policy_probabilities

if TYPE_CHECKING:
    from ..recordings import Replayed
    from ..training.agent import Agent

Subject: TypeAlias = "Known | Solution | Agent | Replayed | Source"

TIE = 1e-12


@dataclass(frozen=True)
class Known:
    """Tables by state, with NaN for what is not known, or None where the subject has no such table.

    Attributes:
        q: -inf where an action is unavailable.
        best: the actions that tie for the best; none in a state that is not known.
        chances: those of a policy that is given or stochastic, with rows of 0 where not known.
        exit_rewards: what the exits were seen to pay, if the map is no evidence of that.
        title: a title with {} in place of what is shown.
    """

    source: Source
    values: Floats | None = None
    q: Floats | None = None
    best: Flags | None = None
    chances: Floats | None = None
    counts: Floats | None = None
    exit_rewards: dict[int, float] | None = None
    title: str = "{}"

    @cached_property
    def names(self) -> Names:
        if (names := Names(self.source)).table:
            return names
        from ..training.spaces import Numbering  # Only a problem with no table needs it.

        return Names(self.source, Numbering)

    @cached_property
    def layout(self) -> Layout | None:
        return grid_layout(self.source)

    @property
    def mdp(self) -> MDP | None:
        return self.names.table

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of states and of actions."""
        if self.layout:
            return self.layout.walls.size, len(self.layout.actions)
        return self.names.n_states, self.names.n_actions

    @property
    def choices(self) -> Floats | None:
        """Equal chances for the best actions, or without those the chances of the policy."""
        return self.chances if self.best is None else share(self.best)

    @property
    def heading(self) -> str:
        return self.title.removesuffix(": {}")

    def titled(self, what: str) -> str:
        is_first = self.title.startswith("{}") and not what.startswith("q-")
        return self.title.replace("{}", what.capitalize() if is_first else what, 1)

    def with_table(self, name: str, given: ArrayLike | None) -> "Known":
        """This, with `given` in place of its own table `name`. There must be one or the other."""
        if given is None:
            if getattr(self, name) is None:
                raise TypeError(f"there is no `{name}` to draw; pass an array as well")
            return self
        by_state: list[tuple[int, ...]] = [
            self.shape[:1],
            *([self.layout.shape] if self.layout else []),
        ]
        shapes = by_state * (name != "q") + [self.shape] * (name != "values")
        table = np.asarray(given, np.float64)
        if table.shape not in shapes:
            allowed = " or ".join(map(str, shapes))
            raise ValueError(f"{name} must have shape {allowed}, not {table.shape}")
        if name != "q":
            tables: Any = {name: table.reshape(self.shape[0], -1).sum(axis=1)}
            return replace(self, **tables, title="{}")
        table = np.where(self.mdp.available, table, -np.inf) if self.mdp else table
        return replace(self, q=table, best=best_of(table), title="{}")

    def with_policy(self, policy: Any) -> "Known":
        """This, with a policy in any form in place of its own, if one is given."""
        if policy is None:
            return self
        return replace(self, best=None, chances=policy_probabilities(policy, self.names))


def known_of(subject: Subject) -> Known:
    """What the subject knows. An agent knows nothing of where it has never acted."""
    if isinstance(subject, Known):
        return subject
    if isinstance(subject, Solution):
        best = subject.optimal_actions & np.isfinite(subject.q)
        title = f"Optimal {{}}, γ = {subject.gamma:g}"
        return Known(subject.source, subject.values, subject.q, best, title=title)
    found: Any = subject
    if hasattr(found, "exit_rewards"):
        known = _learned_by(found.agent, found.shows_policy)
        return replace(known, exit_rewards=found.exit_rewards)
    if is_agent(found):
        return _learned_by(found, not found._trainer.learned_offline)
    return Known(found)


def is_agent(subject: object) -> bool:
    return hasattr(subject, "learn") and hasattr(subject, "predicts")


def has_tables(agent: Any) -> bool:
    """An agent that observes a `Box` has none."""
    return bool(agent.observations.is_finite)


def best_of(scores: Floats) -> Flags:
    """Which actions tie for the best score. None does where all are worth -inf or are unknown."""
    best = np.fmax.reduce(scores, axis=1, keepdims=True)
    return np.isclose(scores, best, rtol=TIE, atol=0) & (scores > -np.inf)


def share(chosen: Flags) -> Floats:
    """Equal chances for the chosen actions."""
    chances: Floats = chosen / np.maximum(chosen.sum(axis=1, keepdims=True), 1)
    return chances


def _learned_by(agent: Any, was_given_policy: bool) -> Known:
    title = f"{type(agent).__name__} after {agent.steps:,} step{'s' * (agent.steps != 1)}: {{}}"
    known, offline = Known(agent.env, title=title), agent._trainer.learned_offline
    if not has_tables(agent):
        return known
    values, q, chances = (getattr(agent, name, None) for name in ("values", "q", "probabilities"))
    counts = agent.visit_counts.sum(axis=1)
    tried, visited = agent.visit_counts > 0, counts > 0
    if (samples := getattr(agent, "effective_samples", None)) is not None:
        visited = visited & (samples > 0)  # A return of weight 0 says nothing of the policy.
    generalises = any(agent.settings.get(name) is not None for name in ("features", "hidden"))
    if generalises or not agent.steps:  # Before any step, only what was put in the tables is known.
        visited = visited | generalises | (values is not None and values != 0)
        tried = tried | visited[:, None]
    best, scores = None, q if chances is None else chances
    if not agent.predicts and scores is not None:
        # A policy from a log keeps to the actions that the log shows.
        best = best_of(np.where(tried | (not offline), scores, -np.inf)) & visited[:, None]
    elif chances is None:
        chances = agent.policy if agent.policy.ndim == 2 else np.eye(tried.shape[1])[agent.policy]
    if chances is not None and (was_given_policy or not agent.predicts):
        known = replace(known, chances=chances * (visited | (not agent.steps))[:, None])
    if q is not None:
        q = np.where(tried | np.isneginf(q), q, np.nan)
        known = replace(known, q=q)
        if offline and not agent.predicts:
            values = np.where(tried.any(axis=1), np.fmax.reduce(q, axis=1), values)
    if values is not None:
        known = replace(known, values=np.where(visited, values, np.nan))
    if offline and values is not None and known.layout:
        exits = np.flatnonzero(known.layout.exits.ravel() & (counts > 0)).tolist()
        known = replace(known, exit_rewards={state: float(values[state]) for state in exits})
    return replace(known, best=best, counts=counts)

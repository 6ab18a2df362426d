"""Scores in one call. An agent is anything with `env`, `gamma` and a policy."""

from typing import Any

from .scorer import Scorer


def gap(source: Any, policy: Any = None, gamma: float | None = None) -> float:
    """How much expected return a policy loses from the start. It is 0 only for an optimal one.

    `gap(agent)` is for the agent's own environment and γ. To score many policies, keep a `Scorer`.
    """
    if policy is not None:
        return Scorer(source, gamma).gap(policy)
    agent = _agent(source, "gap needs a policy, as in gap(source, policy), or else")
    return Scorer(agent.env, agent.gamma if gamma is None else gamma).gap(agent)


def regret(agent: Any) -> float:
    """What the agent's steps have cost so far, each priced in the world that it was taken in."""
    return float(_agent(agent, "regret needs").regret)


def scores(agent: Any) -> dict[str, float]:
    """`Scorer.scores`, for the agent's own environment and γ."""
    return Scorer(_agent(agent, "scores needs").env, agent.gamma).scores(agent)


def _agent(given: Any, need: str) -> Any:
    if not hasattr(given, "predicts"):
        raise TypeError(f"{need} one of this library's agents; this is a {type(given).__name__}")
    return given

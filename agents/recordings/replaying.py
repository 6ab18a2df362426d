"""Learning from recorded episodes, through the same updates as in training."""

import dataclasses
from collections.abc import Iterable
from typing import Any, Literal, TypeVar, overload

import pandas as pd

from gridworld_env.sources import Source

from ..learners.bases.prediction import policy_table
from ..learners.monte_carlo import MonteCarloPrediction
from ..parts.step import NO_ACTION
from ..planning.arrays import Flags, Integers
from ..training.agent import Agent
from . import validity
from .feeding import feed
from .names import Names
from .preparing import Preparer, Survey
from .reading import Episodes, names_for, read_in_world
from .recording import Recording
from .watchers import Tracer

Learner = Agent | type[Agent]
Given = TypeVar("Given", bound=Agent)


@overload
def replay(
    episodes: Episodes, agent: Given | type[Given], *, trace: Literal[False] = ..., **settings: Any
) -> Given: ...


@overload
def replay(
    episodes: Episodes, agent: Given | type[Given], *, trace: Literal[True], **settings: Any
) -> tuple[Given, pd.DataFrame]: ...


@overload
def replay(
    episodes: Episodes, *, trace: Literal[False] = ..., **settings: Any
) -> MonteCarloPrediction: ...


@overload
def replay(
    episodes: Episodes, *, trace: Literal[True], **settings: Any
) -> tuple[MonteCarloPrediction, pd.DataFrame]: ...


def replay(
    episodes: Episodes,
    agent: Learner = MonteCarloPrediction,
    *,
    env: Source | None = None,
    policy: Any = None,
    trace: bool = False,
    **settings: Any,
) -> Agent | tuple[Agent, pd.DataFrame]:
    """Feed recorded episodes to a learner, and return it. The default is direct estimation.

    Args:
        episodes: a file in the one-episode-a-line notation, a CSV log, or a frame.
        agent: an agent, which goes on from what it knows, or a class to make one from.
        env: for a class, the world that the episodes were recorded in; by default 4x3.
        policy: the policy that was followed. It supplies the actions that were not recorded.
            For the class `OffPolicyMonteCarlo` it is the one to evaluate.
        trace: whether to return the agent together with a frame of its updates.
        settings: for a class, the keywords to make the agent with.
    """
    result = replayed(episodes, agent, env=env, policy=policy, trace=trace, **settings)
    return result.agent if result.updates is None else (result.agent, result.updates)


@dataclasses.dataclass(frozen=True)
class Replayed:
    """An agent that has learned from a recording, and what that recording showed.

    Attributes:
        updates: the trace, if one was asked for.
        visited: the states that a step was taken from. Nothing is known of the others.
        counts: how often each action was recorded in each state.
        shows_policy: False where nobody gave a policy to evaluate and no action was recorded.
    """

    agent: Agent
    updates: pd.DataFrame | None
    visited: Flags
    counts: Integers
    shows_policy: bool
    _pieces: Iterable[Recording]

    @property
    def exit_rewards(self) -> dict[int, float]:
        """The mean reward of the steps that ended an episode in each state."""
        ends = (steps[steps.terminated] for steps in self._pieces)
        paid = pd.concat(pd.Series(steps.rewards, steps.next_states) for steps in ends)
        means: dict[Any, float] = paid.groupby(level=0).mean().to_dict()
        return means


def replayed(
    episodes: Episodes,
    agent: Learner = MonteCarloPrediction,
    *,
    env: Source | None = None,
    policy: Any = None,
    trace: bool = False,
    **settings: Any,
) -> Replayed:
    """`replay`, with what a figure or a table needs in order to show only what is known."""
    if isinstance(agent, Agent):
        if given := [*settings, *([] if env is None else ["env"])]:
            raise TypeError(f"the agent is already made, so replay cannot take {', '.join(given)}")
        names = Names(agent.env)
    elif isinstance(agent, type) and issubclass(agent, Agent):
        names = names_for(episodes, env)
    else:
        raise TypeError(f"agent must be an agent or its class, such as QLearning, not {agent!r}")
    pieces = read_in_world(episodes, names)
    survey, shows_policy = Survey(pieces, names), True
    followed = settings.get("behavior") if agent._needs_chances else policy
    if isinstance(agent, type):
        if "policy" in agent.declared_settings():
            settings["policy"] = policy
            if policy is None and agent.makes_updates and not agent._needs_chances:
                settings["policy"] = survey.shares(names.mdp.available if names.mdp else True)
                shows_policy = bool(survey.counts.any())
        agent = agent(names.env, **{"seed": 0, **settings})
    elif agent._needs_chances:
        followed = policy  # It has the policy to evaluate already.

    validity.refuse_policy_gradient(agent)
    prepare = Preparer(agent, None if followed is None else policy_table(agent, followed), names)
    target, starts = policy_table(agent, agent.policy) if agent.predicts else None, None
    if target is not None and agent._needs_chances:
        starts = validity.refuse_uncovered(map(prepare, pieces), target, names)
    elif target is not None:
        if agent.makes_updates:  # Counting is valid whoever chose the actions.
            validity.refuse_other_policy(pieces, prepare.supplied, target, names)
        if followed is None:  # The actions that its own policy supplies were no evidence for it.
            prepare = Preparer(agent, target, names)
    if survey.lacks_actions:  # Whatever is wrong is found before anything is learned.
        for steps in pieces:
            prepare(steps)

    tracer, visited = Tracer(agent) if trace else None, survey.visited
    if tracer:
        unknown = (prepare.supplied[visited & ~survey.bare_exits] == NO_ACTION).any()
        tracer.bare_exits = survey.bare_exits & visited
        tracer.knows_actions = not (survey.lacks_actions and unknown)
    feed(agent, map(prepare, pieces), survey, tracer)
    if starts is not None and (samples := getattr(agent, "effective_samples", None)) is not None:
        validity.warn_of_thin_support(agent, starts)
        visited = visited & (samples > 0)
    frame = tracer.frame() if tracer else None
    return Replayed(agent, frame, visited, survey.counts, shows_policy, pieces)

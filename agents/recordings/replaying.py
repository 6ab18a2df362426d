"""Learning from recorded episodes, through the same updates as in training."""

import dataclasses
from collections.abc import Iterable
from typing import Any, Literal, TypeVar, overload

import pandas as pd

from gridworld_env.sources import Source

from ..learners.bases.prediction import policy_table
from ..learners.monte_carlo import MonteCarloPrediction
from ..parts.arrays import Flags
from ..parts.step import NO_ACTION, Step
from ..training.agent import Agent
from ..training.engines.loop import Engine
from .offline import Preparer, Survey, warn_of_thin_support
from .reading import Episodes, names_for, read_log
from .steps import Recording
from .traces import Tracer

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
        shows_policy: False where nobody gave a policy to evaluate and no action was recorded.
    """

    agent: Agent
    updates: pd.DataFrame | None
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
        names = names_for(episodes, agent.env)
    elif isinstance(agent, type) and issubclass(agent, Agent):
        names = names_for(episodes, env)
    else:
        raise TypeError(f"agent must be an agent or its class, such as QLearning, not {agent!r}")
    pieces = read_log(episodes, names)
    if not agent.learns_offline:
        raise ValueError(
            f"{getattr(agent, '__name__', type(agent).__name__)} cannot learn from recorded "
            "episodes: its gradient is right only for actions drawn from its own current policy. "
            "Use an off-policy method, such as Q-learning or the model-based agent"
        )
    survey, shows_policy = Survey(pieces, names), True
    followed = policy
    if isinstance(agent, type):
        if agent._needs_chances:  # Then `policy` is the one to evaluate.
            followed = settings.get("behavior")
        if "policy" in agent.declared_settings():
            if policy is None and agent.makes_updates and not agent._needs_chances:
                policy = survey.shares(names.mdp.available if names.mdp else True)
                shows_policy = bool(survey.counts.any())
            settings["policy"] = policy
        agent = agent(names.env, **{"seed": 0, **settings})

    followed = None if followed is None else policy_table(agent, followed)
    prepare = Preparer(agent, followed, names, survey.exits)
    if agent.predicts and agent._needs_chances:
        prepare.refuse_uncovered(pieces, policy_table(agent, agent.policy), survey.starts > 0)
    elif agent.predicts:
        target = policy_table(agent, agent.policy)
        if agent.makes_updates:  # Counting is valid whoever chose the actions.
            prepare.refuse_other_policy(pieces, target)
        if followed is None:  # The actions that its own policy supplies were no evidence for it.
            prepare = Preparer(agent, target, names, survey.exits)
    if survey.lacking.any():  # Whatever is wrong is found before anything is learned.
        for steps in pieces:
            prepare(steps)

    tracer = Tracer(agent) if trace else None
    _feed(agent, map(prepare, pieces), survey, tracer)
    if agent.predicts and agent._needs_chances:
        warn_of_thin_support(agent, survey.starts)
    knows_actions = NO_ACTION not in prepare.supplied[survey.lacking]
    frame = tracer.frame(survey.bare_exits, knows_actions) if tracer else None
    return Replayed(agent, frame, shows_policy, pieces)


def _feed(agent: Agent, pieces: Iterable[Recording], survey: Survey, tracer: Tracer | None) -> None:
    with agent._trainer.session(agent, tracer):
        agent.cut_episode()
        agent._trainer.learned_offline = True
        agent._refresh()
        episode: Any = getattr(agent, "episode", None)
        if usual := getattr(episode, "longest", 0):  # No time limit applies to a recording.
            episode.longest = survey.longest_episode
        try:
            for steps in filter(len, pieces):
                agent._watcher.drain()  # Which also makes room for the longer episodes.
                agent._trainer.run(ReplayEngine(agent, steps, survey.bare_exits), len(steps))
        finally:
            agent.cut_episode()  # After Ctrl-C, training must not resume a recorded episode.
            if usual:
                episode.longest = usual


class ReplayEngine(Engine):
    """Takes the steps from a recording. All actions of a `bare` exit get the q that one learns."""

    def __init__(self, agent: Agent, steps: Recording, bare: Flags) -> None:
        super().__init__(agent)
        self.compiles, self.first_step = agent.observations.is_finite, agent.steps
        self.states, self.next_states = steps.states, steps.next_states
        self.actions, self.next_actions = steps.actions, steps.next_actions
        self.rewards, self.probabilities = steps.rewards, steps.probabilities
        self.terminated, self.cut = steps.terminated, steps.last & ~steps.terminated
        self.bare = bare if agent.settings.get("exit_actions") == "each" else None

    def run(self, last_step: int, last_episode: int) -> None:
        agent: Any = self.agent
        for i in range(agent.steps - self.first_step, last_step - self.first_step):
            state, next_state = int(self.states[i]), int(self.next_states[i])
            action, next_action = int(self.actions[i]), int(self.next_actions[i])
            reward, ended, cut = float(self.rewards[i]), bool(self.terminated[i]), bool(self.cut[i])
            probability = float(self.probabilities[i])
            self.learn(
                Step(state, action, reward, next_state, ended, cut, next_action, probability)
            )
            if self.bare is not None and self.bare[state]:
                agent._estimates.share(state, action)
            if self.watcher.watches and self.watcher.is_full():
                return

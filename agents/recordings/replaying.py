"""Learning from recorded episodes, through the same `Agent.observe` as in training."""

import contextlib
from collections.abc import Iterator
from typing import Any, Literal, TypeVar, overload

import numpy as np
import pandas as pd

from gridworld_env.sources import Source, make_env

from ..learners.double_q import DoubleQLearning
from ..learners.episodes import EpisodicAgent
from ..learners.monte_carlo import MonteCarloPrediction
from ..learners.prediction import PredictionAgent
from ..planning.arrays import Flags, Floats
from ..training import pacing
from ..training.agent import Agent
from ..training.engines import NEVER, Engine
from ..training.step import NO_ACTION, Step
from ..training.watching import Watcher
from . import validity
from .actions import bare_exits, with_actions
from .names import EXIT, Names
from .reading import Episodes, read_recording
from .recording import Recording
from .watchers import Tracer, Update, trace_frame

WORTH_COMPILING = 100_000  # Steps. Fewer are over before the compiler is.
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
        trace: whether to return the agent together with a frame of its updates.
        settings: for a class, the keywords to make the agent with.
    """
    if isinstance(agent, Agent):
        if given := [*settings, *([] if env is None else ["env"])]:
            raise TypeError(f"the agent is already made, so replay cannot take {', '.join(given)}")
        recording = read_recording(episodes, names := Names(agent.env))
    elif isinstance(agent, type) and issubclass(agent, Agent):
        env = make_env("4x3" if env is None else env)
        recording = read_recording(episodes, names := Names(env))
        if policy is None and issubclass(agent, PredictionAgent):
            settings["policy"] = _recorded_policy(recording, names)
        elif "policy" in agent.declared_settings():
            settings["policy"] = policy
        agent = agent(env, **{"seed": 0, **settings})
    else:
        raise TypeError(f"agent must be an agent or its class, such as QLearning, not {agent!r}")

    bare = bare_exits(recording, names)
    recording = _fit_for(agent, recording, policy)
    if not trace:
        _feed(agent, recording, bare, None)
        return agent
    updates: list[Update] = []
    tracer = Tracer(agent, updates.append)
    if (recording.actions[~bare[recording.states]] == NO_ACTION).any():
        tracer.action_name = lambda step: ""
    else:
        tracer.action_name = lambda step: EXIT if bare[step.state] else names.actions[step.action]
    _feed(agent, recording, bare, tracer)
    return agent, trace_frame(updates)


class ReplayEngine(Engine):
    """Takes the steps from a recording. All actions of a `bare` exit get the q that one learns."""

    def __init__(self, agent: Agent, recording: Recording, bare: Flags, compiled: bool) -> None:
        super().__init__(agent)
        self.compiled, self.first_step = compiled, agent.steps
        self.states, self.next_states = recording.states, recording.next_states
        self.actions = np.maximum(recording.actions, 0)  # Any that are still unknown do not matter.
        self.rewards, self.next_actions = recording.rewards, recording.next_actions
        self.terminated, self.last = recording.terminated, recording.last
        self.bare, self.q = bare, _q_tables(agent)

    def run(self, last_step: int, last_episode: int) -> None:
        agent = self.agent
        for i in range(agent.steps - self.first_step, last_step - self.first_step):
            state, next_state = int(self.states[i]), int(self.next_states[i])
            action, next_action = int(self.actions[i]), int(self.next_actions[i])
            reward, ended = float(self.rewards[i]), bool(self.terminated[i])
            cut = bool(self.last[i]) and not ended
            agent.observe(Step(state, action, reward, next_state, ended, cut, next_action))
            if self.bare[state]:
                for q in self.q:
                    q[state] = q[state, action]


def _q_tables(agent: Agent) -> Floats:
    """A view of the tables in which the agent keeps q, as (k, S, A). There may be none."""
    if isinstance(agent, DoubleQLearning):
        return agent.tables
    shape, q = (agent.n_states, agent.n_actions), vars(agent).get("q")
    return q[None] if isinstance(q, np.ndarray) and q.shape == shape else np.empty((0, *shape))


def _recorded_policy(recording: Recording, names: Names) -> Floats:
    """Each action's share in each state; where none was recorded, equal shares."""
    counts = validity.action_counts(recording, names.n_states, names.n_actions)
    counts[~counts.any(axis=1)] = 1
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def _fit_for(agent: Agent, recording: Recording, policy: Any) -> Recording:
    """The recording with all that `agent` needs filled in, if it may learn from it."""
    validity.refuse_policy_gradient(agent)
    if isinstance(agent, PredictionAgent):
        # Actions that the agent's own policy supplies are no evidence for or against it.
        evidence = with_actions(recording, agent, policy)
        validity.refuse_other_policy(evidence, agent.probabilities, Names(agent.env))
    own = agent.policy if agent.predicts else None
    return with_actions(recording, agent, own if policy is None else policy)


def _feed(agent: Agent, recording: Recording, bare: Flags, watcher: Watcher | None) -> None:
    compiled = watcher is None and len(recording) >= WORTH_COMPILING and agent.engine == "compiled"
    agent.cut_episode()
    with _room_for(agent, recording):
        agent.watcher = watcher or Watcher()
        try:
            engine = ReplayEngine(agent, recording, bare, compiled)
            pacing.train(engine, len(recording), NEVER, None, 1)
        finally:
            agent.cut_episode()  # After Ctrl-C, training must not resume a recorded episode.
            agent.watcher = Watcher()


@contextlib.contextmanager
def _room_for(agent: Agent, recording: Recording) -> Iterator[None]:
    """While this lasts, an agent that keeps episodes does not cut them at its time limit."""
    if not isinstance(agent, EpisodicAgent):
        yield
        return
    usual = agent.episode.longest
    agent.episode.longest = int(np.diff(np.flatnonzero(recording.last), prepend=-1).max(initial=1))
    try:
        yield
    finally:
        agent.episode.longest = usual

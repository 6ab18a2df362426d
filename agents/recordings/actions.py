"""Fills in the actions that a learner needs and a recording lacks."""

import dataclasses
from typing import Any

import numpy as np

from ..learners.prediction import PredictionAgent, policy_table
from ..planning.arrays import Flags
from ..training.agent import Agent
from ..training.choices import Integers
from ..training.step import NO_ACTION
from .names import Names
from .recording import Recording


def with_actions(recording: Recording, agent: Agent, policy: Any) -> Recording:
    """The recording as `agent` needs it. `policy` gives actions only where it leaves no choice."""
    supplied = np.full(agent.n_states, NO_ACTION)
    if policy is not None:
        chances = policy_table(agent, policy)
        supplied = np.where(chances.max(axis=1) == 1, chances.argmax(axis=1), supplied)
    actions = _known_or(recording.actions, supplied[recording.states])
    if not isinstance(agent, PredictionAgent):
        actions = _known_or(actions, np.where(recording.exit_steps, 0, NO_ACTION))
        _refuse_unknown(recording, actions, agent)
    if not agent.needs_next_action:
        unasked = np.full(len(recording), NO_ACTION)
        return dataclasses.replace(recording, actions=actions, next_actions=unasked)

    after_a_cut = _known_or(recording.next_actions, supplied[recording.next_states])
    next_actions = np.where(recording.last, after_a_cut, np.roll(actions, -1))
    next_actions[recording.terminated] = NO_ACTION
    filled = dataclasses.replace(recording, actions=actions, next_actions=next_actions)
    # Where an episode was cut before a' was chosen, its last step gives SARSA no target.
    return filled.without_last(~recording.terminated & (next_actions == NO_ACTION))


def bare_exits(recording: Recording, names: Names) -> Flags:
    """The exits where no action is named. As on paper, each has one action and one q."""
    bare = np.zeros(names.n_states, bool) if names.grid is None else names.grid.exits.flatten()
    bare[recording.states[(recording.actions != NO_ACTION) | ~recording.terminated]] = False
    return bare


def _known_or(actions: Integers, others: Integers) -> Integers:
    return np.where(actions == NO_ACTION, others, actions)


def _refuse_unknown(recording: Recording, actions: Integers, agent: Agent) -> None:
    recording.refuse(
        actions == NO_ACTION,
        lambda step: (
            f"{type(agent).__name__} needs the action in "
            f"{Names(agent.env).state(recording.states[step])}, which was not recorded: "
            "give a policy with one action for each state to supply it"
        ),
    )

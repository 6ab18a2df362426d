"""Policies as arrays: an action for each state, or (S, A) chances."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridworld_env import MDP
from gridworld_env.mdp import TOLERANCE

from .arrays import Flags, Floats, Integers, Outcomes, outcomes_of
from .kernels import kernel

Policy = NDArray[Any]
Describer = Callable[..., str]  # Names a state, or an action in a state, as `MDP.describe` does.


def uniform(available: Flags) -> Floats:
    """Random play: the same chance for each available action."""
    return np.asarray(available / np.maximum(available.sum(axis=1, keepdims=True), 1))


def as_chances(policy: Policy, available: Flags) -> Floats:
    """(S, A) chances, from a checked policy. A state with no action has a row of zeros."""
    return policy if policy.ndim == 2 else certain(policy, available.shape[1]) * available


def certain(actions: Integers, n_actions: int) -> Floats:
    """Give each of `actions` the chance 1, on a new last axis."""
    chances = np.zeros((*actions.shape, n_actions))
    chances.put(np.arange(0, chances.size, n_actions) + actions.ravel(), 1.0)
    return chances


def checked_actions(actions: Policy, available: Flags, describe: Describer) -> Integers:
    """Check `actions`, whose last axis is the state. Any number will do where there is none."""
    n_actions, is_restricted = available.shape[1], not available.all()
    if is_restricted:
        actions = np.where(available.any(axis=1), actions, 0)
    is_whole = actions.dtype.kind in "iu" or (actions == actions.round()).all()
    if not (is_whole and actions.min(initial=0) >= 0 and actions.max(initial=0) < n_actions):
        place = tuple(np.argwhere(~np.isin(actions, np.arange(n_actions)))[0])
        raise ValueError(
            f"the policy takes action {actions[place]} in {describe(place[-1])}; "
            f"actions are whole numbers from 0 to {n_actions - 1}"
        )
    actions = actions.astype(np.int64, copy=False)
    if is_restricted:
        missing = ~available[np.arange(len(available)), actions] & available.any(axis=1)
        if missing.any():
            place = tuple(np.argwhere(missing)[0])
            raise _unavailable(describe(place[-1], actions[place]))
    return actions


def checked_chances(given: Policy, available: Flags, describe: Describer) -> Floats:
    """Check (S, A) chances, and make each row sum to exactly 1, or to 0 if it has no action."""
    chances, is_idle = given.astype(np.float64, order="C"), np.zeros(len(given), np.bool_)
    if not available.all():
        is_idle[:] = ~available.any(axis=1)
        chances[is_idle] = 0.0
        if len(missing := np.argwhere(~available & (chances > 0))):
            raise _unavailable(describe(*missing[0]))
    totals = chances @ np.ones(chances.shape[1]) + is_idle
    if not (chances.min() >= 0 and abs(totals - 1).max() <= TOLERANCE):  # NaN fails both.
        state = ((chances >= 0).all(axis=1) & (abs(totals - 1) <= TOLERANCE)).argmin()
        raise ValueError(
            f"the policy's chances in {describe(state)} are {chances[state].tolist()}; "
            "they must be from 0 to 1 and sum to 1"
        )
    chances /= totals[:, None]
    return chances


def follow(mdp: MDP, policy: Policy) -> MDP:
    """The Markov chain that a checked policy makes: an MDP whose one action is to follow it."""
    chain = chain_outcomes(mdp, as_chances(policy, mdp.available), np.arange(mdp.n_states))
    return MDP(*chain[1:], n_actions=1, start=mdp.scored_start, state_names=mdp.state_names)


def chain_outcomes(mdp: MDP, chances: Floats, states: Integers) -> Outcomes:
    """A row for each of `states`, with all that can happen there."""
    table, offsets = outcomes_of(mdp), np.zeros(len(states) + 1, np.int64)
    columns: list[Any] = [np.empty_like(column) for column in table[2:]]
    _mix(table, chances, states, np.full(mdp.n_states, -1), Outcomes(1, offsets, *columns))
    return Outcomes(1, offsets, *(column[: offsets[-1]] for column in columns))


@kernel
def _mix(
    mdp: Outcomes, chances: Floats, states: Integers, latest: Integers, chain: Outcomes
) -> None:
    """Outcomes that several actions share are listed once. `latest` is by next state."""
    size = 0
    for place, state in enumerate(states):
        for action in range(mdp.n_actions):
            if chances[state, action] == 0:
                continue
            row = state * mdp.n_actions + action
            for i in range(mdp.offsets[row], mdp.offsets[row + 1]):
                target, reward, ends = mdp.next_states[i], mdp.rewards[i], mdp.terminated[i]
                j = latest[target]
                if (
                    j < chain.offsets[place]
                    or chain.rewards[j] != reward
                    or chain.terminated[j] != ends
                ):
                    j = latest[target] = size
                    chain.next_states[j], chain.rewards[j], chain.terminated[j] = (
                        target,
                        reward,
                        ends,
                    )
                    chain.probabilities[j] = 0.0
                    size += 1
                chain.probabilities[j] += chances[state, action] * mdp.probabilities[i]
        chain.offsets[place + 1] = size


def _unavailable(what: str) -> ValueError:
    return ValueError(f"the policy takes {what}, which is not available")

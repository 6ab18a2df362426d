"""Policies as users give them, and the Markov chain that following one makes."""

import numpy as np
from numpy.typing import ArrayLike

from gridworld_env import MDP
from gridworld_env.mdp import TOLERANCE

from .arrays import Floats


def policy_probabilities(policy: ArrayLike, n_states: int, n_actions: int) -> Floats:
    """Check an action for each state, or a row of chances for each, and return (S, A) chances."""
    array = np.asarray(policy)
    if array.shape == (n_states,):
        return certain(array, n_actions)
    if array.shape != (n_states, n_actions) or array.dtype.kind not in "biuf":
        raise ValueError(
            f"a policy is {n_states} actions, or chances of shape ({n_states}, {n_actions}); "
            f"this {type(policy).__name__} holds {array.dtype} of shape {array.shape}"
        )
    chances = array.astype(np.float64, order="C")
    totals = chances @ np.ones(n_actions)
    if not (chances.min() >= 0 and abs(totals - 1).max() <= TOLERANCE):  # NaN fails both.
        state = ((chances >= 0).all(axis=1) & (abs(totals - 1) <= TOLERANCE)).argmin()
        raise ValueError(
            f"the policy's chances in state {state} are {chances[state].tolist()}; "
            "they must be from 0 to 1 and sum to 1"
        )
    chances /= totals[:, None]
    return chances


def certain(actions: ArrayLike, n_actions: int) -> Floats:
    """Check `actions`, whose last axis is the state, and give each the chance 1 on a new axis."""
    array = np.asarray(actions)
    allowed = f"actions are whole numbers from 0 to {n_actions - 1}"
    if array.dtype.kind not in "iuf":
        raise ValueError(f"the policy holds {array.dtype}; {allowed}")
    valid = (array >= 0) & (array < n_actions)
    if array.dtype.kind == "f":
        valid &= array == array.round()
    if not valid.all():
        place = np.unravel_index(valid.argmin(), array.shape)
        raise ValueError(f"the policy takes action {array[place]} in state {place[-1]}; {allowed}")
    chances = np.zeros((*array.shape, n_actions))
    chances.put(np.arange(0, chances.size, n_actions) + array.astype(np.int64).ravel(), 1.0)
    return chances


def follow(mdp: MDP, chances: Floats) -> MDP:
    """The MDP whose one action is to act as the policy does."""
    weights = chances.ravel().repeat(np.diff(mdp.offsets))
    weights *= mdp.probabilities
    kept = np.flatnonzero(weights)
    return MDP(
        kept.searchsorted(mdp.offsets[:: mdp.n_actions]),
        mdp.next_states[kept],
        weights[kept],
        mdp.rewards[kept],
        mdp.terminated[kept],
        n_actions=1,
        start=mdp.scored_start,
        grid_shape=mdp.grid_shape,
    )

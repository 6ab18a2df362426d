"""The Markov chain that a policy makes of an MDP."""

from typing import Any

import numpy as np

from gridworld_env import MDP

from ..policies import Policy, as_probabilities
from .arrays import Floats, Integers, Outcomes, outcomes_of
from .kernels import kernel


def follow(mdp: MDP, policy: Policy) -> MDP:
    """The Markov chain that a checked policy makes: an MDP whose one action is to follow it."""
    chain = chain_outcomes(mdp, as_probabilities(policy, mdp.available), np.arange(mdp.n_states))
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

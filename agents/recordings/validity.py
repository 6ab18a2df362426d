"""Whether a method may learn from steps that it did not choose."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order
from scipy.special import bdtr

from ..parts.arrays import Floats, Integers
from ..parts.step import NO_ACTION
from ..training.agent import Agent
from .names import Names
from .recording import Recording

FALSE_ALARM = 1e-9  # The chance that episodes which did follow the policy are refused.
FEWEST_SAMPLES = 10
REMEDY = "Evaluate the policy that was recorded, or use OffPolicyMonteCarlo or Q-learning"


def refuse_policy_gradient(agent: Agent) -> None:
    if not agent.learns_offline:
        raise ValueError(
            f"{type(agent).__name__} cannot learn from recorded episodes: its gradient is right "
            "only for actions drawn from its own current policy. Use an off-policy method, such "
            "as Q-learning or the model-based agent"
        )


def refuse_other_policy(
    pieces: Iterable[Recording], supplied: Integers, chances: Floats, names: Names
) -> None:
    """Raise if the recorded and `supplied` actions cannot have come from these chances."""
    matters = np.ones(len(chances), bool) if names.grid is None else ~names.grid.exits.ravel()

    def count(steps: Recording) -> Integers:
        states = steps.states
        actions = np.where(steps.actions == NO_ACTION, supplied[states], steps.actions)
        known = (actions != NO_ACTION) & matters[states]
        steps.refuse(
            known & (chances[states, actions] == 0),
            lambda step: (
                f"the action in {names.state(states[step])} is {names.actions[actions[step]]}, "
                f"which the policy never takes there, so these are not its values. {REMEDY}"
            ),
        )
        return np.bincount((states * names.n_actions + actions)[known], minlength=chances.size)

    counts = np.reshape(sum(map(count, pieces)), chances.shape)
    visits = counts.sum(axis=1, keepdims=True)
    so_few = bdtr(counts, visits, chances)  # The chance of an action being this rare, or rarer.
    if so_few.min() < FALSE_ALARM / chances.size:
        state, action = divmod(int(so_few.argmin()), chances.shape[1])
        raise ValueError(
            f"the episodes did not follow the policy: in {names.state(state)} they take "
            f"{names.actions[action]} {counts[state, action]:,} times of {visits[state, 0]:,}, "
            f"where its chance is {chances[state, action]:.3g}. {REMEDY}"
        )


def refuse_uncovered(pieces: Iterable[Recording], chances: Floats, names: Names) -> Integers:
    """Raise if the policy comes to an action that the log's own had no chance of taking.

    Returns how many episodes began in each state.
    """
    n_states, begins = len(chances), True
    least, starts = np.full(chances.shape, np.inf), np.zeros(n_states, np.int64)
    forced = np.zeros(chances.shape, bool)  # The actions that some step took for certain.
    moves = sparse.csr_array((n_states + 1, n_states + 1))  # The last is before the start.
    for steps in pieces:
        np.minimum.at(least, (steps.states, steps.actions), steps.chances)
        certain = steps.chances > 1 - 1e-6
        forced[steps.states[certain], steps.actions[certain]] = True
        first = steps.states[np.r_[begins, steps.last[:-1]]]
        starts, begins = starts + np.bincount(first, minlength=n_states), steps.last[-1]
        on = steps[(chances[steps.states, steps.actions] > 0) & ~steps.terminated]
        edges = np.r_[on.states, np.full(len(first), n_states)], np.r_[on.next_states, first]
        moves = moves + sparse.csr_array((np.ones(len(edges[0])), edges), moves.shape)
    unseen = np.isinf(least)
    no_room = np.where(unseen, 0, least).sum(axis=1, keepdims=True) > 1 - 1e-6
    # A learner's chances change as it goes, and one step that had no choice biases the estimate.
    was_barred = (unseen & no_room) | (forced.sum(axis=1, keepdims=True) > forced)
    reached = breadth_first_order(moves, n_states, return_predecessors=False)[1:]
    if names.grid:
        reached = reached[~names.grid.exits.flat[reached]]
    if len(missed := np.argwhere((was_barred & (chances > 0))[reached])):
        state, action = reached[missed[0, 0]], missed[0, 1]
        raise ValueError(
            f"the log cannot support this policy: in {names.state(state)} it takes "
            f"{names.actions[action]}, which the logged one had no chance of taking, at least at "
            "times. Log a policy that always explores, such as an agent with epsilon=0.1"
        )
    return starts


def warn_of_thin_support(agent: Any, starts: Integers) -> None:
    """Say so if the value at the start rests on too few of the episodes."""
    began = starts > 0
    samples, weights = agent.effective_samples[began], agent.total_weights[began]
    # With enough episodes, and every action of the policy open to them, the mean weight is 1.
    mean_weight = weights.sum() / agent.samples.counts.ravel()[began].sum()
    unknown = starts[began][weights == 0].sum() / starts.sum()
    if samples.sum() < FEWEST_SAMPLES or not 0.5 < mean_weight < 2 or unknown > 0.05:
        warnings.warn(
            f"the log cannot support a reliable estimate of this policy: at the start its "
            f"{starts.sum():,} episodes are worth {samples.sum():.3g} of the policy's own, and "
            f"their mean weight is {mean_weight:.2g} where it should be near 1. Log more episodes, "
            "or those of a policy that is nearer to this one",
            stacklevel=2,
        )

"""Whether a method may learn from steps that it did not choose."""

from collections.abc import Iterable

import numpy as np
from scipy.special import bdtr

from ..learners.bases.softmax_policy import SoftmaxPolicyAgent
from ..parts.arrays import Floats, Integers
from ..parts.step import NO_ACTION
from ..training.agent import Agent
from .names import Names
from .recording import Recording

FALSE_ALARM = 1e-9  # The chance that episodes which did follow the policy are refused.
REMEDY = "Evaluate the policy that was recorded, or use an off-policy method such as Q-learning"


def refuse_policy_gradient(agent: Agent) -> None:
    if isinstance(agent, SoftmaxPolicyAgent):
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

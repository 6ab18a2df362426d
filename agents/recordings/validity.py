"""Whether a method may learn from steps that it did not choose."""

import numpy as np
from scipy.special import bdtr

from ..learners.softmax_policy import SoftmaxPolicyAgent
from ..training.agent import Agent
from ..training.choices import Floats, Integers
from ..training.step import NO_ACTION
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


def action_counts(recording: Recording, n_states: int, n_actions: int) -> Integers:
    """How often each action was recorded in each state."""
    known = recording.actions != NO_ACTION
    entries = recording.states[known] * n_actions + recording.actions[known]
    return np.bincount(entries, minlength=n_states * n_actions).reshape(n_states, n_actions)


def refuse_other_policy(recording: Recording, chances: Floats, names: Names) -> None:
    """Raise if the recorded actions cannot have come from the policy with these chances."""
    states, actions = recording.states, recording.actions
    matters = np.ones(len(chances), bool) if names.grid is None else ~names.grid.exits.ravel()
    recording.refuse(
        (actions != NO_ACTION) & matters[states] & (chances[states, actions] == 0),
        lambda step: (
            f"the action in {names.state(states[step])} is {names.actions[actions[step]]}, which "
            f"the policy never takes there, so these are not its values. {REMEDY}"
        ),
    )
    counts = action_counts(recording, *chances.shape) * matters[:, None]
    visits = counts.sum(axis=1, keepdims=True)
    so_few = bdtr(counts, visits, chances)  # The chance of an action being this rare, or rarer.
    if so_few.min() < FALSE_ALARM / chances.size:
        state, action = divmod(int(so_few.argmin()), chances.shape[1])
        raise ValueError(
            f"the episodes did not follow the policy: in {names.state(state)} they take "
            f"{names.actions[action]} {counts[state, action]:,} times of {visits[state, 0]:,}, "
            f"where its chance is {chances[state, action]:.3g}. {REMEDY}"
        )

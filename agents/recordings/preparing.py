"""What a recording shows, and what must be filled in before an agent can learn from it."""

from collections.abc import Iterable

import numpy as np

from ..parts.step import NO_ACTION
from ..planning.arrays import Floats, Integers
from ..training.agent import Agent
from .names import Names
from .recording import Recording


class Survey:
    """One look through a recording.

    Attributes:
        counts: how often each action was recorded in each state.
        visited: the states that a step was taken from.
        bare_exits: the exits where no action is named. As on paper, each has one q.
        lacks_actions: whether an action is missing anywhere else.
    """

    def __init__(self, pieces: Iterable[Recording], names: Names) -> None:
        self.counts = np.zeros((names.n_states, names.n_actions), np.int64)
        self.visited = np.zeros(names.n_states, bool)
        self.bare_exits = names.grid.exits.flatten() if names.grid else self.visited.copy()
        self.steps = self.longest_episode = 0
        self.has_chances = True
        unnamed, latest_end = self.visited.copy(), -1
        for steps in pieces:
            _refuse_unavailable(steps, names)
            named = steps.actions != NO_ACTION
            np.add.at(
                self.counts.ravel(), (steps.states * names.n_actions + steps.actions)[named], 1
            )
            self.visited[steps.states], unnamed[steps.states[~named]] = True, True
            self.bare_exits[steps.states[named | ~steps.terminated]] = False
            self.has_chances &= not np.isnan(steps.chances[named]).any()
            ends = np.r_[latest_end, self.steps + np.flatnonzero(steps.last)]
            self.longest_episode = int(np.diff(ends).max(initial=self.longest_episode))
            self.steps, latest_end = self.steps + len(steps), ends[-1]
        self.lacks_actions = bool((unnamed & ~self.bare_exits).any())

    def shares(self, available: object = True) -> Floats:
        """Each action's share in each state; where none was recorded, equal shares."""
        counts = np.where(self.counts.any(axis=1, keepdims=True), self.counts, available)
        counts[~counts.any(axis=1)] = 1
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def sure_actions(chances: Floats | None, n_states: int) -> Integers:
    """A policy's action in each state where it leaves no choice."""
    if chances is None:
        return np.full(n_states, NO_ACTION)
    return np.where(chances.max(axis=1) == 1, chances.argmax(axis=1), NO_ACTION)


def prepared(steps: Recording, agent: Agent, supplied: Integers, names: Names) -> Recording:
    """The steps as `agent` needs them, with the `supplied` action where none was recorded."""
    actions = _known_or(steps.actions, supplied[steps.states])
    if hasattr(type(agent), "q") or "q" in vars(agent) or not agent.predicts:
        steps.refuse(
            (actions == NO_ACTION) & ~steps.exit_steps,
            lambda step: (
                f"{type(agent).__name__} needs the action in {names.state(steps.states[step])}, "
                "which was not recorded: give a policy with one action for each state to supply it"
            ),
        )
    actions = np.maximum(actions, 0)  # Any that are still unknown do not matter.
    if not agent.needs_next_action:
        return steps.but(actions=actions, next_actions=np.full(len(steps), NO_ACTION))
    following = _known_or(steps.next_actions, supplied[steps.next_states])
    following = np.where(steps.last, following, np.maximum(following, 0))
    following[steps.terminated] = NO_ACTION
    # Where an episode was cut before a' was chosen, its last step gives SARSA no target.
    dropped = ~steps.terminated & (following == NO_ACTION)
    last = steps.last | np.r_[dropped[1:], False]
    return steps.but(actions=actions, next_actions=following, last=last)[~dropped]


def _known_or(actions: Integers, others: Integers) -> Integers:
    return np.where(actions == NO_ACTION, others, actions)


def _refuse_unavailable(steps: Recording, names: Names) -> None:
    if not (mdp := names.mdp) or not mdp.restricted:
        return

    def refuse(states: Integers, actions: Integers) -> None:
        steps.refuse(
            (actions != NO_ACTION) & ~mdp.available[states, actions],
            lambda step: f"{mdp.describe(states[step], actions[step])} is not available",
        )

    refuse(steps.states, steps.actions)
    refuse(steps.next_states, np.where(steps.last, steps.next_actions, NO_ACTION))

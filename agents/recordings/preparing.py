"""What a recording shows, and what must be filled in before an agent can learn from it."""

from collections.abc import Iterable

import numpy as np

from ..parts.step import NO_ACTION
from ..planning.arrays import Flags, Floats, Integers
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
        unnamed, latest_end = self.visited.copy(), -1
        for steps in pieces:
            _refuse_unavailable(steps, names)
            named = steps.actions != NO_ACTION
            np.add.at(
                self.counts.ravel(), (steps.states * names.n_actions + steps.actions)[named], 1
            )
            self.visited[steps.states], unnamed[steps.states[~named]] = True, True
            self.bare_exits[steps.states[named | ~steps.terminated]] = False
            ends = np.r_[latest_end, self.steps + np.flatnonzero(steps.last)]
            self.longest_episode = int(np.diff(ends).max(initial=self.longest_episode))
            self.steps, latest_end = self.steps + len(steps), ends[-1]
        self.lacks_actions = bool((unnamed & ~self.bare_exits).any())

    def shares(self, available: Flags | bool = True) -> Floats:
        """Each action's share in each state; where none was recorded, equal shares."""
        counts = np.where(self.counts.any(axis=1, keepdims=True), self.counts, available)
        counts[~counts.any(axis=1)] = 1
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))


class Preparer:
    """Gives steps all that `agent` needs. `followed` is the policy that chose them, if known."""

    def __init__(self, agent: Agent, followed: Floats | None, names: Names) -> None:
        self.agent, self.followed, self.names = agent, followed, names
        self.supplied = np.full(names.n_states, NO_ACTION)  # Where that policy leaves no choice.
        if followed is not None:
            self.supplied = np.where(followed.max(axis=1) == 1, followed.argmax(axis=1), NO_ACTION)
        self.has_one_action = np.zeros(names.n_states, bool)
        if names.grid and agent.settings.get("exit_actions") == "one":
            self.has_one_action = names.grid.exits.ravel()

    def __call__(self, steps: Recording) -> Recording:
        agent = self.agent
        actions = self._filled(steps.actions, steps.states)
        if agent._needs_chances or not (agent.predicts and agent.makes_updates):
            steps.refuse(
                (actions == NO_ACTION) & ~steps.exit_steps,
                lambda step: (
                    f"{type(agent).__name__} needs the action in "
                    f"{self.names.state(steps.states[step])}, which was not recorded: give a "
                    f"{'behavior' if agent._needs_chances else 'policy'} with one action for each "
                    "state to supply it"
                ),
            )
        if agent._needs_chances:
            steps = self._with_chances(steps.but(actions=actions))
            actions = steps.actions
        actions = np.maximum(actions, 0)  # Any that are still unknown do not matter.
        if not agent.needs_next_action:
            return steps.but(actions=actions, next_actions=np.full(len(steps), NO_ACTION))
        following = self._filled(steps.next_actions, steps.next_states)
        following = np.where(steps.last, following, np.maximum(following, 0))
        following[steps.terminated] = NO_ACTION
        # Where an episode was cut before a' was chosen, its last step gives SARSA no target.
        dropped = ~steps.terminated & (following == NO_ACTION)
        last = steps.last | np.r_[dropped[1:], False]
        return steps.but(actions=actions, next_actions=following, last=last)[~dropped]

    def _filled(self, actions: Integers, states: Integers) -> Integers:
        known = np.where(actions == NO_ACTION, self.supplied[states], actions)
        return np.where(self.has_one_action[states], 0, known)

    def _with_chances(self, steps: Recording) -> Recording:
        states, actions, chances = steps.states, steps.actions, steps.chances
        if self.followed is not None:
            chances = np.where(np.isnan(chances), self.followed[states, actions], chances)
        if self.names.grid and (target := getattr(self.agent, "probabilities", None)) is not None:
            # All actions do the same in an exit. Where only one was open, it stands for any.
            alike = self.names.grid.exits.flat[states] & ((actions == NO_ACTION) | ~(chances < 1))
            actions = np.where(alike, target.argmax(axis=1)[states], actions)
            chances = np.where(alike, target.max(axis=1)[states], chances)
        steps.refuse(
            ~(chances > 0),
            lambda step: (
                f"{type(self.agent).__name__} needs the chance with which each action was taken, "
                f"and this one's is {'0' if chances[step] == 0 else 'missing'}: log it in a column "
                "chance, or give the policy that was followed as behavior"
            ),
        )
        return steps.but(actions=actions, chances=chances)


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

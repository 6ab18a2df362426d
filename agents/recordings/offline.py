"""What a recording shows, whether an agent may learn from it, and what must be filled in first."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.special import bdtr

from ..names import Names
from ..parts.arrays import Flags, Floats, Integers
from ..parts.step import NO_ACTION, NOT_ASKED_FOR
from ..policies import reached
from ..training.agent import Agent
from .steps import Recording

FALSE_ALARM = 1e-9  # The probability that episodes which did follow the policy are refused.
FEWEST_SAMPLES = 10
REMEDY = "Evaluate the policy that was recorded, or use OffPolicyMonteCarlo or Q-learning"


class Survey:
    """One look through a recording, which refuses an action that is not available.

    Attributes:
        counts: how often each action was recorded in each state.
        unnamed: how often none was.
        starts: how many episodes began in each state.
        bare_exits: the exits where no action is named. As on paper, each has one q.
    """

    def __init__(self, pieces: Iterable[Recording], names: Names) -> None:
        counts = np.zeros((names.n_states, 1 + names.n_actions), np.int64)
        self.unnamed, self.counts = counts[:, 0], counts[:, 1:]  # `NO_ACTION` is -1.
        self.starts = np.zeros(names.n_states, np.int64)
        self.exits = names.grid.exits.ravel() if names.grid else np.zeros(names.n_states, bool)
        self.bare_exits, self.longest_episode, so_far = self.exits.copy(), 0, 0
        for steps in pieces:
            _refuse_unavailable(steps, steps.states, steps.actions, names)
            _refuse_unavailable(steps, steps.next_states, steps.next_actions, names)
            np.add.at(counts.ravel(), steps.states * counts.shape[1] + steps.actions + 1, 1)
            np.add.at(self.starts, steps.states[np.r_[not so_far, steps.last[:-1]]], 1)
            self.bare_exits[steps.states[(steps.actions != NO_ACTION) | ~steps.terminated]] = False
            ends = np.r_[-so_far, 1 + np.flatnonzero(steps.last)]
            self.longest_episode = int(np.diff(ends).max(initial=self.longest_episode))
            so_far = len(steps) - ends[-1]  # Of the episode that goes on in the next piece.
        self.bare_exits &= self.unnamed > 0
        self.lacking = (self.unnamed > 0) & ~self.bare_exits

    def shares(self, available: Flags | bool) -> Floats:
        """Each action's share in each state; where none was recorded, equal shares."""
        counts = np.where(self.counts.any(axis=1, keepdims=True), self.counts, available)
        counts[~counts.any(axis=1)] = 1
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))


class Preparer:
    """Gives steps all that `agent` needs. `followed` is the policy that chose them, if known."""

    def __init__(self, agent: Agent, followed: Floats | None, names: Names, exits: Flags) -> None:
        self.agent, self.followed, self.names, self.exits = agent, followed, names, exits
        self.supplied = np.full(names.n_states, NO_ACTION)  # Where that policy leaves no choice.
        if followed is not None:
            self.supplied = np.where(followed.max(axis=1) == 1, followed.argmax(axis=1), NO_ACTION)
        self.has_one_action = exits & (agent.settings.get("exit_actions") == "one")

    def __call__(self, steps: Recording) -> Recording:
        agent = self.agent
        steps = steps.but(actions=self._filled(steps.actions, steps.states))
        if agent._needs_chances or not (agent.predicts and agent.makes_updates):
            steps.refuse(
                (steps.actions == NO_ACTION) & ~steps.exit_steps,
                lambda step: (
                    f"{type(agent).__name__} needs the action in "
                    f"{self.names.state(steps.states[step])}, which was not recorded: give a "
                    f"{'behavior' if agent._needs_chances else 'policy'} with one action for each "
                    "state to supply it"
                ),
            )
        if agent._needs_chances:
            steps = self._with_probabilities(steps)
        steps = steps.but(actions=np.maximum(steps.actions, 0))  # Any still unknown do not matter.
        if not agent.needs_next_action:
            return steps.but(next_actions=np.full(len(steps), NOT_ASKED_FOR))
        following = self._filled(steps.next_actions, steps.next_states)
        following = np.where(steps.last, following, np.maximum(following, 0))
        following[steps.terminated] = NO_ACTION
        # Where an episode was cut before a' was chosen, its last step gives SARSA no target.
        return steps.but(next_actions=following).without(~steps.terminated & (following < 0))

    def _filled(self, actions: Integers, states: Integers) -> Integers:
        known = np.where(actions == NO_ACTION, self.supplied[states], actions)
        return np.where(self.has_one_action[states], 0, known)

    def _with_probabilities(self, steps: Recording) -> Recording:
        states, actions, logged = steps.states, steps.actions, steps.probabilities
        if self.followed is not None:
            logged = np.where(np.isnan(logged), self.followed[states, actions], logged)
        if (target := getattr(self.agent, "probabilities", None)) is not None:
            # All actions do the same in an exit. Where only one was open, it stands for any.
            alike = self.exits[states] & ((actions == NO_ACTION) | ~(logged < 1))
            actions = np.where(alike, target.argmax(axis=1)[states], actions)
            logged = np.where(alike, target.max(axis=1)[states], logged)
        steps.refuse(
            ~(logged > 0),
            lambda step: (
                f"{type(self.agent).__name__} needs the chance with which each action was taken, "
                f"and this one's is {'0' if logged[step] == 0 else 'missing'}: log it in a column "
                "chance, or give the policy that was followed as behavior"
            ),
        )
        return steps.but(actions=actions, probabilities=logged)

    def refuse_other_policy(self, pieces: Iterable[Recording], target: Floats) -> None:
        """Raise if the recorded and `supplied` actions cannot have come from `target`."""
        names, counts = self.names, np.zeros(target.shape, np.int64)
        for steps in pieces:
            states, actions = steps.states, self._filled(steps.actions, steps.states)
            known = (actions != NO_ACTION) & ~self.exits[states]
            steps.refuse(
                known & (target[states, actions] == 0),
                lambda step: (
                    f"the action in {names.state(states[step])} is {names.actions[actions[step]]}, "  # noqa: B023
                    f"which the policy never takes there, so these are not its values. {REMEDY}"
                ),
            )
            np.add.at(counts.ravel(), (states * names.n_actions + actions)[known], 1)
        visits = counts.sum(axis=1, keepdims=True)
        so_few = bdtr(counts, visits, target)  # The probability of being this rare, or rarer.
        if so_few.min() < FALSE_ALARM / target.size:
            state, action = divmod(int(so_few.argmin()), names.n_actions)
            raise ValueError(
                f"the episodes did not follow the policy: in {names.state(state)} they take "
                f"{names.actions[action]} {counts[state, action]:,} times of {visits[state, 0]:,}, "
                f"where its probability is {target[state, action]:.3g}. {REMEDY}"
            )

    def refuse_uncovered(self, pieces: Iterable[Recording], target: Floats, starts: Flags) -> None:
        """Raise if `target` comes to an action that the log's own policy could not take."""
        least = np.full(target.shape, np.inf)
        forced = np.zeros(target.shape, bool)  # The actions that some step took for certain.
        moves = np.zeros(0, np.int64)  # Those that `target` can make, as state * S + next state.
        for steps in map(self, pieces):
            np.minimum.at(least, (steps.states, steps.actions), steps.probabilities)
            certain = steps.probabilities > 1 - 1e-6
            forced[steps.states[certain], steps.actions[certain]] = True
            onward = (target[steps.states, steps.actions] > 0) & ~steps.terminated
            moves = np.union1d(moves, (steps.states * len(target) + steps.next_states)[onward])
        unseen = np.isinf(least)
        no_room = np.where(unseen, 0, least).sum(axis=1, keepdims=True) > 1 - 1e-6
        # A learner's policy changes as it goes, and one step with no choice biases the estimate.
        was_barred = (unseen & no_room) | (forced.sum(axis=1, keepdims=True) > forced)
        matters = reached(np.divmod(moves, len(target)), starts) & ~self.exits
        if len(missed := np.argwhere(was_barred & (target > 0) & matters[:, None])):
            state, action = missed[0]
            raise ValueError(
                f"the log cannot support this policy: in {self.names.state(state)} it takes "
                f"{self.names.actions[action]}, which the logged one had no chance of taking, at "
                "least at times. Log a policy that always explores, such as one with epsilon=0.1"
            )


def warn_of_thin_support(agent: Any, starts: Integers) -> None:
    """Say so if importance sampling's value at the start rests on too few of the episodes."""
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


def _refuse_unavailable(
    steps: Recording, states: Integers, actions: Integers, names: Names
) -> None:
    if (mdp := names.mdp) and mdp.restricted:
        steps.refuse(
            (actions != NO_ACTION) & ~mdp.available[states, actions],
            lambda step: f"{mdp.describe(states[step], actions[step])} is not available",
        )

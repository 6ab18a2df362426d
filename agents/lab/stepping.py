"""Value iteration and policy iteration, one press of a button at a time."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gridworld_env import World, checks

from ..planning import backup, policy_steps, value_sweeps
from ..planning.arrays import Flags, Floats, Integers
from .editing import checked_state

SETTLED = 1e-6
MOST_SWEEPS_REDONE = 1000
MOST_TERMS = 6  # Of a backup that is written out.


class ValueIteration:
    """Synchronous sweeps from zero."""

    name = "value-iteration"
    policy = None

    def __init__(self, world: World, sweeps: int = 0) -> None:
        self.world, self.count, self.change = world, 0, np.nan
        self.values: Floats = np.zeros(world.walls.size)
        self._sweeps = value_sweeps(world)
        for _ in range(sweeps):
            self.step()

    def moved_to(self, world: World) -> "ValueIteration":
        """As many sweeps, in a changed world."""
        return ValueIteration(world, min(self.count, MOST_SWEEPS_REDONE))

    def step(self) -> None:
        before, self.values = self.values, next(self._sweeps)
        self.count, self.change = self.count + 1, abs(self.values - before).max()

    @property
    def is_done(self) -> bool:
        return bool(self.change < SETTLED)

    def progress(self) -> dict[str, Any]:
        return {"next": "sweep", "change": self.change}


class PolicyIteration:
    """Evaluations and improvements in turn, from the policy `start`."""

    name = "policy-iteration"

    def __init__(self, world: World, start: Integers | None = None) -> None:
        self.world, self.count = world, 0
        self.start = self.policy = np.zeros(world.walls.size, int) if start is None else start
        self.values: Floats | None = None
        self.is_evaluated = self.is_done = False
        self.changed: list[int] = []

    def moved_to(self, world: World) -> "PolicyIteration":
        """A new start from the present policy, if it fits the changed world."""
        return PolicyIteration(world, self.policy if same_spaces(world, self.world) else None)

    def directed(self, states: Iterable[int], action: int) -> "PolicyIteration":
        """A new start from the present policy, with `action` taken in `states`."""
        policy = self.policy.copy()
        policy[[checked_state(self.world, state) for state in states]] = checked_action(
            self.world, action
        )
        return PolicyIteration(self.world, policy)

    def step(self) -> None:
        rounds = policy_steps(self.world, policy=self.policy)
        _, values = next(rounds)
        if not self.is_evaluated:
            self.values, self.count, self.changed = values, self.count + 1, []
            self.is_evaluated = True
        elif (following := next(rounds, None)) is None:
            self.is_done = True
        else:
            self.changed = np.flatnonzero(following[0] != self.policy).tolist()
            self.policy, self.is_evaluated = following[0], False

    def progress(self) -> dict[str, Any]:
        return {"next": "improve" if self.is_evaluated else "evaluate", "changed": self.changed}


Planner = ValueIteration | PolicyIteration
PLANNERS = {planner.name: planner for planner in (ValueIteration, PolicyIteration)}


def backup_at(world: World, values: Floats, state: int) -> list[dict[str, Any]]:
    """For each action in `state`, its q under `values` and the outcomes that sum to it."""
    mdp, (q, _) = world.mdp, backup(world.mdp, values, world.gamma)
    sums = []
    for action in range(mdp.n_actions):
        row = state * mdp.n_actions + action
        outcomes = range(mdp.offsets[row], mdp.offsets[row + 1])
        terms = [
            {
                "chance": mdp.probabilities[i],
                "reward": mdp.rewards[i],
                "state": mdp.next_states[i],
                "value": None if mdp.terminated[i] else values[mdp.next_states[i]],
            }
            for i in sorted(outcomes, key=lambda i: -mdp.probabilities[i])[:MOST_TERMS]
        ]
        result = {"q": q[state, action], "best": ties(q[state])[action]}
        sums.append(result | {"terms": terms, "more": len(outcomes) - len(terms)})
    return sums


def ties(q: Floats) -> Flags:
    """The best actions, apart from rounding."""
    return np.asarray(np.isclose(q, q.max(axis=-1, keepdims=True), rtol=1e-9, atol=0))


def same_spaces(world: World, other: World) -> bool:
    """Whether states and actions mean the same in both."""
    return (world.walls.shape, world.moves) == (other.walls.shape, other.moves)


def checked_action(world: World, action: int) -> int:
    if not 0 <= checks.whole_number("an action", action) < len(world.moves):
        raise ValueError(f"there is no action {action}")
    return action

"""A problem as an exercise states it: a few named states, and numbers as people write them."""

import math
import random
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from gridworld_env import World
from gridworld_env.mdp.process import Transition
from gridworld_env.sources import as_mdp, discount

from ..names import EXIT, Names
from .documents import Block, Table

MOST_OUTCOMES = 50_000
LARGEST_MAP = 8  # Cells each way.
DIGITS = 6


class UnsuitableError(ValueError):
    """This kind of exercise cannot be set on this problem."""


class Draft(NamedTuple):
    """An exercise that may be set.

    Attributes:
        numbers: all that its solver has to work out.
        merits: whether it is worth setting in each way, the weightiest first. For instance, a
            usual mistake should give a wrong answer.
    """

    question: list[Block]
    solution: list[Block]
    numbers: Sequence[float]
    merits: Sequence[bool]


class Problem:
    """The states that an agent can act in, each with its actions. An exit has one, as on paper.

    Attributes:
        outcomes: `outcomes[state][action]`, as in toy-text's `P`.
        distances: the fewest steps to the end of an episode, for the states that have one.
        unit: a power of ten that is about a tenth of the largest reward.
    """

    def __init__(self, env: gym.Env[Any, Any], gamma: float | None = None) -> None:
        self.mdp = mdp = as_mdp(env)
        if len(mdp.rewards) > MOST_OUTCOMES:
            raise ValueError(
                f"this problem is too large for an exercise: it has {len(mdp.rewards):,} "
                f"outcomes, and the most is {MOST_OUTCOMES:,}"
            )
        self.names, self.gamma = Names(env.unwrapped), discount(mdp.gamma, gamma)
        self.grid, self.state, self.is_exit = self.names.grid, self.names.state, self.names.is_exit
        self.outcomes = self._within_reach()
        self.distances = self._distances()
        largest = max(abs(o[2]) for state in self.outcomes for o in self.all_outcomes(state))
        self.unit = 10.0 ** (round(math.log10(largest or 1)) - 1)

    def all_outcomes(self, state: int) -> list[Transition]:
        return [outcome for listed in self.outcomes[state].values() for outcome in listed]

    def action(self, state: int, action: int) -> str:
        return EXIT if self.is_exit(state) else self.names.actions[action]

    def arrival(self, state: int, next_state: int, terminated: bool) -> str:
        """Where a step from `state` led."""
        return "end" if self.is_exit(state) else self.state(next_state) + ", end" * terminated

    def first_estimate(self, rng: random.Random) -> float:
        return rng.randint(-2, 5) * self.unit

    def picture(self) -> list[Block]:
        """The map, if there is one and it is small."""
        grid = self.grid
        if grid is None:
            return []
        height, width = grid.shape
        naming = "The states are the cells (x, y) of a grid, counted from the bottom left."
        if max(height, width) > LARGEST_MAP:
            return [naming]

        def cell(state: int) -> str:
            if grid.exits.flat[state]:
                return grid.exit_label(state).replace("-", "−")
            return "wall" if grid.walls.flat[state] else "cliff" if grid.cliffs.flat[state] else ""

        rows = [
            [f"y = {height - row}", *(cell(row * width + x) for x in range(width))]
            for row in range(height)
        ]
        headings = ["", *(f"x = {x + 1}" for x in range(width))]
        return [naming, Table(headings, rows, "r" + "c" * width, ruled=True)]

    def rules(self) -> list[Block]:
        """The whole model: in words for a plain gridworld, and otherwise as a table."""
        world = self.grid and self.grid.world
        if world and _is_plain(world):
            return [*self.picture(), _in_words(world)]
        rows = [
            [self.state(s), self.action(s, a), self.arrival(s, after, ended), chance(p), number(r)]
            for s, actions in self.outcomes.items()
            for a, listed in actions.items()
            for p, after, r, ended in listed
        ]
        return [
            *self.picture(),
            "These are the outcomes of each action. Nothing follows one that is marked end.",
            Table(["state", "action", "leads to", "chance", "reward"], rows, "lllrr"),
        ]

    def _within_reach(self) -> dict[int, dict[int, list[Transition]]]:
        found = {}
        waiting = np.flatnonzero(self.grid.floor if self.grid else self.mdp.start).tolist()
        while waiting:
            if (state := waiting.pop()) not in found:
                actions = [0] if self.is_exit(state) else np.flatnonzero(self.mdp.available[state])
                found[state] = {int(a): self.mdp.outcomes(state, int(a)) for a in actions}
                waiting += [o[1] for listed in found[state].values() for o in listed if not o[3]]
        return dict(sorted(found.items()))

    def _distances(self) -> dict[int, int]:
        sources: dict[int | None, list[int]] = {}
        for state in self.outcomes:
            for _, next_state, _, terminated in self.all_outcomes(state):
                sources.setdefault(None if terminated else next_state, []).append(state)
        distances = dict.fromkeys(sources.get(None, []), 1)
        for state in (queue := list(distances)):
            for earlier in sources.get(state, []):
                if earlier not in distances:
                    distances[earlier] = distances[state] + 1
                    queue.append(earlier)
        return distances


def small_world(rng: random.Random, height: int, slips: Sequence[float], **settings: Any) -> World:
    """A map three cells wide, with a wall, a good exit and a bad one, and round numbers."""
    cells = ["#", f"+{rng.choice([40, 50, 60, 80, 100])}", f"-{rng.choice([20, 40, 50, 100])}"]
    cells += ["."] * (3 * height - len(cells))
    drawn = {
        "step_reward": -rng.choice([1, 2, 4, 5, 10]),
        "slip": rng.choice(slips),
        "gamma": rng.choice([0.5, 0.9, 1]),
    }
    while True:
        rng.shuffle(cells)
        if _is_joined_up(cells):
            rows = [cells[first : first + 3] for first in range(0, len(cells), 3)]
            return World.from_text(rows, **drawn | settings)


def number(value: float) -> str:
    """To six digits, with no exponent, trailing zero or rounding error."""
    whole_digits = len(f"{abs(value):.0f}")
    text = np.format_float_positional(
        round(value, 12) + 0.0, max(DIGITS, whole_digits + 2), fractional=False, trim="-"
    )
    return text.replace("-", "−")


def term(value: float) -> str:
    """A number that follows an operator."""
    return f"({text})" if (text := number(value)).startswith("−") else text


def chance(value: float) -> str:
    """A third is 1/3."""
    near = Fraction(value).limit_denominator(100)
    is_fraction = not are_round([value], DIGITS) and math.isclose(near, value, rel_tol=1e-12)
    return str(near) if is_fraction else number(value)


def are_round(numbers: Iterable[float], decimals: int) -> bool:
    return all(abs(value - round(value, decimals)) < 1e-9 for value in numbers)


def _is_joined_up(cells: list[str]) -> bool:
    """Whether one can walk from any floor cell to all the others and to both exits."""
    reached = [cells.index(".")]
    for here in reached:
        for there, symbol in enumerate(cells):
            is_beside = abs(here // 3 - there // 3) + abs(here % 3 - there % 3) == 1
            if cells[here] == "." and is_beside and symbol != "#" and there not in reached:
                reached.append(there)
    return len(reached) == len(cells) - 1


def _is_plain(world: World) -> bool:
    rules = world.settings
    extras = rules.wind, rules.legend, rules.bump_reward, world.cliffs.any(), rules.actions > 4
    return (
        not (any(extras) or isinstance(rules.slip, tuple))
        and max(world.height, world.width) <= LARGEST_MAP
    )


def _in_words(world: World) -> str:
    rules = world.settings
    ahead, aside, *_ = rules.turn_chances
    *others, last = world.action_names
    going = (
        f"A move goes as intended with chance {chance(ahead)}, and at a right angle with chance "
        f"{chance(aside)} to each side."
        if aside
        else "A move always goes as intended."
    )
    ending = (
        ". A cell with a number is an exit: its only action is exit, which pays that number and "
        "ends the episode."
        if rules.reward_timing == "state"
        else ", unless it arrives in a cell with a number: then it pays that number instead, and "
        "the episode ends."
    )
    return (
        f"The actions are {', '.join(others)} and {last}. {going} Against a wall or the edge, the "
        f"agent stays where it is. Each move pays {number(rules.step_reward)}{ending}"
    )

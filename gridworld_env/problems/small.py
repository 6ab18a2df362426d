"""The problems whose rules are a few lines each."""

from typing import Any

import numpy as np

from .. import checks
from ..mdp.process import MDP
from ..mdp.tables import check_outcomes

Choices = dict[Any, list[tuple[Any, ...]]]


def gambler(heads: float = 0.4, goal: int = 100) -> MDP:
    """Stake on coin flips to reach a goal (Sutton and Barto, example 4.3)"""
    heads, goal = checks.fraction("heads", heads), checks.whole_number("goal", goal, least=2)
    check_outcomes("goal", goal**2 // 2)

    def stakes(capital: int) -> Choices:
        return {
            stake: [
                (heads, capital + stake, capital + stake == goal, False),
                (1 - heads, capital - stake, 0, False),
            ]
            for stake in range(1, min(capital, goal - capital) + 1)
        }

    table = {capital: stakes(capital) for capital in range(goal + 1)}
    return MDP.from_table(table, gamma=1, state_axes=["capital"], action_axis="stake")


def maximization_bias(bets: int = 10, mean: float = -0.1, noise: float = 1.0) -> MDP:
    """Many losing bets, of which the luckiest looks good (Sutton and Barto, example 6.7)"""
    check_outcomes("bets", checks.whole_number("bets", bets, least=1))
    bet = [(1, "B", checks.number("mean", mean), True, checks.number("noise", noise))]
    table = {
        "A": {"left": [(1, "B", 0, False)], "right": [(1, "A", 0, True)]},
        "B": {f"bet {number}": bet for number in range(1, bets + 1)},
    }
    return MDP.from_table(table, start="A", gamma=1)


def forest(ages: int = 3, fire: float = 0.1, wait_reward: float = 4, cut_reward: float = 2) -> MDP:
    """Cut a forest, or let it age and risk a fire (MDPtoolbox's example)"""
    oldest, fire = checks.whole_number("ages", ages, least=2) - 1, checks.fraction("fire", fire)
    check_outcomes("ages", 3 * ages)
    last = checks.number("wait_reward", wait_reward), checks.number("cut_reward", cut_reward)

    def choices(age: int) -> Choices:
        wait, cut = last if age == oldest else (0, min(age, 1))
        return {
            "wait": [(fire, 0, wait, False), (1 - fire, min(age + 1, oldest), wait, False)],
            "cut": [(1, 0, cut, False)],
        }

    return MDP.from_table(map(choices, range(ages)), start=0, gamma=0.9, state_axes=["age"])


def river_swim(size: int = 6, small_reward: float = 0.005, large_reward: float = 1) -> MDP:
    """Drift to a small reward, or swim against the current to a large one"""
    last = checks.whole_number("size", size, least=2) - 1
    check_outcomes("size", 4 * size)
    small = checks.number("small_reward", small_reward)
    large = checks.number("large_reward", large_reward)

    def choices(place: int) -> Choices:
        chances = {0: (0, 0.4, 0.6), last: (0.4, 0.6, 0)}.get(place, (0.05, 0.6, 0.35))
        return {
            "left": [(1, max(place - 1, 0), small if place == 0 else 0, False)],
            "right": [
                (chance, place + move, large if place == last else 0, False)
                for move, chance in zip((-1, 0, 1), chances, strict=True)
                if chance
            ],
        }

    return MDP.from_table(map(choices, range(size)), start=0, gamma=0.95, state_axes=["position"])


def deep_sea(size: int = 10, move_cost: float = 0.01, mapping_seed: int | None = 0) -> MDP:
    """Only diving right at every step finds the treasure (bsuite's test of exploration)

    Which action goes right is drawn for each cell, so that no fixed habit solves it. With
    `mapping_seed=None` it is always action 1. Going right all the way costs `move_cost`.
    """
    check_outcomes("size", checks.whole_number("size", size, least=1) * (size + 1))
    depth, column = (part[:, None] for part in np.tril_indices(size))
    rightward = np.ones_like(depth)
    if mapping_seed is not None:
        rng = np.random.default_rng(checks.whole_number("mapping_seed", mapping_seed, least=0))
        rightward = rng.integers(2, size=depth.shape)
    goes_right = rightward == np.arange(2)
    at_bottom = np.broadcast_to(depth == size - 1, goes_right.shape)
    below = (depth + 1) * (depth + 2) // 2 + np.where(goes_right, column + 1, (column - 1).clip(0))
    paid = (column == size - 1) - checks.number("move_cost", move_cost) / size
    return MDP(
        np.arange(goes_right.size + 1),
        np.where(at_bottom, np.arange(len(depth))[:, None], below).ravel(),
        np.ones(goes_right.size),
        np.where(goes_right, paid, 0.0).ravel(),
        at_bottom.ravel(),
        n_actions=2,
        start=(0, 0),
        gamma=1,
        state_names=zip(depth.ravel().tolist(), column.ravel().tolist(), strict=True),
        state_axes=["depth", "column"],
    )

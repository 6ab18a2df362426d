"""Jack's two car lots, with the tails of the Poisson distributions kept."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from .. import checks
from ..mdp.process import MDP
from ..mdp.tables import check_outcomes
from ..readonly import freeze

Floats = NDArray[np.float64]


def car_rental(
    capacity: int = 20,
    max_move: int = 5,
    requests: Sequence[float] = (3, 4),
    returns: Sequence[float] = (3, 2),
    rent: float = 10,
    move_cost: float = 2,
) -> MDP:
    """Move cars between two lots overnight (Sutton and Barto, example 4.2)

    An action is the number moved from the first lot to the second; cars beyond the capacity are
    lost. An outcome pays the mean rent of the days that end in it.
    """
    counts = np.arange(checks.whole_number("capacity", capacity, least=1) + 1)
    reach = min(checks.whole_number("max_move", max_move, least=0), capacity)
    n_states, moves = len(counts) ** 2, np.arange(-reach, reach + 1)
    check_outcomes("capacity", n_states**2 * len(moves))
    rent, move_cost = checks.number("rent", rent), checks.number("move_cost", move_cost)
    means = zip(_means("requests", requests), _means("returns", returns), strict=True)
    (chance_1, rented_1), (chance_2, rented_2) = (_day(capacity, *lot) for lot in means)

    first, second, moved = np.meshgrid(counts, counts, moves, indexing="ij")
    first, second = first - moved, second + moved
    available = (first >= 0) & (second >= 0)
    first, second = first[available].clip(max=capacity), second[available].clip(max=capacity)
    chances = chance_1[first][:, :, None] * chance_2[second][:, None, :]
    cost = move_cost * np.abs(moved[available])[:, None]
    rewards = (rent * rented_1[first] - cost)[:, :, None] + rent * rented_2[second][:, None, :]
    return MDP(
        np.append(0, available.cumsum() * n_states),
        np.tile(np.arange(n_states, dtype=np.int32), len(first)),
        chances.ravel(),
        rewards.ravel(),
        freeze(np.zeros(chances.size, bool)),
        n_actions=len(moves),
        gamma=0.9,
        state_names=product(counts.tolist(), repeat=2),
        action_names=moves.tolist(),
        state_axes=["cars at first lot", "cars at second lot"],
        action_axis="cars moved",
    )


def _day(capacity: int, requests: float, returns: float) -> tuple[Floats, Floats]:
    """At [morning, evening] counts of one lot's cars: the chance, and the mean number rented."""
    chance, rentals = np.zeros((2, capacity + 1, capacity + 1))
    for morning in range(capacity + 1):
        for rented, p in enumerate(_poisson(requests, most=morning)):
            left = morning - rented
            evenings = p * _poisson(returns, most=capacity - left)
            chance[morning, left:] += evenings
            rentals[morning, left:] += evenings * rented
    return chance, rentals / np.where(chance, chance, 1)


def _poisson(mean: float, most: int) -> Floats:
    """The chances of 0 to `most`, which takes the whole tail."""
    chances = np.exp(-mean) * np.append(1, mean / np.arange(1, most + 1)).cumprod()
    chances[-1] = max(1 - chances[:-1].sum(), 0)
    return np.asarray(chances)


def _means(name: str, given: Sequence[float]) -> list[float]:
    if np.shape(given) != (2,) or min(means := [checks.number(name, m) for m in given]) < 0:
        raise ValueError(f"{name} must be two means of at least 0, one for each lot, not {given!r}")
    return means

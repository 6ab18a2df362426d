"""The rules of a step, turned into an MDP by array operations.

A step goes: slip turns the move; the agent moves, unless blocked; the wind of the column that it
started in pushes it; and only the final cell counts.
"""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..maps.settings import Move, turned
from ..maps.terrain import Terrain
from ..mdp.process import MDP
from ..readonly import freeze

BLOCK = 4096  # States tabulated at once, which bounds the temporary arrays.
MAX_BRANCHES = 50_000_000  # Outcomes added by cliffs and jumps that lead to several cells.


class Effect(NamedTuple):
    """What one move does in each state."""

    target: NDArray[np.int32]
    reward: NDArray[np.float64]


class Targets:
    """Where a step can lead: to one state, or to any of a group of states, equally likely.

    Target `s` is the state `s` itself. After those come `restart`, the group of starts that a
    cliff returns to, and then a group for each symbol of the map: the cells that it jumps to.
    """

    def __init__(self, world: Terrain) -> None:
        n_states = world.walls.size
        jumps = [[world.state(cell) for cell in tile.to] for tile in world.grid.tiles]
        starts = np.flatnonzero(world.starts)
        self.restart = n_states
        self.first_jump = n_states + 1
        self.sizes = np.concatenate([np.ones(n_states, int), [len(starts), *map(len, jumps)]])
        self.firsts = self.sizes.cumsum() - self.sizes
        members: list[Any] = [np.arange(n_states), starts, *filter(None, jumps)]
        self.states = np.concatenate(members, dtype=np.int32)


def build_mdp(world: Terrain) -> MDP:
    """Tabulate every outcome of every action in every cell."""
    targets = Targets(world)
    turns = np.flatnonzero(world.settings.turn_chances)
    chances = np.take(world.settings.turn_chances, turns)
    moves = [[turned(move)[turn] for turn in turns] for move in world.moves]
    effect_of = {move: _effect(world, move, targets) for move in set().union(*moves)}
    effects = [[effect_of[move] for move in row] for row in moves]

    # Room for the most outcomes that there can be. What stays unused never takes up memory.
    n_actions = len(moves)
    room = world.walls.size * n_actions * len(turns) + _branches(effects, targets)
    columns: list[Any] = [np.empty(room, dtype) for dtype in (np.int32, float, float, bool)]
    offsets = np.zeros(world.walls.size * n_actions + 1, np.int64)
    for first in range(0, world.walls.size, BLOCK):
        ends, *pieces = _tabulate(world, effects, chances, targets, slice(first, first + BLOCK))
        filled = offsets[first * n_actions]
        offsets[first * n_actions + 1 :][: len(ends)] = filled + ends
        for column, piece in zip(columns, pieces, strict=True):
            column[filled : filled + len(piece)] = piece
    for column in columns:
        column.resize(offsets[-1], refcheck=False)

    origins = world.floor if world.settings.exploring_starts else world.starts
    return MDP(
        freeze(offsets),  # The MDP copies only the arrays that could still change.
        *map(freeze, columns),
        n_actions=n_actions,
        start=origins.ravel() / origins.sum(),
        scored_start=world.starts.ravel() / world.starts.sum(),
        gamma=world.gamma,
        reward_noise=world.settings.reward_noise or None,
        state_names=world.cells,
        action_names=world.action_names,
        state_axes=("x", "y"),
    )


def _effect(world: Terrain, move: Move, targets: Targets) -> Effect:
    settings, grid = world.settings, world.grid
    target, hit_edge = world.landing(move)
    target[~world.floor] = np.flatnonzero(~world.floor)  # Exits, walls and cliffs loop.
    if settings.reward_timing == "state":
        reward = np.where(world.cliffs, 0.0, world.cell_rewards)
    else:
        on_entry = np.where(world.paying, world.cell_rewards, settings.step_reward)
        reward = np.where(world.floor, on_entry.ravel()[target], 0.0)

    fell = world.floor & world.cliffs.ravel()[target]
    target[fell] = targets.restart
    reward[fell] = settings.cliff_reward
    reward[world.floor & hit_edge] += settings.bump_reward

    jumps = world.cells_of("jump")
    target[jumps] = targets.first_jump + grid.index_of[jumps]
    reward[jumps] = world.cell_rewards[jumps]
    return Effect(target.ravel(), reward.ravel())


def _branches(effects: list[list[Effect]], targets: Targets) -> int:
    branches = sum(int((targets.sizes[e.target] - 1).sum()) for row in effects for e in row)
    if branches > MAX_BRANCHES:
        raise ValueError(
            f"cliffs and jumps add {branches:,} outcomes, past the limit of {MAX_BRANCHES:,}; "
            "a cliff leads to every start, so mark fewer cells as S (with none, all floor is)"
        )
    return branches


def _tabulate(
    world: Terrain,
    effects: list[list[Effect]],
    chances: NDArray[np.float64],
    targets: Targets,
    block: slice,
) -> tuple[NDArray[Any], ...]:
    """For a block of states, where each row ends, and the four columns of outcomes."""
    # These three are indexed [action, turn, state].
    target = np.array([[effect.target[block] for effect in row] for row in effects])
    reward = np.array([[effect.reward[block] for effect in row] for row in effects])
    chance = np.broadcast_to(chances[:, None], target.shape).copy()
    for i, j in combinations(range(len(chances)), 2):  # Turns that end alike are one outcome.
        alike = (target[:, i] == target[:, j]) & (reward[:, i] == reward[:, j])
        np.add(chance[:, i], chance[:, j], out=chance[:, i], where=alike)
        chance[:, j][alike] = 0.0

    target, reward, chance = map(_in_row_order, (target, reward, chance))
    sizes = np.where(chance > 0, targets.sizes[target], 0)
    ends = sizes.cumsum()
    source = np.repeat(np.arange(len(sizes)), sizes)  # The turn that each outcome comes from.
    member = np.arange(len(source))
    member += (targets.firsts[target] + sizes - ends)[source]
    next_states = targets.states[member]
    rewards = reward[source]
    probabilities = np.minimum(chance[source], 1.0) / sizes[source]
    row_ends = ends[len(chances) - 1 :: len(chances)]

    terminated = ~world.floor.ravel()[block].repeat(len(effects)).repeat(
        np.diff(row_ends, prepend=0)
    )
    if world.settings.reward_timing == "entry":
        terminated |= world.exits.ravel()[next_states]
        # A jump pays for leaving its cell; a cell with a reward of its own still pays on entry.
        collects = (target[source] >= targets.first_jump) & world.paying.ravel()[next_states]
        rewards[collects] += world.cell_rewards.ravel()[next_states[collects]]
    return row_ends, next_states, probabilities, rewards, terminated


def _in_row_order(array: NDArray[Any]) -> NDArray[Any]:
    """From [action, turn, state] to one list, ordered by state, then action, then turn."""
    return array.transpose(2, 0, 1).ravel()

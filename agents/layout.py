"""Where a source's states lie on a grid and which way its actions point. Needs no Matplotlib."""

from dataclasses import dataclass

import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv
from numpy.typing import NDArray

from gridworld_env import MDP, GridWorldEnv, World
from gridworld_env.maps.settings import COMPASS, Action
from gridworld_env.render.background import reward_label
from gridworld_env.sources import Source, make_env

UP, RIGHT, DOWN, LEFT = COMPASS[:4]
CLIFF_WALKING = "............\n" * 3 + "SCCCCCCCCCCG"

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Layout:
    """The map of a source. The arrays have shape (height, width); a state is a flat index.

    Attributes:
        floor: the cells to act in: all but walls, exits and cliffs.
        starts: the cells that are marked as starts, which may be none.
        goals: the exits that are worth reaching.
        actions: the `name`, `arrow` and `move` (dx, dy, with y up) of each, in the source's order.
        world: the `World`, for its rewards, wind and jumps; None for Gymnasium's own grids.
    """

    walls: Mask
    exits: Mask
    cliffs: Mask
    floor: Mask
    starts: Mask
    goals: Mask
    actions: tuple[Action, ...]
    world: World | None

    @property
    def shape(self) -> tuple[int, int]:
        height, width = self.walls.shape
        return height, width

    def exit_label(self, state: int) -> str:
        """An exit's reward, or in Gymnasium's grids G for the goal and H for a hole."""
        if self.world is None:
            return "G" if self.goals.flat[state] else "H"
        return reward_label(self.world.cell_rewards.flat[state])


def grid_layout(source: Source) -> Layout | None:
    """The layout of one of our worlds, FrozenLake or CliffWalking; None for any other source."""
    if isinstance(source, MDP):
        return None
    match source if isinstance(source, World) else make_env(source).unwrapped:
        case (World() as world) | GridWorldEnv(world=world):
            actions = map(Action, world.action_names, world.arrows, world.moves)
            return _layout(world, tuple(actions), ours=True)
        case FrozenLakeEnv(desc=letters):
            # To FrozenLake, every other letter is ice.
            rows = np.where(np.isin(letters, [b"S", b"G", b"H"]), letters, b".")
            return _layout(World.from_text(rows), (LEFT, DOWN, RIGHT, UP), ours=False)
        case CliffWalkingEnv():
            return _layout(World.from_text(CLIFF_WALKING), (UP, RIGHT, DOWN, LEFT), ours=False)
    return None


def _layout(world: World, actions: tuple[Action, ...], ours: bool) -> Layout:
    return Layout(
        walls=world.walls,
        exits=world.exits,
        cliffs=world.cliffs,
        floor=world.floor,
        starts=world.cells_of("start"),
        goals=world.goals,
        actions=actions,
        world=world if ours else None,
    )

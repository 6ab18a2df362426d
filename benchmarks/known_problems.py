"""The problems of `known_results` that are not built in."""

from collections import Counter
from typing import Any

import numpy as np

import gridworld_agents as ga
from gridworld_env import MDP, World, load_world

MAZE = {"step_reward": 0, "slip": 0, "gamma": 0.95, "reward_timing": "entry"}


def walk(length: int, reach: int) -> MDP:
    """A walk from the middle, in jumps of up to `reach`. The left end pays -1, and the right +1."""

    def outcomes(state: int) -> list[tuple[float, int, int, bool]]:
        jumps = (jump for jump in range(-reach, reach + 1) if jump)
        counts = Counter(min(max(state + jump, -1), length) for jump in jumps)
        pays = {-1: -1, length: 1}
        return [
            (n / (2 * reach), state if to in pays else to, pays.get(to, 0), to in pays)
            for to, n in counts.items()
        ]

    table = {state: {"jump": outcomes(state)} for state in range(length)}
    return MDP.from_table(table, start=(length - 1) // 2, gamma=1)


def walled(wall: str) -> World:
    """The blocking and shortcut mazes, whose wall is one row."""
    rows = "........G", 9 * ".", 9 * ".", wall, 9 * ".", "...S....."
    return World.from_text("\n".join(map(" ".join, rows)), **MAZE)


def finer_dyna_maze(scale: int) -> World:
    """The Dyna maze with each cell cut into `scale` by `scale`."""
    walls = load_world("dyna-maze").walls.repeat(scale, axis=0).repeat(scale, axis=1)
    cells = np.where(walls, "#", ".")
    cells[2 * scale, 0], cells[0, -1] = "S", "G"
    return World.from_text("\n".join(map(" ".join, cells)), **MAZE)


_MOVES = {"dashed": [(1 / 6, to, 0, False) for to in range(6)], "solid": [(1, 6, 0, False)]}
STAR = MDP.from_table(dict.fromkeys(range(7), _MOVES), gamma=0.99)
STAR_FEATURES = np.column_stack([np.diag([2, 2, 2, 2, 2, 2, 1]), [1, 1, 1, 1, 1, 1, 2]])


class BairdTD(ga.PredictionAgent):
    """Semi-gradient TD on `STAR`, of its own behaviour or of always taking the solid action."""

    off_policy = ga.Setting(False)

    def __init__(self, env: Any, **settings: Any) -> None:
        book = {"policy": 7 * [[6 / 7, 1 / 7]], "features": STAR_FEATURES, "learning_rate": 0.01}
        super().__init__(env, **book | settings)
        self.weights[:, 0] = 1, 1, 1, 1, 1, 1, 10, 1

    def update(self, step: ga.Step) -> None:
        ratio = 7.0 * step.action if self.off_policy else 1.0  # π / b
        error = step.reward + self.gamma * self.value(step.next_state) - self.value(step.state)
        self.correct(step, ratio * self.step_size(step), error)

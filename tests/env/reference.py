"""The rules of a gridworld once more, a cell at a time, sharing nothing with the package."""

from collections import Counter

import numpy as np
from hypothesis import strategies as st

from gridworld_env import World

MOVES = [(0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, -1), (-1, 1), (0, 0)]
EXITS = {"+1": 1.0, "-2.5": -2.5, "G": 1.0, "H": 0.0}
DEFAULTS = {
    "step_reward": -0.04,
    "slip": (0.1, 0.1, 0),
    "reward_timing": "state",
    "cliff_reward": -100,
    "bump_reward": 0,
    "wind": None,
    "actions": 4,
    "exploring_starts": False,
    "legend": {},
}


class Reference:
    def __init__(self, rows, **settings):
        self.rows, self.settings = rows, settings
        vars(self).update(DEFAULTS | settings)
        self.height, self.width = len(rows), len(rows[0])
        self.cells = {
            (x + 1, self.height - down): symbol
            for down, row in enumerate(rows)
            for x, symbol in enumerate(row)
        }
        self.floor = [c for c, symbol in self.cells.items() if symbol not in ("#", "C", *EXITS)]
        self.starts = [c for c in self.floor if self.cells[c] == "S"] or self.floor
        self.moves = [(-1, 0), (1, 0)] if self.actions == 2 else MOVES[: self.actions]

    def __repr__(self):
        return f"Reference({self.rows}, **{self.settings})"

    def world(self):
        return World.from_text("\n".join(map(" ".join, self.rows)), **self.settings)

    def state(self, cell):
        return list(self.cells).index(cell)

    def start_chances(self, exploring):
        cells = self.floor if exploring else self.starts
        return [(cell in cells) / len(cells) for cell in self.cells]

    def own_reward(self, cell, otherwise):
        """What being in `cell` pays. A jump's reward is for leaving, so it does not count."""
        entry = self.legend.get(self.cells[cell], {})
        if "reward" in entry and "to" not in entry:
            return entry["reward"]
        return EXITS.get(self.cells[cell], otherwise)

    def outcomes(self, cell, action):
        """The chance of each (next state, reward, terminated)."""
        chances = Counter()
        for chance, after, reward, ends in self._steps(cell, action):
            if chance > 1e-12:
                chances[self.state(after), round(reward, 9), ends] += chance
        return dict(chances)

    def _steps(self, cell, action):
        symbol, on_entry = self.cells[cell], self.reward_timing == "entry"
        if cell not in self.floor:
            yield 1, cell, 0 if on_entry else EXITS.get(symbol, 0), True
            return
        if "to" in (jump := self.legend.get(symbol, {})):
            for after in map(tuple, jump["to"]):
                reward = jump.get("reward", self.step_reward)
                reward += self.own_reward(after, 0) if on_entry else 0
                yield 1 / len(jump["to"]), after, reward, on_entry and self.cells[after] in EXITS
            return
        dx, dy = self.moves[action]
        turns = [(dx, dy), (-dy, dx), (dy, -dx), (-dx, -dy)]
        for chance, move in zip([1 - sum(self.slip), *self.slip], turns, strict=True):
            after, bump = self._move(cell, move)
            if self.cells[after] == "C":
                for start in self.starts:
                    yield chance / len(self.starts), start, self.cliff_reward + bump, False
            else:
                reward = self.own_reward(after if on_entry else cell, self.step_reward)
                yield chance, after, reward + bump, on_entry and self.cells[after] in EXITS

    def _move(self, cell, move):
        x, y = cell[0] + move[0], cell[1] + move[1]
        bump = 0 if (x, y) in self.cells else self.bump_reward
        if self.cells.get((x, y), "#") == "#":
            x, y = cell
        push = self.wind[cell[0] - 1] if self.wind else 0
        for _ in range(abs(push)):
            if self.cells.get((x, y + np.sign(push)), "#") != "#":
                y += np.sign(push)
        return (x, y), bump

    def table(self):
        """The same as a toy-text `P`."""
        return [
            [
                [(chance, *outcome) for outcome, chance in self.outcomes(cell, action).items()]
                for action in range(len(self.moves))
            ]
            for cell in self.cells
        ]


def solve(table, gamma, random_policy=False):
    """The q-values of a toy-text table, by sweeps: optimal, or else of acting at random."""
    n_states, n_actions = len(table), len(table[0])
    paid, onward = np.zeros((n_states, n_actions)), np.zeros((n_states, n_actions, n_states))
    for state, action in np.ndindex(paid.shape):
        for chance, after, reward, ends in table[state][action]:
            paid[state, action] += chance * reward
            onward[state, action, after] += chance * (not ends)
    q = paid
    for _ in range(1000):
        q = paid + gamma * onward @ (q.mean(axis=1) if random_policy else q.max(axis=1))
    return q


@st.composite
def references(draw):
    """Small worlds that mix every kind of cell and every setting."""
    width, height = draw(st.integers(1, 5)), draw(st.integers(1, 4))
    symbols = st.sampled_from([*"....##SCpJK", *EXITS])
    rows = [[draw(symbols) for _ in range(width)] for _ in range(height)]
    rows[draw(st.integers(0, height - 1))][draw(st.integers(0, width - 1))] = "."
    cells = [cell for cell, symbol in Reference(rows).cells.items() if symbol not in "#C"]
    targets = st.lists(st.sampled_from(cells), min_size=1, max_size=5)
    slips = [(0, 0, 0), (0.1, 0.1, 0), (0.3, 0.1, 0.2), (0.5, 0.5, 0), (1 / 3, 1 / 3, 1 / 3)]
    return Reference(
        rows,
        step_reward=draw(st.sampled_from([-0.04, 0, 2])),
        slip=draw(st.sampled_from(slips)),
        reward_timing=draw(st.sampled_from(["state", "entry"])),
        cliff_reward=draw(st.sampled_from([-100, -7])),
        bump_reward=draw(st.sampled_from([0, -0.5])),
        wind=draw(st.none() | st.lists(st.integers(-2, 5), min_size=width, max_size=width)),
        actions=draw(st.sampled_from([2, 4, 8, 9])),
        exploring_starts=draw(st.booleans()),
        legend={
            "p": {"reward": -3},
            "J": {"reward": 10, "to": draw(targets)},
            "K": {"to": draw(targets)},
        },
    )

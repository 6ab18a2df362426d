import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest

from gridworld_agents import grid_layout
from gridworld_env import World, as_mdp, load_world


@pytest.mark.parametrize(
    "source",
    [
        gym.make("FrozenLake8x8-v1", is_slippery=False),
        gym.make("FrozenLake-v1", desc=["SFFFH", "FFFFF", "HFFFG"], is_slippery=False),
        "CliffWalking-v1",
        *(World.from_text("S . .\n. . .\n. . G", slip=0, actions=n) for n in (2, 4, 8, 9)),
    ],
)
def test_each_action_points_the_way_that_it_really_moves(source):
    layout, mdp = grid_layout(source), as_mdp(source)
    width = layout.shape[1]
    inner = width + 1
    assert len(layout.actions) == mdp.n_actions
    for number, action in enumerate(layout.actions):
        ((_, reached, _, _),) = mdp.outcomes(inner, number)
        assert reached == inner + action.move[0] - action.move[1] * width
    assert np.array_equal(layout.starts.ravel(), mdp.start > 0)


def test_the_cells_of_gymnasiums_grids():
    lake, cliff = grid_layout("FrozenLake-v1"), grid_layout("CliffWalking-v1")
    holes_and_goal = {state: lake.exit_label(state) for state in np.flatnonzero(lake.exits)}
    assert holes_and_goal == {5: "H", 7: "H", 11: "H", 12: "H", 15: "G"}
    assert np.flatnonzero(cliff.cliffs).tolist() == list(range(37, 47))
    assert np.flatnonzero(cliff.goals).tolist() == [47]


def test_a_world_without_an_s_has_no_marked_start():
    assert not grid_layout(World.from_text(". . +1")).starts.any()


@pytest.mark.parametrize("source", ["Taxi-v4", "Blackjack-v1", load_world("4x3").mdp])
def test_other_sources_have_no_layout(source):
    assert grid_layout(source) is None


def test_layouts_and_checking_a_path_need_no_matplotlib(tmp_path):
    script = (
        "import sys; from gridworld_agents import plots;"
        "from gridworld_agents import grid_layout; grid_layout('FrozenLake-v1');"
        "plots.check_path('a.png');"
        "print({'matplotlib', 'numba', 'pandas'} & sys.modules.keys())"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.strip() == "set()"

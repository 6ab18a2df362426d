import copy
import pickle
import tracemalloc

import numpy as np
import pytest
from scipy import ndimage

from gridworld_env import GridWorldEnv, World, load_world, maze


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"step_rewrad": 1}, r"no setting 'step_rewrad'.*mean 'step_reward'"),
        ({"slip": 1.3}, "slip must be from 0 to 1, not 1.3"),
        ({"slip": [0.5, 0.5, 0.1]}, "sum to at most 1"),
        ({"slip": [0.1, 0.1]}, "three"),
        ({"slip": [0.5, -0.1, 0]}, "from 0 to 1, not -0.1"),
        ({"step_reward": float("nan")}, "step_reward must be a finite number, not nan"),
        ({"cliff_reward": "-1"}, "cliff_reward must be a number, not '-1'"),
        ({"bump_reward": True}, "bump_reward must be a number, not True"),
        ({"gamma": 1.01}, "gamma must be from 0 to 1"),
        ({"reward_timing": "exit"}, '"state" or "entry", not \'exit\''),
        ({"actions": 5}, "2, 4, 8 or 9, not 5"),
        ({"exploring_starts": "false"}, "true or false, not 'false'"),
        ({"wind": [1, 2]}, "wind has 2 numbers; the map has 4 columns"),
        ({"wind": [0, 0.5, 0, 0]}, "whole number, not 0.5"),
        ({"wind": 1}, "for each column, not 1"),
        ({"legend": "X=#"}, "legend must map symbols"),
        ({"legend": {"X": "wall"}}, "legend 'X' is 'wall'; it must be one of"),
        ({"legend": {"X": {"rewrad": 1}}}, "`reward`, `to` or both"),
        ({"legend": {"X": {"to": [1, 2, 3]}}}, r"must be a cell \[x, y\]"),
        ({"legend": {"X": {"to": []}}}, r"must be a cell \[x, y\]"),
        ({"legend": {"S": {"to": [5, 1]}}}, r"\(5, 1\) is off the map"),
        ({"legend": {"S": {"to": [2, 2]}}}, r"leads to \(2, 2\), a wall"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        load_world("4x3", **settings)


def test_numpy_settings_become_plain_ones():
    world = load_world(
        "4x3", slip=np.array([0.1, 0.2, 0]), wind=np.arange(4), gamma=np.float32(0.5)
    )
    assert str(world.settings) == (
        "step_reward=-0.04, slip=[0.1, 0.2, 0], gamma=0.5, reward_timing=state, cliff_reward=-100, "
        "bump_reward=0, wind=[0, 1, 2, 3], actions=4, exploring_starts=False"
    )
    assert "gamma = 0.5" in world.to_toml()


def test_a_toml_world_may_have_another_suffix(tmp_path):
    world, path = World.from_text("S . G", gamma=0.5), tmp_path / "world.toml.txt"
    path.write_text(world.to_toml(), encoding="utf-8")
    assert World.from_file(path) == world


def test_cells_and_states():
    world = load_world("4x3")
    assert (world.state((3, 1)), world.cell(10), world.mdp.state_name(10)) == (10, (3, 1), "(3, 1)")
    for cell in [(0, 1), (5, 1), (1, 0), (1, 4)]:
        with pytest.raises(ValueError, match="x is 1 to 4 and y is 1 to 3"):
            world.state(cell)
    for state in (-1, 12):
        with pytest.raises(ValueError, match="0 to 11"):
            world.cell(state)
    with pytest.raises(TypeError, match="pair"):
        world.state(10)


def test_slip_turns_relative_to_the_move():
    world = World.from_text("...\n...\n...", slip=[0.1, 0.2, 0.3])
    chances = {world.cell(after): chance for chance, after, _, _ in world.mdp.outcomes(4, 1)}
    assert chances == pytest.approx({(3, 2): 0.4, (2, 3): 0.1, (2, 1): 0.2, (1, 2): 0.3})


def test_worlds_differ_by_cells_and_settings():
    legend = {"A": {"to": [1, 1]}, "B": {"to": [2, 1]}, "p": {"reward": 1}}
    worlds = [World.from_text(f"S . {last}", legend=legend) for last in ".#SGHCABp"]
    worlds.append(worlds[0].replace(gamma=0.5))
    assert [[a == b for a in worlds] for b in worlds] == np.eye(len(worlds), dtype=bool).tolist()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda world: pickle.loads(pickle.dumps(world))])
def test_a_world_stays_read_only(clone):
    world = clone(load_world("4x3"))
    with pytest.raises(ValueError, match="read-only"):
        world.walls[0, 0] = True
    with pytest.raises(AttributeError, match="read-only"):
        world.width = 5


def test_cliffs_that_lead_everywhere_are_refused_before_memory_runs_out():
    world = World.from_text((".C" * 100 + "\n") * 200)
    with pytest.raises(ValueError, match="past the limit of 50,000,000"):
        _ = world.mdp


def test_a_large_world_takes_little_more_memory_than_its_table():
    tracemalloc.start()
    env = GridWorldEnv(World.from_text(("." * 300 + "\n") * 300))
    _, building = tracemalloc.get_traced_memory()
    env.reset(seed=0)
    env.step(0)
    stepping, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert max(building, stepping) < 600 * 300**2  # That is 600 MB at 1000 x 1000.


@pytest.mark.parametrize("walls", [None, 0, 0.2, 0.6, 1])
@pytest.mark.parametrize(
    "size", [(2, 1), (1, 2), (1, 7), (2, 2), (2, 9), (8, 5), (21, 21), (40, 30)]
)
def test_every_cell_of_a_maze_is_connected(size, walls):
    for seed in range(3):
        world = maze(*size, seed=seed, walls=walls)
        assert (world.width, world.height) == size
        assert (world.starts[-1, 0], world.exits[0, -1]) == (True, True)
        assert ndimage.label(~world.walls)[1] == 1


@pytest.mark.parametrize("size", [(21, 15), (20, 14)])
def test_corridors_have_no_loops(size):
    is_open = ~maze(*size).walls
    links = (is_open[1:] & is_open[:-1]).sum() + (is_open[:, 1:] & is_open[:, :-1]).sum()
    assert links == is_open.sum() - 1


def test_mazes_follow_their_arguments():
    assert maze(9, 9, seed=1) == maze(9, 9, seed=1) != maze(9, 9, seed=2)
    assert maze(9, 9, gamma=0.5).gamma == 0.5
    assert maze(100, 100, walls=0.2).walls.mean() == pytest.approx(0.2, abs=0.02)
    for size, message in [((1, 1), "two cells"), ((0, 5), "at least 1"), ((10**6, 5), "limit")]:
        with pytest.raises(ValueError, match=message):
            maze(*size)


def test_slip_that_seems_to_include_the_intended_move_is_pointed_out():
    with pytest.warns(UserWarning, match="no move goes as intended.*slip=0.2"):
        World.from_text("S . G", slip=(0.8, 0.1, 0.1))

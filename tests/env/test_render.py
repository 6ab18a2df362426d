import io
import pickle
import sys

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

from gridworld_env import GridWorldEnv, World, load_world, maze
from gridworld_env.render import Renderer, background
from gridworld_env.render import renderer as render


def cells_with(colour, renderer, *arguments):
    """The cells in which the frame has pixels of exactly this colour."""
    frame, world, size = renderer.frame(*arguments), renderer.world, renderer.cell_size
    margin = (len(frame) - world.height * size) // 2
    rows, columns = (np.array(np.nonzero((frame == colour).all(axis=2))) - margin) // size
    return {world.cell(state) for state in set(rows * world.width + columns)}


def test_text_shows_the_agent_and_its_slip():
    assert Renderer(load_world("4x3")).text(9, (8, 0)).splitlines() == [
        "3  .   .   .   +1",
        "2  .   #   .   -1",
        "1  S  [.]  .   .",
        "   1   2   3   4",
        "(up, slipped)",
    ]
    windy = Renderer(load_world("windy")).text()
    assert windy.splitlines()[-1].split() == ["wind", *"0001112210"]


def test_the_picture_shows_each_thing_in_its_cell():
    renderer = Renderer(load_world("4x3"))
    assert cells_with(render.AGENT, renderer) == set()
    assert cells_with(render.AGENT, renderer, 10) == {(3, 1)}
    assert cells_with(background.GOOD, renderer) == {(4, 3)}
    assert cells_with(background.BAD, renderer) == {(4, 2)}
    assert cells_with(background.FILLS["wall"], renderer) == {(2, 2)}
    assert cells_with(render.SLIP, renderer, 9, (8, 0)) == {(1, 1), (2, 1)}
    assert cells_with(render.SLIP, renderer, 9, (8, 1)) == set()


def test_the_picture_shows_wind_cliffs_and_jumps():
    windy, cliff, jumps = (Renderer(load_world(name)) for name in ("windy", "cliff", "jumps"))
    assert {x for x, _ in cells_with(background.WIND, windy)} == set(range(4, 10))
    assert cells_with(background.FILLS["cliff"], cliff) == {(x, 1) for x in range(2, 12)}
    assert {(2, 5), (2, 1), (4, 5), (4, 3)} <= cells_with(background.JUMP, jumps)


def test_an_exit_of_minus_one_is_good_only_as_a_shortest_paths_goal():
    assert cells_with(background.GOOD, Renderer(load_world("cliff"))) == {(12, 1)}
    assert cells_with(background.GOOD, Renderer(load_world("4x3", step_reward=-1))) == {(4, 3)}


def test_rewards_and_intentions_change_the_picture():
    one, two = (Renderer(World.from_text(f"S {reward}")) for reward in (1, 2))
    assert not np.array_equal(one.frame(), two.frame())
    assert not np.array_equal(one.frame(0, (0, 0)), one.frame(0, (0, 2)))


@pytest.mark.parametrize("size", [(50, 50), (90, 3), (400, 400)])
def test_large_worlds_fit_a_screen_and_show_the_agent(size):
    frame = Renderer(maze(*size)).frame(0)
    assert max(frame.shape) <= 1024
    assert (frame == render.AGENT).all(axis=2).sum() >= 16


def test_a_world_shows_itself_in_jupyter():
    world = load_world("4x3")
    assert np.array_equal(Image.open(io.BytesIO(world._repr_png_())), Renderer(world).frame())


def test_the_window_shows_each_step(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame = pytest.importorskip("pygame")
    env = GridWorldEnv(render_mode="human", slip=0)
    env.metadata = env.metadata | {"render_fps": 1000}
    env.reset()
    env.step(0)
    shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    assert np.array_equal(shown, env.renderer.frame(4, (8, 0)))
    assert pickle.loads(pickle.dumps(env)).s == 4
    env.close()
    assert pygame.display.get_surface() is None


def test_only_the_window_needs_pygame(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygame", None)
    assert GridWorldEnv(render_mode="rgb_array").render().dtype == np.uint8
    with pytest.raises(gym.error.DependencyNotInstalled, match=r'pip install "\.\[play\]"'):
        GridWorldEnv(render_mode="human").reset()


def test_an_unknown_mode_is_refused():
    with pytest.raises(ValueError, match="ansi, rgb_array, human, not 'rgb'"):
        GridWorldEnv(render_mode="rgb")

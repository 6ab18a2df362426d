import copy
import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from gridworld_env import BUILT_INS, MDP, as_mdp, coordinates, load_world, make_env, maze, one_hot
from gridworld_env.inspection import time_limit, why_not_compilable
from gridworld_env.sources import discount

IDS = ["GridWorld-v0", *(built_in.env_id for built_in in BUILT_INS.values())]


def run(env, steps=50):
    return [env.step(step % 2)[:4] for step in range(steps)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("env_id", IDS)
def test_gymnasiums_checker_has_nothing_to_say(env_id, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    env = gym.make(env_id).unwrapped
    monkeypatch.setitem(env.metadata, "render_fps", 1000)
    check_env(env)


def test_stable_baselines_accepts_it(recwarn):
    checker = pytest.importorskip("stable_baselines3.common.env_checker")
    from stable_baselines3.common.env_util import make_vec_env

    recwarn.clear()
    for wrap in (gym.Wrapper, one_hot, coordinates):
        env = wrap(gym.make("GridWorld-4x3-v0", render_mode="rgb_array"))
        checker.check_env(env, skip_render_check=False)
    monitored = make_vec_env("GridWorld-4x3-v0", 2).envs[0]
    assert not recwarn.list
    assert MDP.from_env(monitored) is monitored.unwrapped.mdp
    assert "Monitor" in why_not_compilable(monitored)


@pytest.mark.parametrize(
    ("timing", "expected"),
    [
        ("state", [(2, -0.04, False), (3, -0.04, False), (3, 1.0, True)]),
        ("entry", [(2, -0.04, False), (3, 1.0, True), (3, 0.0, True)]),
    ],
)
def test_when_an_exit_pays(timing, expected):
    env = gym.make("GridWorld-4x3-v0", slip=0, reward_timing=timing)
    assert env.reset() == (8, {})
    assert [env.step(action)[0] for action in (0, 0, 1)] == [4, 0, 1]
    assert [env.step(1)[:3] for _ in range(3)] == expected


@pytest.mark.parametrize("world", ["4x3", maze(120, 120, walls=0.1)], ids=["small", "large"])
def test_results_are_python_values_and_copies_continue_alike(world):
    env = gym.make("GridWorld-v0", world=world, render_mode="ansi")
    env.reset(seed=3)
    assert list(map(type, env.step(np.array(1)))) == [int, float, bool, bool, dict]
    copies = [pickle.loads(pickle.dumps(env)), copy.deepcopy(env)]
    expected = run(env), env.render()
    for other in copies:
        assert (run(other), other.render()) == expected
        assert not other.unwrapped.mdp.rewards.flags.writeable


@pytest.mark.parametrize("action", [4, -1, np.int64(-1), 1.0, "up", None, np.array([1, 2])])
def test_bad_actions_are_refused(action):
    env = gym.make("GridWorld-4x3-v0")
    env.reset()
    with pytest.raises((TypeError, ValueError), match="whole number from 0 to 3, not"):
        env.step(action)


def test_step_needs_a_reset():
    with pytest.raises(gym.error.ResetNeeded):
        gym.make("GridWorld-4x3-v0").step(0)


def test_the_time_limit_truncates():
    env = gym.make("GridWorld-4x3-v0", slip=0)
    env.reset()
    assert [env.step(3)[3] for _ in range(200)] == [False] * 199 + [True]


def test_it_works_in_a_spawned_worker():
    envs = gym.make_vec("GridWorld-Cliff-v0", 1, "async", {"context": "spawn"})
    envs.reset()
    assert envs.step([1])[1].tolist() == [-100]
    envs.close()


def test_importing_and_stepping_load_nothing_heavy():
    code = (
        "import sys, gymnasium as gym\n"
        "env = gym.make('gridworld_env:GridWorld-4x3-v0'); env.reset(); env.step(0)\n"
        "heavy = {'numba', 'scipy', 'matplotlib', 'pandas', 'torch', 'pygame', 'PIL'}\n"
        "print(heavy & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_make_env_takes_every_kind_of_source(tmp_path):
    world = load_world("cliff")
    path = tmp_path / "cliff.toml"
    path.write_text(world.to_toml())
    for source in ("cliff", "GridWorld-Cliff-v0", "gridworld_env:GridWorld-Cliff-v0", path, world):
        env = make_env(source, gamma=0.5, render_mode="ansi")
        assert (env.unwrapped.world, env.render_mode) == (world.replace(gamma=0.5), "ansi")
        assert as_mdp(source).P == world.mdp.P
        limits = [time_limit(make_env(source, max_episode_steps=n)) for n in (None, 9, -1)]
        assert limits == [370, 9, None]
    assert make_env(env) is env
    assert as_mdp(make_env(world.mdp)) is as_mdp(world) is world.mdp
    assert [time_limit(make_env(world.mdp, max_episode_steps=n)) for n in (None, 9)] == [None, 9]
    assert len(as_mdp(make_env("FrozenLake-v1", is_slippery=False)).rewards) == 64


@pytest.mark.parametrize(
    ("source", "settings", "message"),
    [
        ("clif", {}, "not a file, a Gymnasium id or a built-in world.*Did you mean cliff"),
        ("FrozenLake-v9", {}, "Gymnasium says"),
        ("maps/missing.txt", {}, "there is no file 'maps/missing.txt'"),
        ("S .\n. G", {}, "World.from_text"),
        (7, {}, "not 7"),
        ("4x3", {"max_episode_steps": 0}, "at least 1, not 0"),
        ("GridWorld-4x3-v0", {"slipp": 0}, "Did you mean 'slip'"),
        (make_env("4x3"), {"slip": 0}, "takes no settings, but was given slip"),
        (as_mdp("4x3"), {"slip": 0}, "no setting 'slip'"),
    ],
)
def test_bad_sources_are_refused(source, settings, message):
    with pytest.raises((TypeError, ValueError, FileNotFoundError), match=message):
        make_env(source, **settings)


def test_the_discount_in_force():
    assert [discount(None, None), discount(0.0, None), discount(0.9, 0)] == [0.99, 0, 0]
    with pytest.raises(ValueError, match="gamma must be from 0 to 1"):
        discount(0.9, 1.5)


@pytest.mark.parametrize(
    ("wrap", "start", "right_of_it"),
    [
        (one_hot, np.eye(12)[8], np.eye(12)[9]),
        (coordinates, [0, 0], [1 / 3, 0]),
        (lambda env: coordinates(env, scaled=False), [1, 1], [2, 1]),
    ],
)
def test_features(wrap, start, right_of_it):
    single = pickle.loads(pickle.dumps(wrap(gym.make("GridWorld-4x3-v0", slip=0))))
    vector = wrap(gym.make_vec("GridWorld-4x3-v0", 3, slip=0))
    for env, action in ((single, 1), (vector, [1, 1, 1])):
        first, second = env.reset()[0], env.step(action)[0]
        assert np.allclose(first, start)
        assert np.allclose(second, right_of_it)
        assert second in env.observation_space


def test_features_need_a_suitable_environment():
    with pytest.raises(TypeError, match="Discrete observations, not from Box"):
        one_hot(gym.make("CartPole-v1"))
    with pytest.raises(TypeError, match="needs a gridworld"):
        coordinates(gym.make("FrozenLake-v1"))

"""Unavailable actions, names and noise, in the MDP and in both environments."""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

from gridworld_env import BUILT_INS, MDP, as_mdp, coordinates, make_env, maze, one_hot

ERRAND = {
    "home": {"wait": [(1, "home", -1, False)], "go": [(1, ("shop", 1), -3, False)]},
    ("shop", 1): {"go": [(1, "home", 0, False)], "buy": [(1, 7, 5, False)]},
    7: {},
}
MOVES = np.array([[[1.0, 0], [0, 1]], [[0, 1], [0, 1]]])
PAID = np.array([[-1, -3], [-2, 0]])
FORMS = {
    "-inf": lambda: MDP.from_arrays(MOVES, [[-1, -3], [-2, -np.inf]], layout="state-first"),
    "zeros": lambda: MDP.from_arrays(MOVES * (PAID < 0)[:, :, None], PAID, layout="state-first"),
    "pairs": lambda: MDP.from_arrays(
        [[0, 1], [1, 0], [0, 1]], [-2, -1, -3], s_indices=[1, 0, 0], a_indices=[0, 0, 1]
    ),
    "keys": lambda: MDP.from_table(
        {1: {0: [(1, 1, -2, 0)]}, 0: {1: [(1, 1, -3, 0)], 0: [(1, 0, -1, 0)]}}
    ),
    "rules": lambda: MDP.from_function(
        lambda s: {a: [(1, s + a, PAID[s, a], False)] for a in range(2 - s)}, start=0
    ),
    "columns": lambda: MDP.from_columns("aab", "xyx", "abb", [1, 1, 1], [-1, -3, -2]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_way_to_leave_an_action_out(form):
    mdp = FORMS[form]()
    assert mdp.P == {
        0: {0: [(1, 0, -1, False)], 1: [(1, 1, -3, False)]},
        1: {0: [(1, 1, -2, False)], 1: []},
    }
    assert mdp.restricted
    assert mdp.available.tolist() == [[True, True], [True, False]]


def test_names_and_a_state_with_no_action():
    mdp = pickle.loads(pickle.dumps(MDP.from_table(ERRAND)))
    assert (mdp.state_names, mdp.action_names) == ((7, "home", ("shop", 1)), ("wait", "go", "buy"))
    assert [mdp.state(name) for name in (7, "7", ("shop", 1), "(shop, 1)")] == [0, 0, 2, 2]
    assert [mdp.action(name) for name in ("buy", 2)] == [2, 2]
    assert mdp.outcomes(2, 2) == [(1, 0, 5, True)]
    assert mdp.start.tolist() == [0, 0.5, 0.5]
    assert mdp.replace(start=("shop", 1)).scored_start.tolist() == [0, 0, 1]
    assert mdp.replace(start={"home": 0.2, ("shop", 1): 0.8}).start.tolist() == [0, 0.2, 0.8]
    for name, hint in {"hoem": "did you mean 'home'", 1: "they are 7, home"}.items():
        with pytest.raises(ValueError, match=hint):
            mdp.state(name)


@pytest.mark.parametrize("nowhere", [-1, None])
def test_a_placeholder_for_the_end_is_no_state(nowhere):
    mdp = MDP.from_table([[[(1, 1, 0, False), (0, 9, 0, False)]], [[(1, nowhere, 2, True)]]])
    assert mdp.P == {0: {0: [(1, 1, 0, False)]}, 1: {0: [(1, 1, 2, True)]}}


def test_a_worlds_states_are_its_cells():
    mdp = as_mdp("4x3")
    assert [mdp.state(name) for name in ((3, 1), "(3,1)", 10)] == [10] * 3
    assert (mdp.state_names[10], mdp.action("left"), mdp.grid_shape) == ((3, 1), 3, (3, 4))


def test_rules_are_followed_only_as_far_as_play_can_go():
    def count_down(n):
        assert n > 0
        return {k: [(1, n - k, 0, n <= k), (0, 99, 0, False)] for k in (4, 2)}

    mdp = MDP.from_function(count_down, start=6)
    assert (mdp.state_names, mdp.action_names) == ((-2, 0, 2, 4, 6), (2, 4))
    assert mdp.start.tolist() == [0, 0, 0, 0, 1]


def test_endless_rules_stop_at_the_limit():
    with pytest.raises(ValueError, match="The limit is 500 states"):
        MDP.from_function(lambda n: {"on": [(1, n + 1, 0, False)]}, start=0, max_states=500)


def test_an_unavailable_action_is_played_as_the_first_available_one():
    env = make_env(MDP.from_table(ERRAND, start=("shop", 1)))
    mask = env.reset()[1]["action_mask"]
    assert (mask.dtype, mask.tolist()) == (np.int8, [0, 1, 1])
    with pytest.warns(UserWarning, match=r"action 'wait' in state \(shop, 1\) is not available"):
        state, reward, *_, info = env.step(0)
    assert (state, reward, info["action_mask"].tolist()) == (1, 0, [1, 1, 0])
    assert env.action_masks().tolist() == [True, True, False]


@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_vector_environment_masks_as_sync_vector_env_does(mode):
    keywords = {"mdp": MDP.from_table(ERRAND, start="home"), "max_episode_steps": 4}

    def history(envs):
        results = [envs.reset(seed=0)]
        for actions in np.random.default_rng(0).integers(3, size=(40, 4)):
            results.append(envs.step(actions))
            if mode is AutoresetMode.DISABLED and (over := results[-1][2] | results[-1][3]).any():
                results.append(envs.reset(options={"reset_mask": over}))
        return tuple(results)

    native = gym.make_vec("GridWorld-MDP-v0", 4, autoreset_mode=mode, **keywords)
    sync = gym.make_vec("GridWorld-MDP-v0", 4, "sync", {"autoreset_mode": mode}, **keywords)
    with pytest.warns(UserWarning, match="is not available"):
        ours = history(native)
    with pytest.warns(UserWarning, match="is not available"):
        assert data_equivalence(ours, history(sync), exact=True)
    assert np.array_equal(native.action_masks(), sync.call("action_masks"))


def test_noise_takes_one_normal_draw_and_only_where_there_is_any():
    env, rng = make_env("maximization-bias", noise=2), np.random.default_rng(3)
    env.reset(seed=3)
    rewards = [env.step(action)[1] for action in (0, 5)]
    rng.random(3)
    assert rewards == [0, -0.1 + 2 * rng.standard_normal()]


def test_the_vector_environment_has_the_right_noise_and_starts():
    table = {s: {"go": [(1, s, s, True, s / 2)]} for s in range(4)}
    envs = gym.make_vec(make_env(MDP.from_table(table, start=[0.6, 0.1, 0, 0.3])).spec, 20_000)
    states, _ = envs.reset(seed=0)
    rewards = envs.step(np.zeros_like(states))[1]
    assert np.bincount(states) / len(states) == pytest.approx([0.6, 0.1, 0, 0.3], abs=0.015)
    for s in (0, 1, 3):
        paid = rewards[states == s]
        assert (paid.mean(), paid.std()) == pytest.approx((s, s / 2), rel=0.05)
    assert not envs.step(np.zeros_like(states))[1].any()


def test_a_worlds_noise_leaves_the_means_alone():
    noisy = make_env("4x3", reward_noise=0.5)
    assert as_mdp(noisy).P == as_mdp("4x3").P
    noisy.reset(seed=0)
    assert np.std([noisy.step(3)[1] for _ in range(2000)]) == pytest.approx(0.5, rel=0.1)


@pytest.mark.parametrize(
    "make",
    [
        lambda: make_env("cliff", slip=(0.1, 0, 0.1), reward_noise=1),
        lambda: one_hot(gym.make("GridWorld-v0", world=maze(5, 3), gamma=np.float32(0.5))),
        lambda: coordinates(gym.make("GridWorld-v0", world=BUILT_INS["jumps"].path), scaled=False),
        lambda: make_env(MDP.from_table(ERRAND, reward_noise=1, gamma=0.5), max_episode_steps=3),
        lambda: coordinates(make_env(as_mdp("4x3"))),
        lambda: gym.make("GridWorld-DeepSea-v0", start=(1, 0)),
    ],
)
def test_specs_survive_json(make):
    env = make()
    again = gym.make(EnvSpec.from_json(env.spec.to_json()))
    np.testing.assert_equal(as_mdp(again).arguments(), as_mdp(env).arguments())
    np.testing.assert_equal(again.reset(seed=1), env.reset(seed=1))
    assert json.loads(again.spec.to_json()) == json.loads(env.spec.to_json())


def test_a_vector_environment_from_a_spec_keeps_its_limit_or_has_none():
    for limit, cuts in {-1: 0, 100: 2}.items():
        spec = make_env("jumps", max_episode_steps=limit).spec
        envs = gym.make_vec(EnvSpec.from_json(gym.make_vec(spec, 1).spec.to_json()))
        envs.reset()
        assert sum(envs.step([0])[3][0] for _ in range(300)) == cuts


@pytest.mark.parametrize("wrap", [one_hot, coordinates])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_features_of_vector_environments(wrap, mode):
    arguments = {"id": "GridWorld-4x3-v0", "num_envs": 2, "slip": 0, "max_episode_steps": 1}
    modes = {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": mode}}
    expected = gym.make_vec(**arguments, **modes, wrappers=[wrap])
    expected = expected.reset(), expected.step([0, 1])
    for envs in gym.make_vec(**arguments, **modes), gym.make_vec(**arguments, autoreset_mode=mode):
        envs = wrap(envs)
        assert data_equivalence((envs.reset(), envs.step([0, 1])), expected, exact=True)


SCRIPT = """
import gymnasium as gym, gridworld_env
envs = gym.make_vec("GridWorld-Gambler-v0", 3, goal=6, reward_noise=1)
envs.reset(seed=0)
print([[part.round(9).tolist() for part in envs.step([0] * 3)[:2]] for _ in range(20)])
"""


def test_the_vector_environment_is_the_same_without_numba(capsys):
    command, variables = [sys.executable, "-Werror", "-c", SCRIPT], {"NUMBA_DISABLE_JIT": "1"}
    root = Path(__file__).parents[2]
    plain = subprocess.check_output(command, cwd=root, env=os.environ | variables, text=True)
    exec(SCRIPT, {})
    assert capsys.readouterr().out == plain

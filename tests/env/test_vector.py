import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers

ID = "GridWorld-4x3-v0"
ACTIONS = np.random.default_rng(0).choice(4, p=[0.4, 0.4, 0.1, 0.1], size=(60, 5))
# Under each reward timing, one of these terminates on the very step that truncates it.
ACTIONS[:6, :2] = np.transpose([[0, 0, 1, 1, 1, 0], [3, 0, 0, 1, 1, 1]])


def native_and_sync(mode, **settings):
    """Without slip the two must agree exactly. Six steps can end an episode in both ways."""
    settings = {"slip": 0, "max_episode_steps": 6, **settings}
    return (
        gym.make_vec(ID, 5, autoreset_mode=mode, **settings),
        gym.make_vec(ID, 5, "sync", {"autoreset_mode": mode}, **settings),
    )


def history(envs, seed=0):
    results = [envs.reset(seed=seed)]
    for actions in ACTIONS[:, : envs.num_envs]:
        results.append(envs.step(actions))
        finished = results[-1][2] | results[-1][3]
        if envs.metadata["autoreset_mode"] is AutoresetMode.DISABLED and finished.any():
            results.append(envs.reset(options={"reset_mask": finished}))
        if envs.render_mode:
            results.append(envs.render())
    return results


def paths(envs, seed):
    return np.array([result[0] for result in history(envs, seed)]).T.tolist()


@pytest.mark.parametrize("timing", ["state", "entry"])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_it_behaves_as_sync_vector_env_does(mode, timing):
    native, sync = native_and_sync(mode, reward_timing=timing)
    assert type(native).__name__ == "GridWorldVectorEnv"
    for space in ("observation_space", "action_space"):
        assert getattr(native, space) == getattr(sync, space)
        assert getattr(native, f"single_{space}") == getattr(sync, f"single_{space}")
    ours = history(native)
    assert data_equivalence(tuple(ours), tuple(history(sync)), exact=True)
    endings = {pair for r in ours if len(r) == 5 for pair in zip(r[2], r[3], strict=True)}
    assert {(True, True), (False, True)} <= endings


@pytest.mark.parametrize("mode", AutoresetMode)
def test_it_renders_as_sync_vector_env_does(mode):
    native, sync = native_and_sync(mode, render_mode="ansi")
    assert data_equivalence(tuple(history(native)), tuple(history(sync)))


def test_pictures_equal_the_single_environments():
    native, sync = native_and_sync(AutoresetMode.NEXT_STEP, render_mode="rgb_array")
    for envs in (native, sync):
        envs.reset()
        envs.step(ACTIONS[0])
    assert np.array_equal(native.render(), sync.render())


@pytest.mark.parametrize(
    "wrap",
    [
        wrappers.FlattenObservation,
        wrappers.NormalizeReward,
        wrappers.DictInfoToList,
        lambda envs: wrappers.ClipReward(envs, 0, 1),
        lambda envs: wrappers.NormalizeObservation(wrappers.FlattenObservation(envs)),
    ],
)
def test_gymnasiums_wrappers_give_the_same(wrap):
    native, sync = map(wrap, native_and_sync(AutoresetMode.NEXT_STEP))
    np.testing.assert_equal(history(native), history(sync))


@pytest.mark.parametrize("mode", AutoresetMode)
def test_episode_statistics_are_the_same(mode):
    native, sync = map(wrappers.RecordEpisodeStatistics, native_and_sync(mode))
    for envs in (native, sync):
        history(envs)
    assert native.episode_count == sync.episode_count > 0
    assert (native.return_queue, native.length_queue) == (sync.return_queue, sync.length_queue)


def test_a_copy_depends_on_its_own_seed_alone():
    five = paths(gym.make_vec(ID, 5), seed=10)
    assert five == paths(gym.make_vec(ID, 5), seed=[10, 11, 12, 13, 14])
    assert five[:2] == paths(gym.make_vec(ID, 2), seed=np.int64(10))
    mixed = paths(gym.make_vec(ID, 3), seed=[10, 2**70, 12])
    assert [a == b for a, b in zip(mixed, five[:3], strict=True)] == [True, False, True]


def test_unseeded_copies_differ():
    envs = gym.make_vec(ID, 500, exploring_starts=True)
    assert len(set(envs.reset(seed=[None] * 500)[0])) == 9


def test_a_partial_reset_leaves_other_copies_and_the_options_alone():
    envs, untouched = gym.make_vec(ID, 5), gym.make_vec(ID, 5)
    history(envs)
    history(untouched)
    options = {"reset_mask": np.arange(5) == 0}
    assert envs.reset(seed=99, options=options)[0][0] == 8
    assert "reset_mask" in options
    for actions in ACTIONS:
        assert np.array_equal(envs.step(actions)[0][1:], untouched.step(actions)[0][1:])


def test_copies_of_it_continue_alike():
    envs = gym.make_vec(ID, 5)
    history(envs)
    copies = [pickle.loads(pickle.dumps(envs)), copy.deepcopy(envs)]
    expected = paths(envs, seed=None)
    assert [paths(other, seed=None) for other in copies] == [expected] * 2


@pytest.mark.parametrize(
    "actions",
    [[0, 1], np.uint8([0, 1]), np.array([1, 0])[::-1], np.eye(2, dtype=int)[:, 1]],
)
def test_actions_may_be_any_integers(actions):
    envs = gym.make_vec(ID, 2, slip=0)
    envs.reset()
    assert envs.step(actions)[0].tolist() == [4, 9]


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        (np.array([0, 4]), r"from 0 to 3, not 4 \(copy 1\)"),
        ([-1, 0], r"not -1 \(copy 0\)"),
        (np.zeros(2), "whole numbers"),
        (np.zeros(3, int), r"shape \(2,\), not \(3,\)"),
        (np.zeros((2, 1), int), r"shape \(2,\)"),
        (np.array(0), r"shape \(2,\)"),
    ],
)
def test_bad_actions_are_refused_and_change_nothing(actions, message):
    envs = gym.make_vec(ID, 2, slip=0)
    envs.reset()
    with pytest.raises((TypeError, ValueError), match=message):
        envs.step(actions)
    assert envs.step([1, 1])[0].tolist() == [9, 9]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seed": [1]}, "1 seeds for 2 copies"),
        ({"seed": -1}, "at least 0"),
        ({"options": {"reset_mask": [True, False]}}, "NumPy array of booleans"),
        ({"options": {"reset_mask": np.ones(3, bool)}}, r"shape \(2,\)"),
        ({"options": {"reset_mask": np.zeros(2, bool)}}, "at least one True"),
    ],
)
def test_bad_resets_are_refused(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        gym.make_vec(ID, 2).reset(**arguments)


def test_every_copy_must_be_reset_before_it_steps():
    envs = gym.make_vec(ID, 2, max_episode_steps=1, autoreset_mode="Disabled")
    first_only = {"reset_mask": np.array([True, False])}
    with pytest.raises(gym.error.ResetNeeded):
        envs.step([0, 0])
    with pytest.raises(gym.error.ResetNeeded):
        envs.reset(options=first_only)
    envs.reset()
    envs.step([0, 0])
    envs.reset(options=first_only)
    with pytest.raises(gym.error.ResetNeeded, match="autoreset is disabled"):
        envs.step([0, 0])


def test_the_mode_belongs_to_the_instance():
    same_step, default = gym.make_vec(ID, autoreset_mode="SameStep"), gym.make_vec(ID)
    assert same_step.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
    assert default.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    with pytest.raises(ValueError, match="'Disabled', not 'never'"):
        gym.make_vec(ID, autoreset_mode="never")

"""When an environment's table can be trusted."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.envs.toy_text import FrozenLakeEnv

from gridworld_env import MDP, GridWorldEnv, TabularEnv
from gridworld_env.inspection import time_limit, why_not_compilable
from gridworld_env.mdp.outcomes import draw


class OwnEnv(gym.Env):
    """A user's environment, numbered from 1."""

    def __init__(self):
        self.observation_space = gym.spaces.Discrete(2, start=1)
        self.action_space = gym.spaces.Discrete(1, start=5)
        self.P = {1: {5: [(1.0, 2, 3.0, False)]}, 2: {5: [(1.0, 2, 0.0, True)]}}
        self.initial_state_distrib = [1, 0]

    def step(self, action):
        return *self.P[1][action][0][1:], False, {}


class Renamed(FrozenLakeEnv):
    pass


class OwnStep(GridWorldEnv):
    def step(self, action):
        return super().step(0)


class OwnReset(FrozenLakeEnv):
    def reset(self, **arguments):
        return 5, {}


def lake():
    return gym.make("FrozenLake-v1")


def with_step_replaced(env, layer):
    layer(env).step = lambda action: (0, 0.0, True, False, {})
    return env


@pytest.mark.parametrize(
    "env_id",
    ["FrozenLake8x8-v1", "CliffWalkingSlippery-v1", "Taxi-v4", "GridWorld-Corners-v0"],
)
def test_stepping_the_table_equals_the_environment_draw_for_draw(env_id):
    env = gym.make(env_id)
    assert why_not_compilable(env) is None
    mdp, rng = MDP.from_env(env), np.random.default_rng(7)
    state = draw(mdp.start_cumulative, 0, rng.random())
    assert env.reset(seed=7)[0] == state
    for action in np.random.default_rng(0).integers(mdp.n_actions, size=1000):
        i = draw(mdp.cumulative, mdp.offsets[state * mdp.n_actions + action], rng.random())
        state = mdp.next_states[i]
        assert env.step(action)[:3] == (state, mdp.rewards[i], mdp.terminated[i])
        if mdp.terminated[i]:
            state = draw(mdp.start_cumulative, 0, rng.random())
            assert env.reset()[0] == state


def test_our_own_environment_gives_its_own_mdp_without_building_p():
    env = gym.make("GridWorld-4x3-v0")
    assert MDP.from_env(env) is env.unwrapped.world.mdp
    assert "P" not in vars(env.unwrapped.mdp)
    assert why_not_compilable(TabularEnv(env.unwrapped.mdp)) is None


def test_a_users_environment_is_read_with_states_numbered_from_zero():
    mdp = MDP.from_env(OwnEnv())
    assert mdp.P == {0: {0: [(1, 1, 3, False)]}, 1: {0: [(1, 1, 0, True)]}}
    assert (mdp.start.tolist(), mdp.gamma, mdp.describe(1)) == ([1, 0], None, "state 1")
    assert "OwnEnv" in why_not_compilable(OwnEnv())


@pytest.mark.parametrize(
    "make",
    [
        lambda: wrappers.RecordEpisodeStatistics(lake()),
        lambda: gym.make("FrozenLake-v1", render_mode="ansi_list"),
        lambda: gym.make("FrozenLake-v1", render_mode="human"),
        lambda: gym.Wrapper(lake()),
        Renamed,
    ],
)
def test_harmless_changes_can_be_planned_on_but_not_compiled(make):
    assert MDP.from_env(make()).P == MDP.from_env(lake()).P
    assert why_not_compilable(make())


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: wrappers.TransformReward(lake(), abs), "TransformReward.*env.unwrapped"),
        (lambda: wrappers.TimeLimit(wrappers.TimeAwareObservation(lake()), 5), "TimeAware"),
        (lambda: wrappers.StickyAction(lake(), 0.5), "StickyAction"),
        (lambda: with_step_replaced(lake(), lambda env: env), "TimeLimit"),
        (lambda: with_step_replaced(lake(), lambda env: env.unwrapped), "`step` replaced"),
        (OwnStep, "overrides the `step` of TabularEnv.*env.unwrapped"),
        (OwnReset, "overrides the `reset` of FrozenLakeEnv"),
        (lambda: gym.make("Taxi-v4", fickle_passenger=True), "fickle passenger"),
        (lambda: gym.make("Blackjack-v1"), "no transition table"),
    ],
)
def test_a_table_that_may_differ_from_step_is_refused(make, message):
    env = make()
    with pytest.raises(ValueError, match=message):
        MDP.from_env(env)
    assert why_not_compilable(env)


def test_a_patched_class_is_noticed(monkeypatch):
    monkeypatch.setattr(FrozenLakeEnv, "step", OwnEnv.step)
    assert "`step` replaced" in why_not_compilable(lake())


def test_the_smallest_time_limit_counts():
    assert time_limit(gym.make("CliffWalking-v1")) is None
    assert [time_limit(wrappers.TimeLimit(lake(), n)) for n in (7, 500)] == [7, 100]

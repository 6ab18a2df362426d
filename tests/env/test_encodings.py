"""Wrappers that only re-encode the state keep the table, and those that may not are refused."""

import pickle
import random

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers

from gridworld_env import MDP, coordinates, make_env, maze, one_hot
from gridworld_env.inspection import encoding, why_not_compilable, why_not_plannable

PAIR = gym.spaces.Box(-99, 99, (2,))


def through(function, space=PAIR):
    return lambda env: wrappers.TransformObservation(env, function, space)


class ReadsTheState(gym.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.observation_space, self.buffer = PAIR, np.zeros(2, np.float32)

    def observation(self, _):
        self.buffer[:] = self.unwrapped.world.cell(self.unwrapped.s)
        return self.buffer


class Flickers(ReadsTheState):
    def observation(self, state):
        return super().observation(state) * (self.np_random.random() > 1e-9)


class Drifts(ReadsTheState):
    calls = 0

    def observation(self, state):
        self.calls += 1
        return super().observation(state) + self.calls // 10_000


class TellsTheTime(ReadsTheState):
    def observation(self, state):
        return super().observation(state) + (self.env._elapsed_steps or 0)


PURE = {
    "one_hot": one_hot,
    "coordinates": coordinates,
    "flattened": wrappers.FlattenObservation,
    "function": through(lambda s: np.float32(divmod(s, 4))),
    "no walls": through({s: np.float32([s, 0]) for s in range(12) if s != 5}.__getitem__),
    "renumbered": through(lambda s: 11 - s, gym.spaces.Discrete(12)),
    "dict": through(lambda s: {"at": s}, gym.spaces.Dict(at=gym.spaces.Discrete(12))),
    "reads the state": ReadsTheState,
    "stacked": lambda env: wrappers.TimeLimit(through(np.negative)(coordinates(env)), 9),
}


@pytest.mark.parametrize("name", PURE)
def test_a_pure_encoding_gives_what_step_gives(name):
    env = PURE[name](make_env("4x3"))
    env.reset(seed=0)
    found = encoding(env)
    assert MDP.from_env(env) is env.unwrapped.mdp
    assert found.kind == (name if name in ("one_hot", "coordinates") else "custom")
    assert (why_not_compilable(env) is None) == found.ours
    for action in [0, 0, 1, 2, 1]:
        observed = env.step(action)[0]
        state = env.unwrapped.s
        np.testing.assert_equal(observed, found.observations([state, 0])[0])
        assert found.state(found.observation(state)) == state == env.unwrapped.s


def noisy(draw):
    return through(lambda s: np.float32([s, draw() < 1e-9]))


@pytest.mark.parametrize(
    "wrap",
    [
        Flickers,
        Drifts,
        TellsTheTime,
        noisy(random.random),
        noisy(np.random.rand),
        through(lambda s, rng=np.random.default_rng(0): rng.normal(s, size=2)),  # noqa: B008
        lambda env: wrappers.NormalizeObservation(one_hot(env)),
        lambda env: wrappers.FrameStackObservation(one_hot(env), 2),
    ],
)
def test_an_impure_one_is_refused_and_left_undisturbed(wrap):
    env = wrap(make_env("4x3"))
    env.reset(seed=0)

    def state():
        kept = env.np_random, getattr(env, "obs_rms", None), getattr(env, "calls", None)
        return pickle.dumps((kept, random.getstate(), np.random.get_state()))  # noqa: NPY002

    before = state()
    assert encoding(env) is None
    assert type(env).__name__ in why_not_plannable(env)
    assert state() == before


def test_our_wrapper_is_not_bypassed_once_it_is_changed():
    env = one_hot(make_env("4x3"))
    env.observation = lambda state: np.eye(12, dtype=np.float32)[11 - state]
    assert encoding(env).observation(0).argmax() == 11
    assert why_not_compilable(env)
    assert why_not_compilable(one_hot(wrappers.RecordEpisodeStatistics(make_env("4x3"))))


def test_one_hot_builds_no_square():
    found = encoding(one_hot(make_env(maze(400, 400, walls=0))))
    assert found.state(found.observation(123_456)) == 123_456
    with pytest.raises(ValueError, match="no states"):
        found.state(np.zeros(found.n_states))


def test_states_that_look_alike_cannot_be_told_apart():
    found = encoding(through(lambda s: np.float32([s // 4, 0]))(make_env("4x3")))
    with pytest.raises(ValueError, match="4 states"):
        found.state([0, 0])


def test_a_wrapper_may_declare_that_it_keeps_the_dynamics():
    class Watches(gym.Wrapper):
        keeps_dynamics = True

        def step(self, action):
            return self.env.step(action)

    class Meddles(Watches):
        def step(self, action):
            return super().step(0)

    assert why_not_plannable(Watches(make_env("4x3"))) is None
    assert why_not_compilable(Watches(make_env("4x3")))
    assert "Meddles" in why_not_plannable(Meddles(make_env("4x3")))

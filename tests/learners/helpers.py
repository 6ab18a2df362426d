import contextlib
import sys
from unittest import mock

import gymnasium as gym
import numpy as np

import gridworld_agents as ga
from gridworld_agents.compiling.call import Program
from gridworld_agents.parts.step import NOT_ASKED_FOR
from gridworld_env import MDP, make_env

UP, RIGHT, DOWN, LEFT = range(4)


def build(cls, env="4x3", **settings):
    """An agent with its defaults. One that needs a policy gets the random one."""
    if issubclass(getattr(cls, "func", cls), ga.PredictionAgent):
        settings.setdefault("policy", "random")
    return cls(env, **{"seed": 0, **settings})


@contextlib.contextmanager
def plain_python():
    """In this block, `engine="gymnasium"` uses no machine code of an agent, as under a debugger."""
    used = AssertionError("machine code was asked for")
    with (
        mock.patch.object(sys, "gettrace", return_value=print),
        mock.patch.object(Program, "load", side_effect=used),
    ):
        yield


def learned_plainly(cls, steps, env="4x3", **settings):
    """An agent that has taken these steps as plain Python, to compare with machine code."""
    with plain_python():
        return build(cls, env, engine="gymnasium", **settings).learn(steps)


def step(
    state, action, reward, next_state, terminated=False, truncated=False, next_action=NOT_ASKED_FOR
):
    return ga.Step(state, action, float(reward), next_state, terminated, truncated, next_action)


def feed(agent, *steps):
    """Let `agent` learn from these steps, as an engine would."""
    for one in steps:
        agent.observe(one)
    return agent


def outcome(agent):
    """All that users can read of what an agent has done and learned."""
    names = [
        "steps",
        "episodes",
        "total_return",
        "visit_counts",
        "policy",
        "values",
        "q",
        "probabilities",
    ]
    seen = {name: np.array(getattr(agent, name)) for name in names if hasattr(agent, name)}
    return seen | {"draws": np.array([agent._choices.rng.position % 2**50])}


def assert_same(one, other, tolerance=0.0):
    expected = outcome(other)
    for name, value in outcome(one).items():
        np.testing.assert_allclose(value, expected[name], tolerance, tolerance, err_msg=name)


def loop_world(time_limit):
    """One state and one action, which pays 1 for ever."""
    return make_env(MDP.from_table([[[(1.0, 0, 1.0, False)]]]), max_episode_steps=time_limit)


class Log(gym.Wrapper):
    """Keeps each (observation, action, reward, next observation, terminated)."""

    def __init__(self, env):
        super().__init__(env)
        self.steps, self.resets = [], 0

    def reset(self, **keywords):
        self.resets += 1
        self.last, info = self.env.reset(**keywords)
        return self.last, info

    def step(self, action):
        result = self.env.step(action)
        self.steps.append((self.last, action, result[1], result[0], result[2]))
        self.last = result[0]
        return result

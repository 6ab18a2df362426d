"""Runs that take turns end each checkpoint where their own `learn` would."""

import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_agents.training.batched import train_seeds
from gridworld_agents.training.engines.lanes import LANES
from gridworld_env import load_world, make_env
from tests.learners.helpers import plain_python


@pytest.mark.parametrize(("by", "marks"), [("steps", [1, 7, 300]), ("episodes", [1, 2, 15])])
def test_each_run_is_that_of_its_seed(by, marks):
    # SARSA chooses ahead, and noise draws again, which both fall between a step's halves.
    env = make_env(load_world("4x3").mdp.replace(reward_noise=0.1), max_episode_steps=30)
    seeds, costs = range(5, 8 + LANES), ga.Scorer(env).costs

    def make(seed, engine="compiled"):
        return ga.Sarsa(env, seed=seed, engine=engine)

    (block,) = train_seeds(make, seeds, marks, by=by, costs=costs)
    for run, seed in enumerate(seeds):
        agent = make(seed, "gymnasium")
        for at, mark in enumerate(marks):
            with plain_python():
                agent.learn(**{by: mark - getattr(agent, by)})
            for name in "steps", "episodes", "total_return", "regret", "policy", "values":
                np.testing.assert_array_equal(getattr(block, name)[run, at], getattr(agent, name))

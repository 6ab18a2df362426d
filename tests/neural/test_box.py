"""Whole runs on observations from a Box."""

import gymnasium as gym
import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_agents import NeuralQLearning, NeuralReinforce, NeuralSarsa
from gridworld_agents.training.spaces import Vectors
from gridworld_env import coordinates, make_env, one_hot

each_agent = pytest.mark.parametrize("cls", [NeuralQLearning, NeuralSarsa, NeuralReinforce])


class Pointer(gym.Env):
    """One step, which pays for the action that names the brighter half of a picture."""

    observation_space = gym.spaces.Box(0, 255, (2, 3), np.uint8)
    action_space = gym.spaces.Discrete(2, start=5)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.picture = self.np_random.integers(0, 256, (2, 3), np.uint8)
        return self.picture, {}

    def step(self, action):
        return self.picture, float(action == 5 + self.picture.sum(axis=1).argmax()), True, False, {}


@each_agent
def test_it_generalises_to_pictures_that_it_has_not_seen(cls):
    agent = ga.tuned(cls)(Pointer(), seed=0).learn(2000)
    pictures = np.random.default_rng(0).integers(0, 256, (200, 2, 3), np.uint8)
    actions, _ = agent.predict(pictures)
    assert np.mean(actions == 5 + pictures.sum(axis=2).argmax(axis=1)) > 0.8
    assert [agent.predict(picture)[0] for picture in pictures[:20]] == actions[:20].tolist()
    assert set(agent.predict(pictures, deterministic=False)[0]) == {5, 6}


@pytest.mark.parametrize("features", [coordinates, one_hot])
def test_q_learning_finds_the_good_exit_from_features(features):
    env = features(make_env("4x3"))
    agent = NeuralQLearning(env, seed=0).learn(15_000)
    policy, _ = agent.predict(np.array([env.observation(state) for state in range(12)]))
    assert ga.evaluate_policy("4x3", policy, horizon=200)[8] > 0.3  # Random play earns -1.6.


def test_reinforce_balances_the_pole_under_stable_baselines_evaluation():
    pytest.importorskip("stable_baselines3")
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy

    agent = NeuralReinforce("CartPole-v1", seed=0).learn(15_000)
    mean, _ = evaluate_policy(agent, make_vec_env("CartPole-v1", 2, seed=0), n_eval_episodes=4)
    assert mean > 100  # Random play lasts 22 steps.


@each_agent
def test_a_loaded_agent_goes_on_as_the_saved_one_does(cls, tmp_path):
    agent = cls("CartPole-v1", seed=0).learn(300)
    agent.save(tmp_path / "agent.npz")
    loaded = ga.load(tmp_path / "agent.npz", "CartPole-v1")
    assert loaded.settings == agent.settings
    ours, theirs = (each.learn(300).weights for each in (agent, loaded))
    np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize(
    ("cls", "name"),
    [(NeuralSarsa, name) for name in ("q", "values", "policy")]
    + [(NeuralReinforce, name) for name in ("probabilities", "values", "policy")],
)
def test_there_are_no_tables(cls, name):
    with pytest.raises(TypeError, match=r"(?s)Box.*is not discrete.*use predict"):
        getattr(cls(Pointer()), name)


def test_exploration_that_counts_visits_is_refused():
    assert NeuralSarsa(Pointer(), exploration="softmax").learn(10).steps == 10
    with pytest.raises(ValueError, match="cannot observe a Box"):
        NeuralSarsa(Pointer(), exploration="optimism")


def test_only_bounded_numbers_are_scaled():
    high = np.array([4, np.inf, np.finfo(np.float32).max, 1], np.float32)
    space = gym.spaces.Box(np.array([0, 0, 0, -8], np.float32), high)
    assert Vectors(space, 1).encode([2, 2, 2, -2]).tolist() == [0.5, 2, 2, -0.25, 1]


@pytest.mark.parametrize(
    ("observation", "message"),
    [(np.zeros(6), r"shape \(2, 3\).*shape \(6,\)"), (np.full((2, 3), np.nan), "only finite")],
)
def test_bad_observations_are_refused(observation, message):
    with pytest.raises(ValueError, match=message):
        NeuralQLearning(Pointer()).predict(observation)

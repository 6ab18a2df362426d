import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import gridworld_agents as ga
from gridworld_agents.training.spaces import Numbering
from gridworld_env import make_env

SPACES = [
    spaces.Discrete(3),
    spaces.Discrete(3, start=-5),
    spaces.MultiDiscrete([[2, 3], [1, 2]], start=[[1, -1], [7, 0]]),
    spaces.MultiBinary(3),
    spaces.Tuple([spaces.Discrete(2, start=1), spaces.MultiDiscrete([2, 2])]),
    spaces.Dict(a=spaces.Discrete(2), b=spaces.Tuple([spaces.Discrete(3)])),
]


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_each_element_has_one_number(space):
    numbering = Numbering(space, "observation")
    numbers = np.arange(numbering.size)
    assert all(numbering.decode(int(number)) in space for number in numbers)
    assert [numbering.encode(numbering.decode(int(n))) for n in numbers] == numbers.tolist()
    assert numbering.encode(numbering.decode(numbers)).tolist() == numbers.tolist()
    space.seed(0)
    assert {numbering.encode(space.sample()) for _ in range(300)} == set(numbers)


@pytest.mark.parametrize("observation", [-1, 12, 1.5, "up", None, np.array([0, 12])])
def test_an_observation_outside_the_space_is_refused(observation):
    with pytest.raises(ValueError, match=r"is not in Discrete\(12\)"):
        ga.QLearning("4x3").predict(observation)


class Echo(gym.Env):
    """Pays 1 for repeating the observation."""

    def __init__(self, space):
        self.observation_space = self.action_space = space

    def reset(self, *, seed=None, options=None):
        if seed is not None:
            self.observation_space.seed(seed)
        self.shown = self.observation_space.sample()
        return self.shown, {}

    def step(self, action):
        assert action in self.action_space
        same = np.array_equal(*(spaces.flatten(self.action_space, x) for x in (action, self.shown)))
        return self.shown, float(same), True, False, {}


@pytest.mark.parametrize("space", SPACES[1:], ids=str)
def test_agents_learn_in_any_discrete_space(space):
    env = Echo(space)
    agent = ga.QLearning(env, seed=0, epsilon=1).learn(1500)
    assert all(env.step(agent.predict(env.reset()[0])[0])[1] for _ in range(20))


def test_blackjack():
    agent = ga.MonteCarloControl(gym.make("Blackjack-v1"), seed=0, gamma=1).learn(8000)
    stick = 0
    assert [agent.predict((20, dealer, 0))[0] for dealer in range(2, 11)] == [stick] * 9


def test_stable_baselines_evaluates_our_agents():
    pytest.importorskip("stable_baselines3")
    from stable_baselines3.common.evaluation import evaluate_policy
    from stable_baselines3.common.monitor import Monitor

    agent = ga.QLearning("cliff", seed=0).learn(100_000)
    assert evaluate_policy(agent, Monitor(make_env("cliff")), n_eval_episodes=2) == (-13, 0)
    player = ga.QLearning("Blackjack-v1", seed=0).learn(100)
    assert -1 <= evaluate_policy(player, Monitor(gym.make("Blackjack-v1")))[0] <= 1


def test_spaces_that_no_table_can_hold_are_refused():
    with pytest.raises(TypeError, match=r"observation space Box.* is not discrete"):
        ga.QLearning("CartPole-v1")
    with pytest.raises(ValueError, match="limit of 100,000,000"):
        ga.QLearning(Echo(spaces.MultiDiscrete([1000] * 9)))


def test_a_bounded_box_of_integers_is_a_finite_space():
    space = gym.spaces.Box(1, 4, shape=(2,), dtype=int)
    lake = gym.make("FrozenLake-v1", is_slippery=False)
    env = gym.wrappers.TransformObservation(lake, lambda s: np.array(divmod(s, 4)) + 1, space)
    agent = ga.QLearning(env, seed=0, gamma=0.9).learn(10_000)
    assert agent.q.shape == (16, 4)
    assert agent.predict(np.array([4, 3]))[0] == agent.policy[14] == 2
    assert agent.action_values(np.array([4, 3])).tolist() == agent.q[14].tolist()
    assert ga.gap(agent) == 0
    assert ga.QLearning(env, features=np.eye(16)).q.shape == (16, 4)


def test_a_picture_is_too_large_a_box_to_be_numbered():
    with pytest.raises(TypeError, match="not discrete"):
        Numbering(gym.spaces.Box(0, 255, (84, 84), np.uint8), "observation")


@pytest.mark.parametrize(
    ("world", "features"),
    [
        ("MountainCar-v0", lambda x: np.array([1.0, x[0], 10 * x[1]])),
        ("CartPole-v1", lambda x: np.array([1.0, x[2]])),  # With its mask, as long as x.
    ],
)
def test_the_helpers_take_a_continuous_observation(world, features):
    agent = ga.Sarsa(world, features=features, learning_rate=0.01, epsilon=0.1, seed=0).learn(300)
    observation = agent.env.reset(seed=0)[0]
    expected = features(observation.astype(float)) @ agent.weights
    assert expected.all()
    for given in observation, observation.astype(float), observation.tolist():
        np.testing.assert_allclose(agent.action_values(given), expected)
        assert agent.best_value(given) == pytest.approx(expected.max())
        assert agent.action_value(given, 1) == pytest.approx(expected[1])

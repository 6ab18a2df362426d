"""Single updates, against arithmetic done by hand and against autograd."""

import math

import numpy as np
import pytest

pytest.importorskip("torch", reason="PyTorch is not installed")
import torch

from gridworld_agents import NeuralQLearning, NeuralReinforce, NeuralSarsa, Step
from tests.neural.reference import TorchNetwork, assert_weights, scramble

HERE, THERE = 8, 9
VECTORS = np.random.default_rng(0).normal(size=(3, 6))
each_space = pytest.mark.parametrize(
    ("env", "states"), [("4x3", [8, 9, 8]), ("CartPole-v1", VECTORS)], ids=["discrete", "box"]
)


def set_by_hand(network, output_weights):
    """The one hidden unit is 0.6 here, where its slope is 0.512, and 0.8 there."""
    rows, outputs = network.matrices()
    rows[HERE], rows[THERE], outputs[:] = 3 / 4, 4 / 3, output_weights
    return rows, outputs


@pytest.mark.parametrize(
    ("cls", "terminated", "truncated", "error"),
    [  # q here is (0.6, 1.2, -0.6, 0.3), and q there is (0.8, 1.6, -0.8, 0.4).
        (NeuralQLearning, False, False, -0.04 + 0.9 * 1.6 - 1.2),
        (NeuralQLearning, False, True, -0.04 + 0.9 * 1.6 - 1.2),
        (NeuralQLearning, True, False, -0.04 - 1.2),
        (NeuralSarsa, False, False, -0.04 + 0.9 * 0.4 - 1.2),
        (NeuralSarsa, False, True, -0.04 + 0.9 * 0.4 - 1.2),
        (NeuralSarsa, True, False, -0.04 - 1.2),
    ],
)
def test_one_action_value_update_by_hand(cls, terminated, truncated, error):
    agent = cls("4x3", gamma=0.9, hidden=1, learning_rate=0.1)
    rows, outputs = set_by_hand(agent._estimates, [1, 2, -1, 0.5])
    agent.observe(Step(HERE, 1, -0.04, THERE, terminated, truncated, 3))
    assert outputs[0] == pytest.approx([1, 2 + 0.1 * error * 0.6, -1, 0.5])
    assert rows[HERE, 0] == pytest.approx(3 / 4 + 0.1 * error * 2 * 0.512)
    assert rows[THERE, 0] == 4 / 3  # The target is held constant.


def test_one_reinforce_update_by_hand():
    agent = NeuralReinforce("4x3", hidden=1, learning_rate=0.1)
    first = math.log(3) / 0.6
    rows, outputs = set_by_hand(agent._actor, [first, 0, 0, 0])
    assert agent.probabilities[HERE] == pytest.approx([1 / 2, 1 / 6, 1 / 6, 1 / 6])
    agent.observe(Step(HERE, 1, 2.0, THERE, True, False, -1))
    # The slopes of ln π(1) are (-1/2, 5/6, -1/6, -1/6), and the step is 0.1 times the return 2.
    assert outputs[0] == pytest.approx([first - 0.06, 0.1, -0.02, -0.02])
    assert rows[HERE, 0] == pytest.approx(3 / 4 - 0.2 * 0.5 * first * 0.512)
    assert 0 < agent.values[HERE] <= 2


@each_space
@pytest.mark.parametrize("cls", [NeuralQLearning, NeuralSarsa])
def test_an_action_value_update_descends_half_the_squared_error(cls, env, states):
    agent = cls(env, gamma=0.9, hidden=(6, 5), learning_rate=0.05, initial_value=0.5)
    network = scramble(agent._estimates)
    reference = TorchNetwork(network)
    later = 0.5 + reference(states[1]).detach()
    next_action = int(later.argmin())
    target = 1.5 + 0.9 * (later.max() if cls is NeuralQLearning else later[next_action])
    loss = 0.5 * (0.5 + reference(states[0])[1] - target) ** 2

    agent.observe(Step(states[0], 1, 1.5, states[1], False, False, next_action))
    assert_weights(network, reference.after_descent(loss, 0.05))


@each_space
def test_reinforce_ascends_the_mean_of_return_times_log_probability(env, states):
    plain = {"learning_rate": 0.05, "reward_to_go": False, "baseline": False}
    agent = NeuralReinforce(env, gamma=0.9, hidden=(6, 5), batch_size=2, **plain)
    scramble(agent._actor)
    for _ in range(2):  # The second batch must hold nothing of the first.
        reference, objective = TorchNetwork(agent._actor), 0
        for actions, rewards in ([0, 1, 1], [1.0, -2.0, 4.0]), ([1, 0, 0], [0.5, 0.0, -1.0]):
            value = rewards[0] + 0.9 * rewards[1] + 0.81 * rewards[2]
            for t in range(3):
                objective += value * torch.log_softmax(reference(states[t]), 0)[actions[t]] / 2
                after = states[(t + 1) % 3]
                agent.observe(Step(states[t], actions[t], rewards[t], after, t == 2, False, -1))
        assert_weights(agent._actor, reference.after_descent(-objective, 0.05))

"""Stable-Baselines3 updates as we do, and is scored as it scores itself."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

pytest.importorskip("torch", reason="PyTorch is not installed")
import torch
from stable_baselines3 import A2C
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.monitor import Monitor

import gridworld_agents as ga
from benchmarks import sb3_report
from benchmarks.sb3_twins import ALIKE, adopt, linear_layers
from gridworld_agents.parts.rng import Rng
from tests.learners.helpers import feed, step
from tests.neural.reference import scramble

WORLD = "GridWorld-4x3-v0"


def twins(algorithm):
    ours = ALIKE[algorithm]["ours"](WORLD, seed=0, gamma=0.9)
    theirs = ALIKE[algorithm]["SB3 on our network"]("MlpPolicy", gym.make(WORLD), gamma=0.9, seed=0)
    theirs.set_logger(Logger(None, []))
    return ours, theirs


def tamed(network):
    scramble(network).weights[:] *= 0.2
    return network.weights.copy()


def assert_same_change(network, before, modules):
    assert np.abs(network.weights - before).max() > 1e-3
    for matrix, layer in zip(network.matrices(), linear_layers(*modules), strict=True):
        np.testing.assert_allclose(matrix, layer.weight.detach().T, rtol=0, atol=2e-5)


def test_dqn_makes_their_updates_on_the_same_batches(monkeypatch):
    (ours, theirs), rng = twins("DQN"), np.random.default_rng(0)
    before = tamed(ours._estimates)
    scramble(ours.target).weights[:] *= -0.3
    adopt(ours._estimates, theirs.q_net)
    adopt(ours.target, theirs.q_net_target)
    for _ in range(20):  # Over three states, so that each batch holds them all.
        (state, after), action, reward = rng.integers(3, size=2), rng.integers(4), rng.normal()
        terminated, truncated = rng.permutation([True, False, False, False])[:2]
        ours.replay.append(step(state, action, reward, after, terminated, truncated))
        columns = np.array([state, after, action, reward, terminated or truncated])[:, None]
        theirs.replay_buffer.add(*columns, [{"TimeLimit.truncated": truncated}])
    draws, memory = Rng(0, 0), theirs.replay_buffer
    draws.position = ours._choices.rng.position
    monkeypatch.setattr(
        memory, "sample", lambda size, env: memory._get_samples(ours.replay.sample(draws, size))
    )
    for _ in range(3):
        ours.learn_minibatch()
    theirs.train(gradient_steps=3, batch_size=32)
    assert_same_change(ours._estimates, before, [theirs.q_net])


def test_the_actor_makes_their_update_on_the_same_rollout():
    ours, theirs = twins("A2C")
    policy, before = theirs.policy, tamed(ours._actor)
    actor = policy.mlp_extractor.policy_net, policy.action_net
    tamed(ours._estimates)
    ours._estimates.scale = 1.0
    adopt(ours._actor, *actor)
    adopt(ours._estimates, policy.mlp_extractor.value_net, policy.value_net)
    states, actions, rewards = [8, 4, 4, 0, 1, 2], [0, 3, 0, 1, 1], [1.0, -2.0, 0.5, 0.0, 3.0]
    with torch.no_grad():
        values = policy.predict_values(torch.tensor(states))
    for row in zip(states, actions, rewards, strict=False):
        value = values[theirs.rollout_buffer.pos]
        theirs.rollout_buffer.add(*map(np.atleast_1d, row), np.zeros(1), value, torch.zeros(1))
    theirs.rollout_buffer.compute_returns_and_advantage(values[-1], np.zeros(1))
    theirs.train()
    feed(ours, *map(step, states, actions, rewards, states[1:]))
    assert_same_change(ours._actor, before, actor)


def test_the_exact_score_is_what_their_own_evaluation_samples():
    model = A2C("MlpPolicy", gym.make(WORLD), seed=0, device="cpu")
    env = gym.make(WORLD, max_episode_steps=10, step_reward=-0.5, slip=0.6)
    env.reset(seed=0)
    returns, _ = evaluate_policy(model, Monitor(env), 200, return_episode_rewards=True)
    exact = ga.Scorer(env).expected_return(model.predict(np.arange(12), deterministic=True)[0])
    assert np.mean(returns) == pytest.approx(exact, abs=4 * np.std(returns) / 200**0.5 + 1e-6)


def test_the_report_gives_each_agents_last_scores_and_mean_seconds(tmp_path, capsys):
    runs = pd.DataFrame({"seed": [0, 0, 1, 1], "step": [1, 2, 1, 2], "seconds": [1, 2, 3, 6]})
    runs = runs.assign(gap=[9, 1, 9, 1], regret=[1, 7, 1, 7], scaled_gap=[1, 0.5, 1, 0.5])
    both = pd.concat([runs.assign(agent="peer"), runs.assign(agent="we", compiled_seconds=0.25)])
    sb3_report.report(both.assign(algorithm="DQN"), both.assign(world="w"), tmp_path)
    lines = capsys.readouterr().out.splitlines()
    assert "| DQN | peer | 1 (1 to 1) | 7 (7 to 7) |" in lines
    assert lines[-2:] == [
        "| peer | 0.5 (0.5 to 0.5) | 4 |  |",
        "| we | 0.5 (0.5 to 0.5) | 4 | 0.25 |",
    ]
    assert {path.name for path in tmp_path.iterdir()} == {"sb3.png", "sb3-alike.png"}

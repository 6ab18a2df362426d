"""Whole runs on discrete observations. All compiled runs of an agent share one compilation."""

import gymnasium as gym
import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_agents import NeuralQLearning, NeuralReinforce, NeuralSarsa
from gridworld_env import MDP, as_mdp, make_env, maze
from tests.learners.helpers import learned_plainly

each_agent = pytest.mark.parametrize("cls", [NeuralQLearning, NeuralSarsa, NeuralReinforce])
WORLD = as_mdp("4x3")
BEST = ga.value_iteration(WORLD)


def learned(agent):
    table = agent.probabilities if isinstance(agent, NeuralReinforce) else agent.q
    return np.column_stack([table, agent.values])


@each_agent
def test_the_defaults_find_a_policy_near_the_optimum(cls):
    policies = [cls("4x3", seed=seed).learn(100_000).policy for seed in range(10)]
    returns = [ga.evaluate_policy(WORLD, policy, horizon=200)[8] for policy in policies]
    assert np.mean(BEST.values[8] - np.array(returns) <= 0.02) >= 0.9


@pytest.mark.parametrize("cls", [NeuralQLearning, NeuralSarsa])
def test_a_single_distant_reward_is_found(cls):
    world = maze(9, 9, seed=0, step_reward=0, gamma=0.95)
    best = ga.value_iteration(world).values @ world.mdp.start
    for seed in range(3):
        policy = ga.tuned(cls)(world, seed=seed).learn(50_000).policy
        assert ga.evaluate_policy(world, policy) @ world.mdp.start > 0.9 * best


def test_q_learning_finds_the_exact_values():
    agent = NeuralQLearning("4x3", seed=0, hidden=(8, 8), epsilon=ga.VisitDecay(1, 1, 1))
    np.testing.assert_allclose(agent.learn(300_000).values, BEST.values, atol=0.08)


@each_agent
def test_the_engines_agree(cls):
    compiled = cls("4x3", seed=1, hidden=(8, 6), engine="compiled").learn(1000)
    plain = learned_plainly(cls, 1000, seed=1, hidden=(8, 6))
    assert compiled.values.any()
    np.testing.assert_allclose(learned(compiled), learned(plain), rtol=0, atol=1e-9)


@each_agent
def test_predicting_saving_and_loading_leave_a_run_unbroken(cls, tmp_path):
    agent = cls("4x3", seed=2).learn(777)
    agent.predict(np.arange(12))
    agent.predict(np.arange(12), deterministic=False)
    agent.save(tmp_path / "agent.npz")
    resumed = ga.load(tmp_path / "agent.npz", "4x3").learn(1223)
    np.testing.assert_array_equal(learned(resumed), learned(cls("4x3", seed=2).learn(2000)))


@each_agent
def test_predict_follows_the_policy(cls):
    agent = cls("4x3", seed=3).learn(5000)
    assert len(set(agent.policy)) > 1
    assert agent.predict(np.arange(12))[0].tolist() == agent.policy.tolist()
    assert [agent.predict(state)[0] for state in range(12)] == agent.policy.tolist()


@each_agent
def test_the_scale_of_the_rewards_does_not_matter(cls):
    def run(scale):
        moves = WORLD.offsets, WORLD.next_states, WORLD.probabilities
        mdp = MDP(*moves, scale * WORLD.rewards, WORLD.terminated, n_actions=4, start=WORLD.start)
        return ga.tuned(cls)(make_env(mdp, max_episode_steps=200), seed=4).learn(5000)

    small, large = run(1), run(128)  # A power of 2 leaves the rounding as it is.
    np.testing.assert_array_equal(large.visit_counts, small.visit_counts)
    np.testing.assert_array_equal(large.values, 128 * small.values)


@each_agent
def test_a_watcher_sees_each_estimate_before_and_after(cls):
    class Check(ga.Watcher):
        count = 0

        def updated(self, step, old, target, step_size, new):
            now = agent.values if cls is NeuralReinforce else agent.q[:, step.action]
            assert new == now[step.state]
            assert new - old == pytest.approx(step_size * (target - old), rel=0.01, abs=1e-12)
            self.count += 1

    agent, check = cls("4x3", seed=5, scouting=0), Check()  # So that each step has an update.
    agent.learn(episodes=3, watcher=check)
    assert check.count == agent.steps


@each_agent
@pytest.mark.parametrize("engine", ["compiled", "gymnasium"])
def test_divergence_stops_the_training(cls, engine):
    huge = 1e300 if cls is NeuralReinforce else ga.VisitDecay(1e6, 1e6, 1)
    agent = cls("4x3", seed=0, engine=engine, learning_rate=huge)
    with pytest.raises(ValueError, match=r"loss is NaN or infinite.*smaller learning_rate"):
        agent.learn(1000)


@each_agent
def test_tuple_observations(cls):
    agent = cls(gym.make("Blackjack-v1"), seed=0).learn(1500)
    sticks = [agent.predict((20, dealer, 0))[0] == 0 for dealer in range(1, 11)]
    assert sum(sticks) >= 8
    assert agent.values.shape == (32 * 11 * 2,)


@pytest.mark.parametrize("hidden", [0, 2.5, "32", [], [8, -1], None])
def test_bad_widths_are_refused(hidden):
    with pytest.raises(ValueError, match="each width in hidden must be a whole number of at least"):
        NeuralQLearning("4x3", hidden=hidden)

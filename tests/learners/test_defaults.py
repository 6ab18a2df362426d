"""What the defaults add to the rules, and that a textbook setting takes all of it away."""

import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_env import MDP, World, make_env, maze
from tests.learners.helpers import RIGHT, UP, Log, build, feed, step

FREE = World.from_text("S . . . +1", step_reward=0, slip=0, gamma=1)


def scaled_gap(agent):
    scorer = ga.Scorer(agent.env)
    return scorer.scaled(scorer.gap(agent.policy))


@pytest.mark.parametrize("cls", [ga.QLearning, ga.Sarsa, ga.ActorCritic])
def test_a_far_goal_does_not_stall_control(cls):
    assert scaled_gap(cls(maze(30, 30, seed=0), seed=0).learn(3_000_000)) < 0.02


def test_long_episodes_do_not_make_a_network_diverge():
    agent = ga.NeuralSarsa(maze(15, 15, seed=20), seed=0).learn(200_000)
    assert np.abs(agent.values).max() < 10


def test_a_far_goal_does_not_stall_prediction():
    world = maze(30, 30, seed=0)
    best, start = ga.value_iteration(world), make_env(world).reset(seed=0)[0]
    agent = ga.TDPrediction(world, policy=best.policy, seed=0).learn(1_000_000)
    assert agent.values[start] == pytest.approx(best.values[start], rel=0.02)


@pytest.mark.parametrize("cls", [ga.MonteCarloControl, ga.Reinforce, ga.ActorCritic])
@pytest.mark.parametrize("world", ["cliff", "river-swim"])
def test_an_early_choice_is_not_final(cls, world):
    assert scaled_gap(cls(world, seed=0).learn(1_000_000)) < 0.02


@pytest.mark.parametrize("world", ["4x3", FREE], ids=["4x3", "free steps"])
def test_default_q_learning_is_the_plain_rule_on_its_own_steps(world):
    env = Log(make_env(world))
    agent = ga.QLearning(env, seed=0).learn(2000)
    q, tries, ends = np.zeros_like(agent.q), np.zeros_like(agent.q), 0
    for t, (s, a, reward, after, terminated) in enumerate(env.steps):
        h = 8 + 0.3 * t / (1 + ends)
        target = reward + (0 if terminated else q[after].max())
        q[s, a] += h / (h + tries[s, a]) * (target - q[s, a])
        tries[s, a] += 1
        ends += terminated
    np.testing.assert_allclose(agent.q, q, atol=1e-12)


@pytest.mark.parametrize(
    ("cls", "setting"),
    [
        (ga.QLearning, {"learning_rate": 0.1}),
        (ga.Sarsa, {"epsilon": 0.1}),
        (ga.MonteCarloControl, {"exploring_starts": True}),
        (ga.Reinforce, {"baseline": False}),
        (ga.DynaQPlus, {"kappa": 0.001}),
    ],
)
def test_a_textbook_setting_sends_the_scout_away(cls, setting):
    assert cls("4x3").scouting
    assert not cls("4x3", **setting).scouting


@pytest.mark.parametrize("cls", [ga.MonteCarloControl, ga.TreeBackup, ga.QLambda])
def test_only_a_free_step_under_the_defaults_is_discounted(cls):
    def first_value(reward, **settings):
        agent = build(cls, FREE, **settings)
        agent.learning_rate, agent.scouting = 1, agent.scouting
        agent.q[1] = 1
        return feed(agent, step(0, RIGHT, reward, 1, truncated=True)).q[0, RIGHT]

    assert first_value(0) == pytest.approx(0.997)
    assert first_value(-0.5) == 0.5
    assert first_value(0, epsilon=0.1) == first_value(0, scouting=0) == 1


def test_a_replay_is_not_discounted():
    log = ga.record(ga.QLearning(FREE, seed=0), episodes=1)
    agent = ga.MonteCarloControl(FREE)
    ga.replay(log, agent)
    assert set(agent.q.ravel()) == {0, 1}


def test_a_dropped_action_comes_back_when_the_scout_finds_it_better():
    bandit = MDP.from_table([[[(1.0, 0, 0.5, True)], [(1.0, 0, 1.0, True)]]])
    agent = ga.Reinforce(bandit, seed=0, engine="gymnasium")
    agent.preferences = [[20, -20]]
    assert agent.learn(2000).policy[0] == 1


def test_dyna_q_plus_forgets_a_certainty_that_fails_but_keeps_the_odds_of_a_gamble():
    agent = build(ga.DynaQPlus, planning_steps=0)
    usual, new = step(8, UP, 0, 8), step(8, UP, 0, 4)
    assert feed(agent, *[usual] * 50, new).counts.counts[:2].tolist() == [1, 1]
    assert feed(agent, *[usual] * 8, new).counts.counts[:2].tolist() == [9, 2]
    assert build(ga.DynaQPlus, kappa=0.001).outcomes == "latest"

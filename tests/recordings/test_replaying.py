import numpy as np
import pandas as pd
import pytest

import gridworld_agents as ga
from gridworld_agents.recordings import feeding, record, replay, replayed
from gridworld_agents.training import engines
from gridworld_env import load_world, make_env

state = load_world("4x3").state
OPTIMAL = np.array([1, 1, 1, 0, 0, 0, 0, 0, 0, 3, 3, 3])


def plain(cls, **settings):
    return cls(make_env("4x3", max_episode_steps=15), seed=1, engine="gymnasium", **settings)


def test_direct_estimation(saved):
    every, first = replay(saved()).values, replay(saved(), visits="first").values
    assert every[state((2, 3))] == pytest.approx(-3.5)
    assert every[state((3, 3))] == pytest.approx(94 / 3)
    assert first[state((3, 3))] == pytest.approx(-2.5)


def test_a_policy_supplies_the_actions_of_the_counted_model(saved):
    model = replay(saved(), ga.ModelBased, policy=OPTIMAL).model
    assert model.outcomes(state((1, 1)), 0) == [(1, state((1, 2)), -1, False)]
    chances = {to: chance for chance, to, *_ in model.outcomes(state((3, 3)), 1)}
    assert chances == pytest.approx({state((4, 3)): 1 / 3, state((3, 2)): 2 / 3})


@pytest.mark.parametrize("policy", [None, "random"])
def test_control_without_actions_asks_for_a_policy(saved, policy):
    with pytest.raises(ValueError, match=r"line 1: .* action in \(1, 1\).* give a policy"):
        replay(saved(), ga.QLearning, policy=policy)


def test_a_traced_replay(saved):
    agent, updates = replay(saved(), ga.TDPrediction, learning_rate=0.5, trace=True)
    assert updates.iloc[2].tolist() == [
        1,
        3,
        "(1, 2)",
        "",
        -1,
        "(1, 3)",
        -0.5,
        -1,
        -0.5,
        0.5,
        -0.75,
    ]
    assert len(updates) == agent.steps == 16


@pytest.mark.parametrize(
    ("cls", "settings"),
    [
        (ga.QLearning, {}),
        (ga.Sarsa, {}),
        (ga.SarsaLambda, {}),
        (ga.ExpectedSarsa, {}),
        (ga.MonteCarloControl, {}),
        (ga.TDPrediction, {"policy": "random"}),
        (ga.MonteCarloPrediction, {"policy": OPTIMAL}),
    ],
)
def test_replaying_an_agents_log_repeats_its_learning(cls, settings):
    log = record(original := plain(cls, **settings), episodes=60)
    copy = replay(log, plain(cls, **settings))
    assert np.array_equal(copy.values, original.values)
    assert (copy.steps, copy.episodes) == (original.steps, 60)


def test_long_logs_are_compiled_with_the_same_result(monkeypatch):
    log = record(original := plain(ga.MonteCarloControl), episodes=300)
    monkeypatch.setattr(feeding, "WORTH_COMPILING", len(log))
    calls = []
    compiled = engines.compiled_run
    monkeypatch.setattr(engines, "compiled_run", lambda it: calls.append(it) or compiled(it))
    replay(log[:-1], ga.MonteCarloControl)
    assert not calls
    assert np.array_equal(replay(log, ga.MonteCarloControl).q, original.q)
    assert calls


def test_an_episode_longer_than_the_time_limit_is_not_cut(saved):
    agent = replay(saved("(3, 3) -1, " * 3000 + "(4, 3) 0"), visits="first")
    assert agent.values[state((3, 3))] == -3000
    assert agent.episode.longest == 200


def test_a_cut_episode_bootstraps():
    log = pd.DataFrame({"state": [8], "reward": [1], "next_state": [9], "terminated": [False]})
    assert replay(log, initial_value=5).values[8] == 6
    assert replay(log.assign(terminated=True), initial_value=5).values[8] == 1


def test_sarsa_leaves_out_a_step_whose_next_action_is_unknown():
    steps = {"state": [8, 9], "action": 1, "reward": -1, "next_state": [9, 10], "terminated": False}
    assert replay(pd.DataFrame(steps), ga.Sarsa, learning_rate=1).q[[8, 9], 1].tolist() == [-1, 0]
    assert replay(pd.DataFrame(steps), ga.Sarsa, policy=OPTIMAL, learning_rate=1).q[9, 1] == -1


@pytest.mark.parametrize("cls", [ga.Reinforce, ga.ActorCritic])
def test_policy_gradients_refuse(saved, cls):
    with pytest.raises(ValueError, match="its own current policy"):
        replay(saved(), cls, policy=OPTIMAL)


def test_prediction_refuses_another_policys_episodes():
    wandering = record(plain(ga.TDPrediction, policy="random"), 300)
    with pytest.raises(ValueError, match=r"row \d+: .* the policy never takes there"):
        replay(wandering, ga.TDPrediction, policy=OPTIMAL)
    direct = record(plain(ga.TDPrediction, policy=OPTIMAL), 2000)
    with pytest.raises(ValueError, match="did not follow the policy"):
        replay(direct, ga.TDPrediction, policy="random")
    assert replay(wandering, ga.ModelBased, policy=OPTIMAL).steps == 300  # Counting is off-policy.


def test_an_agent_that_is_already_made_takes_no_settings(saved):
    with pytest.raises(TypeError, match="cannot take gamma, env"):
        replay(saved(), plain(ga.QLearning), gamma=0.5, env="cliff")


INTO_THE_PIT = "(3, 2) right -1, (4, 2) {0} -10\n" * 2


@pytest.mark.parametrize("action", ["", "exit"])
def test_an_exit_with_no_action_has_one_q(saved, action, monkeypatch):
    path = saved(INTO_THE_PIT.format(action))
    agent, updates = replay(path, ga.QLearning, learning_rate=0.5, trace=True)
    assert updates["action"].tolist() == ["right", "exit"] * 2
    assert updates["target"].tolist() == [-1, -10, -1 - 5, -10]
    assert agent.q[state((4, 2))].tolist() == [-7.5] * 4
    assert len(set(replay(path, ga.DoubleQLearning).q[state((4, 2))])) == 1
    monkeypatch.setattr(feeding, "WORTH_COMPILING", 0)
    assert np.array_equal(replay(path, ga.QLearning, learning_rate=0.5).q, agent.q)


def test_an_action_named_in_an_exit_is_the_only_one_updated(saved):
    agent = replay(saved(INTO_THE_PIT.format("down")), ga.QLearning, learning_rate=0.5)
    assert agent.q[state((4, 2))].tolist() == [0, 0, -7.5, 0]


def test_continuous_observations_cannot_be_replayed(saved):
    with pytest.raises(ValueError, match="a log holds states as indices"):
        replay(saved(), ga.NeuralSarsa, env="CartPole-v1")


def test_a_replay_says_what_the_recording_showed(saved):
    result = replayed(saved())
    assert np.flatnonzero(~result.visited).tolist() == [5, 9, 10, 11]
    assert result.exit_rewards == {state((4, 3)): 100, state((4, 2)): -100}
    assert not result.shows_policy
    assert not result.matches_world
    assert replayed(saved(), policy=OPTIMAL).shows_policy
    own = replayed(record(plain(ga.QLearning), 200))
    assert own.shows_policy
    assert own.matches_world

import numpy as np
import pandas as pd
import pytest

import gridworld_agents as ga
from gridworld_agents.recordings import record, replay, replayed
from gridworld_env import MDP, load_world, make_env
from tests.learners.helpers import plain_python

state = load_world("4x3").state
OPTIMAL = np.array([1, 1, 1, 0, 0, 0, 0, 0, 0, 3, 3, 3])
CONTROL = [
    name
    for name, cls in ga.AGENTS.items()
    if cls.learns_offline and not issubclass(cls, ga.PredictionAgent)
]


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
        (ga.SarsaLambda, {"scouting": 0}),
        (ga.ExpectedSarsa, {}),
        (ga.MonteCarloControl, {"scouting": 0}),
        (ga.TDPrediction, {"policy": "random"}),
        (ga.MonteCarloPrediction, {"policy": OPTIMAL}),
    ],
)
def test_replaying_an_agents_log_repeats_its_learning(cls, settings):
    log = record(original := plain(cls, **settings), episodes=60)
    copy = replay(log, plain(cls, **settings))
    assert np.array_equal(copy.values, original.values)
    assert (copy.steps, copy.episodes) == (original.steps, 60)


def test_compiled_replay_gives_the_same_result(saved):
    log = record(original := plain(ga.QLearning), episodes=30)
    assert np.array_equal(replay(log, ga.QLearning, engine="compiled").q, original.q)
    path = saved(INTO_THE_PIT.format(""))
    with plain_python():
        plainly = replay(path, ga.QLearning, engine="gymnasium")
    assert np.array_equal(replay(path, ga.QLearning, engine="compiled").q, plainly.q)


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
def test_an_exit_with_no_action_has_one_q(saved, action):
    path = saved(INTO_THE_PIT.format(action))
    agent, updates = replay(path, ga.QLearning, learning_rate=0.5, trace=True)
    assert updates["action"].tolist() == ["right", "exit"] * 2
    assert updates["target"].tolist() == [-1, -10, -1 - 5, -10]
    assert agent.q[state((4, 2))].tolist() == [-7.5] * 4
    assert len(set(replay(path, ga.DoubleQLearning).q[state((4, 2))])) == 1
    assert updates.attrs["exit_actions"] == "one"


def test_an_action_named_in_an_exit_is_the_only_one_updated(saved):
    agent = replay(saved(INTO_THE_PIT.format("down")), ga.QLearning, learning_rate=0.5)
    assert agent.q[state((4, 2))].tolist() == [0, 0, -7.5, 0]


def test_continuous_observations_cannot_be_replayed(saved):
    with pytest.raises(ValueError, match="a log holds states as indices"):
        replay(saved(), ga.NeuralSarsa, env="CartPole-v1")


def test_a_replay_says_what_the_recording_showed(saved):
    result = replayed(saved())
    assert result.exit_rewards == {state((4, 3)): 100, state((4, 2)): -100}
    assert not result.shows_policy
    assert replayed(saved(), policy=OPTIMAL).shows_policy
    own = replayed(record(plain(ga.QLearning), 200))
    assert own.shows_policy


@pytest.mark.parametrize("name", CONTROL)
def test_a_policy_from_a_log_keeps_to_the_actions_that_it_shows(name):
    rows = {"state": 8, "action": [1, 2] * 20, "reward": [-1, -5] * 20, "next_state": 9}
    log = pd.DataFrame(rows | {"terminated": True, "chance": 0.5})
    agent = replay(log, ga.AGENTS[name])
    assert agent.policy[8] in (1, 2)
    assert agent.predict(8)[0] == agent.policy[8]


def test_the_papers_convention_takes_any_action_in_an_exit_for_its_one(saved):
    path = saved(INTO_THE_PIT.format("down"))
    agent = replay(path, ga.QLearning, learning_rate=0.5, exit_actions="one")
    assert agent.values[state((4, 2))] == -7.5


def choices(actions, chances):
    """Episodes of one step, in which the first action pays 1 and the second 3."""
    rows = {"state": 0, "action": actions, "reward": 1 + 2 * np.array(actions), "next_state": 0}
    return pd.DataFrame(rows | {"terminated": True, "chance": chances})


def evaluate(log, policy, **settings):
    bandit = MDP.from_table([[[(1, 0, 1, True)], [(1, 0, 3, True)]]])
    return replay(log, ga.OffPolicyMonteCarlo, env=bandit, policy=policy, **settings).values[0]


def test_importance_sampling_uses_the_logged_chances():
    log = choices([0, 0, 1] * 20, [0.75, 0.75, 0.25] * 20)  # The weights are 2/3, 2/3 and 2.
    assert evaluate(log, "random") == pytest.approx((4 / 3 + 6) / (10 / 3))
    assert evaluate(log, "random", weighting="ordinary") == pytest.approx((4 / 3 + 6) / 3)
    given = evaluate(log.drop(columns="chance"), "random", behavior=[[0.75, 0.25]])
    assert given == evaluate(log, "random")


def test_it_says_when_the_log_cannot_support_a_policy():
    with pytest.raises(ValueError, match=r"row 0: .* needs the chance"):
        evaluate(choices([0, 1], 0.5).drop(columns="chance"), [1])
    with pytest.raises(ValueError, match="cannot support this policy: in 0 it takes 1"):
        evaluate(choices([0] * 50, 1.0), "random")
    with pytest.warns(UserWarning, match="50 episodes are worth 0 "):
        evaluate(choices([0] * 50, 0.99), [1])
    with pytest.warns(UserWarning, match="50 episodes are worth 2 "):
        evaluate(choices([0] * 48 + [1] * 2, [0.96] * 48 + [0.04] * 2), [1])


@pytest.mark.filterwarnings("error")
def test_another_agents_log_gives_the_optimal_policys_value():
    explorer = ga.QLearning("4x3", seed=0, epsilon=0.3, learning_rate=0, engine="gymnasium")
    explorer.q = (best := ga.value_iteration("4x3")).q
    agent = replay(record(explorer, episodes=2000), ga.OffPolicyMonteCarlo, policy=best.policy)
    assert agent.values[8] == pytest.approx(best.values[8], abs=0.06)


def test_a_log_whose_policy_explored_only_at_times_supports_no_other():
    log = record(ga.tuned(ga.MonteCarloControl)("4x3", seed=0), 2000)  # Greedy, but for its scout.
    with pytest.raises(ValueError, match="no chance of taking, at least at times"):
        replay(log, ga.OffPolicyMonteCarlo, policy="random")

"""What one update from a fresh start cannot show: step counts, truncation, and leftover state."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import gridworld_agents as ga
from gridworld_env import MDP, make_env
from tests.learners.helpers import DOWN, LEFT, RIGHT, UP, build, feed, step

MEAN = ga.VisitDecay(1, 0, 1)


def ending(state, action, reward):
    return step(state, action, reward, state, terminated=True)


def log_gradient(action, preferences=(0, 0, 0, 0)):
    return np.eye(4)[action] - np.exp(preferences) / np.exp(preferences).sum()


@pytest.mark.parametrize(
    "cls", [ga.QLearning, ga.Sarsa, ga.ExpectedSarsa, ga.QLambda, ga.SarsaLambda]
)
def test_a_step_size_counts_the_visits_to_its_own_state_and_action(cls):
    agent = build(cls, learning_rate=MEAN)
    feed(agent, ending(0, LEFT, 5), ending(0, UP, 2), ending(1, UP, 7), ending(0, UP, 4))
    assert agent.q[0] == approx([3, 0, 0, 5])


@pytest.mark.parametrize("cls", [ga.NeuralQLearning, ga.NeuralSarsa])
def test_a_neural_step_size_counts_them_too(cls):
    agent = build(cls, learning_rate=ga.VisitDecay(0.5, 0, 1), normalize=True)
    assert feed(agent, ending(0, UP, 8)).q[0, UP] == approx(4, rel=0.01)
    before = feed(agent, ending(0, LEFT, 8)).q[0]
    assert before[LEFT] == approx(4, rel=0.1)
    after = feed(agent, ending(0, UP, 8)).q[0]
    assert after[UP] - before[UP] == approx(0.25 * (8 - before[UP]), rel=0.01)


@pytest.mark.parametrize(
    ("cls", "setting"),
    [
        (ga.TDPrediction, "learning_rate"),
        (ga.TDLambda, "learning_rate"),
        (ga.Reinforce, "value_learning_rate"),
        (ga.ActorCritic, "value_learning_rate"),
    ],
)
def test_a_step_size_for_values_counts_the_visits_to_its_own_state(cls, setting):
    agent = build(cls, **{setting: MEAN})
    feed(agent, ending(1, UP, 7), ending(0, UP, 2), ending(0, LEFT, 4))
    assert agent.values[:2] == approx([3, 7])


def test_expected_sarsa_weighs_by_the_policy_of_the_next_state():
    agent = build(ga.ExpectedSarsa, gamma=1, learning_rate=1, epsilon=0.2)
    agent.q[:2] = [0, 1, 0, 0], [8, 0, 0, 0]
    assert feed(agent, step(0, DOWN, 0, 1)).q[0, DOWN] == approx(0.85 * 8)


def test_double_q_bootstraps_at_a_truncation_from_its_initial_value():
    agent = build(ga.DoubleQLearning, gamma=0.5, learning_rate=1, initial_value=8)
    feed(agent, step(0, UP, 1, 1, truncated=True))
    assert sorted(agent.tables[:, 0, UP]) == [1 + 0.5 * 8, 8]


def test_double_q_tosses_a_fair_coin():
    agent = feed(build(ga.DoubleQLearning, learning_rate=1e-6), *2000 * [ending(0, UP, 1e6)])
    assert agent.tables[:, 0, UP] == approx([1000, 1000], rel=0.1)


def test_dyna_passes_a_reward_back_to_an_earlier_step():
    agent = build(ga.DynaQ, gamma=0.5, learning_rate=1, planning_steps=50)
    assert feed(agent, step(0, UP, 1, 1), ending(1, UP, 8)).q[0, UP] == 1 + 0.5 * 8


def test_each_trace_has_the_step_size_of_its_own_entry():
    agent = build(ga.TDLambda, gamma=1, trace_decay=0.5, learning_rate=MEAN)
    feed(agent, ending(0, UP, 0), step(0, UP, 0, 1), ending(1, UP, 8))
    assert agent.values[:2] == approx([8 * 0.5 / 2, 8])


def test_a_truncation_clears_the_traces_and_a_later_visit_starts_one():
    agent = build(ga.TDLambda, gamma=1, trace_decay=1, learning_rate=0.5)
    feed(agent, step(0, UP, 0, 1, truncated=True), ending(2, UP, 8))
    assert agent.values[0] == 0
    assert feed(agent, ending(0, UP, 6)).values[0] == 3


def test_a_trace_reaches_far_back():
    agent = build(ga.TDLambda, gamma=1, trace_decay=0.5, learning_rate=1)
    feed(agent, *(step(s, UP, 0, s + 1) for s in range(11)), ending(11, UP, 2**11))
    assert agent.values.tolist() == [2**s for s in range(12)]


def test_a_trace_that_has_faded_away_can_start_again():
    agent = build(ga.TDLambda, gamma=1, trace_decay=0.5, learning_rate=1)
    feed(agent, step(0, UP, 0, 1), *50 * [step(1, UP, 0, 1)], step(1, UP, 0, 0))
    assert feed(agent, ending(0, UP, 8)).values[0] == 8


@pytest.mark.parametrize(("end", "expected"), [("truncated", 1 + 0.5 * 8), ("terminated", 1)])
def test_monte_carlo_control_at_the_time_limit(end, expected):
    env = make_env("4x3", max_episode_steps=1)
    agent = build(ga.MonteCarloControl, env, gamma=0.5, learning_rate=1)
    agent.q[1] = [2, 8, 0, 0]
    assert feed(agent, step(0, UP, 1, 1, **{end: True})).q[0, UP] == expected


def test_the_baseline_learns_the_return_from_each_state():
    agent = build(ga.Reinforce, gamma=0.5, value_learning_rate=1)
    assert feed(agent, step(0, UP, 1, 1), ending(1, UP, 8)).values[:2] == approx([5, 8])


def test_the_neural_baseline_learns_the_return_and_is_subtracted():
    agent = build(ga.NeuralReinforce, gamma=0.5, learning_rate=0, value_learning_rate=1)
    feed(agent, *30 * [step(0, UP, 1, 1), ending(1, UP, 8)])
    assert agent.values[:2] == approx([5, 8], rel=0.01)
    agent.learning_rate = 0.1
    assert feed(agent, ending(1, UP, 6)).probabilities[1, UP] < 0.25


@pytest.mark.parametrize("cls", [ga.Reinforce, ga.ActorCritic])
def test_a_second_ascent_starts_afresh_from_the_new_policy(cls):
    agent = build(cls, learning_rate=1, value_learning_rate=0)
    first = 2 * log_gradient(UP)
    feed(agent, ending(0, UP, 2), ending(0, RIGHT, 3))
    assert agent.preferences[0] == approx(first + 3 * log_gradient(RIGHT, first))


def test_a_normalised_ascent_divides_by_the_recent_root_mean_square():
    agent = build(ga.Reinforce, learning_rate=1, normalize=True, baseline=False)
    first = 2 * log_gradient(UP)
    start = first / np.linalg.norm(first)
    second = 5 * log_gradient(RIGHT, start)
    mean_square = (0.99 * first @ first + second @ second) / 1.99
    feed(agent, ending(0, UP, 2), ending(0, RIGHT, 5))
    assert agent.preferences[0] == approx(start + second / np.sqrt(mean_square))


def test_a_normalised_neural_ascent_remembers_a_large_gradient():
    agent = build(ga.NeuralReinforce, learning_rate=0.1, normalize=True, baseline=False)
    row = agent.weights[0]
    after_large = feed(agent, ending(0, UP, 100)).weights[0].copy()
    feed(agent, ending(0, UP, 1))
    assert np.linalg.norm(after_large) == approx(0.1)
    assert np.linalg.norm(row - after_large) == approx(0.1 * np.sqrt(2) / 100, rel=0.1)


def test_a_neural_step_holds_nothing_of_the_one_before():
    agent = feed(build(ga.NeuralQLearning, learning_rate=0.1), ending(0, UP, 1))
    outputs = agent._estimates.matrices()[-1]
    before = outputs.copy()
    feed(agent, ending(0, LEFT, 1))
    assert (outputs != before).any(axis=0).tolist() == [False, False, False, True]


def test_actor_critic_discounts_each_step_until_a_truncation():
    agent = build(ga.ActorCritic, gamma=0.5, learning_rate=1, value_learning_rate=1)
    agent.values[3] = 6
    feed(agent, step(0, UP, 0, 1), step(1, UP, 0, 2), step(2, UP, 1, 3, truncated=True))
    assert agent.values[2] == 1 + 0.5 * 6
    assert agent.preferences[2] == approx(0.5**2 * 4 * log_gradient(UP))
    assert feed(agent, ending(4, UP, 1)).preferences[4] == approx(log_gradient(UP))


def test_the_model_keeps_mean_rewards_and_ends_only_at_terminations():
    seen = step(0, UP, 1, 1), step(0, UP, 2, 1, truncated=True), step(0, UP, 6, 1)
    table = feed(build(ga.ModelBased), *seen, step(0, UP, 9, 1, terminated=True)).model.P
    assert sorted(table[0][UP]) == [(0.25, 1, 9, True), (0.75, 1, 3, False)]
    assert table[0][LEFT] == [(1, 0, 0, True)]


@pytest.mark.parametrize("policy", [None, 12 * [UP]])
def test_model_based_discounts(policy):
    agent = build(ga.ModelBased, gamma=0.5, policy=policy)
    feed(agent, step(0, UP, 1, 1), ending(1, UP, 8))
    assert (agent.values[0], agent.q[0, UP]) == approx((5, 5))


def test_model_based_stays_exact_beside_an_endless_loop():
    loop = (step(2, action, -1, 2) for action in range(4))
    agent = feed(build(ga.ModelBased), step(0, UP, 1, 1), ending(1, UP, 8), *loop)
    assert agent.values[:3] == approx([9, 8, -1000])


def test_passive_model_based_follows_its_policy():
    counts = build(ga.ModelBased, policy=12 * [RIGHT]).learn(100).visit_counts
    assert counts[:, RIGHT].sum() == 100


def test_model_based_mostly_exploits_but_never_stops_trying():
    bandit = MDP.from_table([[[(1.0, 0, 0.0, True)], [(1.0, 0, 1.0, True)]]])
    agent = build(ga.tuned(ga.ModelBased), bandit).learn(1000)
    early = agent.visit_counts[0, 0]
    assert early < agent.learn(9000).visit_counts[0, 0] < 1000


def test_model_based_travels_to_what_it_has_not_tried():
    # Action 0 pays and ends. Only twenty of action 1 in a row lead to the last state.
    chain = [[[(1.0, s, 1.0, True)], [(1.0, min(s + 1, 20), 0.0, s == 20)]] for s in range(21)]
    agent = build(ga.tuned(ga.ModelBased), MDP.from_table(chain, start=np.eye(21)[0]))
    assert agent.learn(20_000).visit_counts.all()

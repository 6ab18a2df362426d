import math

import numpy as np
import pytest

import gridworld_agents as ga
from tests.learners.helpers import assert_same, build


@pytest.mark.parametrize(
    ("cls", "settings", "message"),
    [
        (ga.QLearning, {"epsilom": 0.1}, "no setting 'epsilom'.*learning_rate.*mean 'epsilon'"),
        (ga.QLearning, {"epsilon": 1.3}, "epsilon must be from 0 to 1, not 1.3"),
        (ga.QLearning, {"epsilon": ga.Linear(0, 2, 10)}, "epsilon must be .* not 2"),
        (ga.QLearning, {"epsilon": True}, "not True"),
        (ga.QLearning, {"learning_rate": math.nan}, "learning_rate must be .* not nan"),
        (ga.QLearning, {"learning_rate": "0.1"}, "not '0.1'"),
        (ga.QLearning, {"initial_value": math.inf}, "finite number, not inf"),
        (ga.QLearning, {"gamma": 1.1}, "gamma.*1.1"),
        (ga.QLearning, {"seed": -1}, "seed must be a whole number of at least 0, not -1"),
        (ga.QLearning, {"engine": "fast"}, "'auto', 'compiled', 'gymnasium', not 'fast'"),
        (ga.QLearning, {"exploration": "ucb"}, "'optimism', not 'ucb'"),
        (ga.QLearning, {"exploration": "softmax", "epsilon": 0.1}, "epsilon applies to"),
        (ga.QLearning, {"temperature": 1, "bonus": 1}, "applies to"),
        (ga.Reinforce, {"batch_size": 0}, "batch_size must be a whole number of at least 1"),
        (ga.Reinforce, {"baseline": "no"}, "True or False, not 'no'"),
        (ga.TDPrediction, {"policy": None}, "needs policy="),
        (ga.TDPrediction, {"policy": [0, 1]}, r"12 actions.*shape \(2,\)"),
        (ga.TDPrediction, {"policy": [4] * 12}, r"action 4 in \(1, 3\)"),
        (ga.ModelBased, {"policy": "best"}, "\"random\".*not 'best'"),
    ],
)
def test_bad_settings_are_named(cls, settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        build(cls, **settings)


@pytest.mark.parametrize("steps", [-1, 2.5, math.nan, "10"])
def test_a_bad_number_of_steps_is_refused(steps):
    with pytest.raises(ValueError, match="steps must be a whole number"):
        ga.QLearning("4x3").learn(steps)


def test_the_discount_is_the_worlds_own_or_else_099():
    assert [ga.Sarsa(name).gamma for name in ("4x3", "jumps", "Taxi-v4")] == [1, 0.9, 0.99]


def test_a_setting_can_change_between_calls():
    agent = build(ga.QLearning).learn(1e3)
    before = agent.q.copy()
    agent.learning_rate = 0
    assert (agent.learn(1000).q == before).all()
    with pytest.raises(ValueError, match="not 2"):
        agent.epsilon = 2
    with pytest.raises(ValueError, match="temperature applies to"):
        agent.temperature = 2
    with pytest.raises(AttributeError, match="initial_value cannot change"):
        agent.initial_value = 1


def test_the_exploration_follows_from_the_setting_that_is_given():
    given = {"epsilon": "epsilon-greedy", "temperature": "softmax", "bonus": "optimism"}
    for cls in (ga.QLearning, ga.Sarsa):
        assert {name: build(cls, **{name: 0.1}).exploration for name in given} == given


def test_a_number_that_is_given_means_what_it_does_in_the_textbook():
    sarsa = build(ga.Sarsa, exploration="softmax")
    assert sarsa.relative
    sarsa.temperature = 0.5
    assert not sarsa.relative
    assert not build(ga.Sarsa, bonus=3.0).relative
    assert build(ga.NeuralSarsa).normalize
    assert not build(ga.NeuralSarsa, learning_rate=0.5).normalize
    assert build(ga.NeuralSarsa, learning_rate=0.5, normalize=True).normalize


def test_agents_do_not_share_their_defaults():
    build(ga.QLearning).epsilon.end = 0.9
    assert build(ga.QLearning).epsilon.end != 0.9


def test_an_assigned_table_is_copied_into_the_right_form():
    expected = build(ga.QLambda, initial_value=1).learn(1000)
    for table in (np.ones((12, 4)), np.ones((12, 4), int), np.ones((4, 12)).T, [[1] * 4] * 12):
        agent = build(ga.QLambda)
        agent.q = table
        assert_same(agent.learn(1000), expected)
        assert (np.array(table) == 1).all()


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [("q", np.zeros((3, 4)), r"shape \(12, 4\), not \(3, 4\)"), ("gamma", 9, "gamma.*9")],
)
def test_a_bad_assignment_is_refused_before_any_step(name, value, message):
    with pytest.raises(ValueError, match=message):
        build(ga.QLearning).learn(10, callback=lambda agent: setattr(agent, name, value), every=5)
    agent = build(ga.QLearning)
    with pytest.raises(ValueError, match=message):
        setattr(agent, name, value) or agent.learn(10)
    assert agent.steps == 0


@pytest.mark.parametrize("engine", ["compiled", "gymnasium"])
def test_a_function_that_leaves_its_range_is_named(engine):
    with pytest.raises(ValueError, match="function given for epsilon must stay from 0 to 1"):
        build(ga.QLearning, engine=engine, epsilon=lambda steps: 1 - steps / 50).learn(100)


def test_the_given_policy_is_copied():
    policy = np.zeros(12, int)
    agent = ga.TDPrediction("4x3", policy=policy)
    policy[:] = 3
    assert agent.policy.tolist() == [0] * 12


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        (ga.Linear(1, 0.2, 20), [1, 0.6, 0.2]),
        (ga.Exponential(1, 0.2, 10), [1, 0.6, 0.3]),
        (ga.StepDecay(1, 0.2, 10), [1, 0.6, 0.4]),
        (ga.VisitDecay(1, 0, 1), [1, 1 / 2, 1 / 4]),
    ],
    ids=repr,
)
def test_schedules(schedule, expected):
    assert [schedule.at(10 * n, n) for n in (0, 1, 3)] == pytest.approx(expected)

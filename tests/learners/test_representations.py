"""Any rule on a table, on linear features or on a network."""

import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_env import coordinates, make_env, one_hot
from tests.learners.helpers import RIGHT, UP, assert_same, build, feed, learned_plainly, step

PHI = np.random.default_rng(0).normal(size=(12, 3))
PAIRS = np.random.default_rng(1).normal(size=(12, 4, 5))


class Hysteretic(ga.ActionValueAgent):
    def update(self, step):
        future = 0.0 if step.terminated else self.q[step.next_state].max()
        target, old = step.reward + self.gamma * future, self.q[step.state, step.action]
        self.move_toward(step, target if target > old else old + 0.5 * (target - old))


class Adjusts(ga.PredictionAgent):
    def update(self, step):
        future = 0.0 if step.terminated else self.values[step.next_state]
        self.adjust(self.values, step.state, step, step.reward + future, self.step_size(step))


HAVE_FEATURES = [
    cls
    for cls in [*ga.AGENTS.values(), Hysteretic, Adjusts]
    if "features" in cls.declared_settings() and cls.declared_settings()["hidden"].default is None
]


@pytest.mark.parametrize("cls", HAVE_FEATURES)
def test_one_feature_for_each_state_is_the_table(cls):
    settings = {"learning_rate": 0.2} if "learning_rate" in cls.declared_settings() else {}
    table = build(cls, engine="gymnasium", **settings).learn(400)
    linear = build(cls, engine="gymnasium", features=np.eye(12), **settings).learn(400)
    assert table.values.any()
    assert_same(linear, table)


@pytest.mark.parametrize(
    ("cls", "settings"),
    [
        (Hysteretic, {"hidden": 8, "trace_decay": 0.5}),
        (Adjusts, {"features": PHI}),
        (ga.SarsaLambda, {"features": PAIRS}),
        (ga.DoubleQLearning, {"features": "coordinates", "hidden": [6, 6]}),
    ],
)
def test_both_engines_agree(cls, settings):
    compiled = build(cls, engine="compiled", gamma=0.9, **settings).learn(300)
    assert_same(compiled, learned_plainly(cls, 300, gamma=0.9, **settings), 1e-9)
    assert compiled.values.any()


def test_a_linear_step_by_hand():
    agent = feed(build(ga.QLearning, features=PHI, learning_rate=0.1), step(2, UP, 5, 3, True))
    assert agent.weights[:, UP] == pytest.approx(0.5 * PHI[2])
    assert agent.q == pytest.approx(PHI @ agent.weights)
    agent = feed(build(ga.QLearning, features=PAIRS, learning_rate=0.1), step(2, UP, 5, 3, True))
    assert agent.q == pytest.approx(PAIRS @ (0.5 * PAIRS[2, UP]))


def test_a_policy_gradient_over_features_of_pairs_by_hand():
    agent = build(ga.Reinforce, features=PAIRS, learning_rate=0.1, baseline=False)
    feed(agent, step(2, RIGHT, 5, 3, True))
    assert agent.weights[:, 0] == pytest.approx(0.5 * (PAIRS[2, RIGHT] - PAIRS[2].mean(axis=0)))


def test_a_function_gives_the_features_and_need_not_be_given_again(tmp_path):
    agent = build(ga.Sarsa, features=lambda state: PHI[state]).learn(200)
    agent.save(tmp_path / "agent.npz")
    loaded = ga.load(tmp_path / "agent.npz", "4x3")
    assert_same(loaded.learn(100), build(ga.Sarsa, features=PHI).learn(300))


def test_a_box_can_have_linear_features():
    agent = build(ga.SarsaLambda, "CartPole-v1", features=lambda seen: [*seen, 1]).learn(200)
    assert agent.weights.shape == (5, 2)
    assert agent.weights.all()


def test_the_neural_classes_are_short_names():
    assert_same(build(ga.NeuralSarsa).learn(200), build(ga.Sarsa, hidden=32).learn(200))

    class Both(ga.SarsaLambda, ga.NeuralSarsa):
        pass

    both = build(Both, engine="gymnasium").learn(200)
    assert_same(both, build(ga.Sarsa, hidden=32, trace_decay=0.5).learn(200))


@pytest.mark.parametrize("wrap", [coordinates, one_hot])
def test_our_wrappers_keep_an_agent_compiled_and_exactly_scored(wrap):
    env = wrap(make_env("4x3"))
    agent = build(ga.NeuralQLearning, env, engine="compiled").learn(500)
    assert_same(agent, learned_plainly(ga.NeuralQLearning, 500, env), 1e-9)
    seen = np.array([env.observation(state) for state in range(12)])
    assert agent.predict(seen)[0].tolist() == agent.policy.tolist()
    assert ga.gap(agent) == ga.gap("4x3", agent.policy)


def test_a_network_judges_points_between_cells():
    agent = build(ga.NeuralQLearning, coordinates(make_env("4x3"))).learn(500)
    beside = np.array([agent.env.observation(state) for state in range(12)]) + 1e-6
    assert agent.predict(beside)[0].tolist() == agent.policy.tolist()


@pytest.mark.parametrize(
    ("cls", "settings", "message"),
    [
        (ga.ModelBased, {"features": PHI}, "ModelBased has no setting 'features'"),
        (ga.MonteCarloControl, {"trace_decay": 0.5}, "no setting 'trace_decay'"),
        (ga.SarsaLambda, {"hidden": 4, "traces": "replacing"}, "replacing.*0 or 1"),
        (ga.TDPrediction, {"features": PAIRS}, r"not \(S, A, d\)"),
        (ga.DQN, {"features": PAIRS}, "DQN needs"),
        (ga.Sarsa, {"features": PHI.T}, r"\(12, d\).*not \(3, 12\)"),
        (ga.Sarsa, {"features": PHI * np.nan}, "state 0 are not finite"),
        (ga.Sarsa, {"features": "cells"}, "not 'cells'"),
        (ga.Sarsa, {"env": "CartPole-v1"}, "with hidden= or features="),
        (ga.DynaQ, {"env": "CartPole-v1", "hidden": 4}, "DynaQ needs a list of the states"),
    ],
)
def test_a_pairing_that_makes_no_sense_is_refused_by_name(cls, settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build(cls, **settings)


def test_an_earlier_pair_can_be_updated():
    agent = build(ga.QLearning, learning_rate=0.5)
    agent.move_pair_toward(4, RIGHT, 6.0)
    assert agent.q[4].tolist() == [0, 3, 0, 0]

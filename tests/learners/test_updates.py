"""One update of each tabular agent, against arithmetic done by hand."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import gridworld_agents as ga
from gridworld_env import load_world, make_env
from tests.learners.helpers import DOWN, LEFT, RIGHT, UP, Log, build, feed, loop_world, step

WORLD = load_world("4x3")
at = WORLD.state
LECTURE = [
    ([(1, 1), (1, 2), (1, 2), (1, 3), (2, 3), (3, 3), (3, 2), (3, 3), (4, 3)], 100),
    ([(1, 1), (1, 2), (1, 3), (2, 3), (3, 3), (3, 2), (4, 2)], -100),
]


def lecture_steps():
    policy = ga.value_iteration(WORLD).policy
    for cells, final in LECTURE:
        states = [at(cell) for cell in cells]
        for state, next_state in zip(states, states[1:], strict=False):  # noqa: RUF007
            yield step(state, policy[state], -1, next_state)
        yield step(states[-1], policy[states[-1]], final, states[-1], terminated=True)


def with_q(cls, **settings):
    agent = build(cls, gamma=0.9, learning_rate=0.5, **settings)
    agent.q[0] = [1, 2, 0, 0]
    agent.q[1] = [4, 10, -2, 0]
    return agent


@pytest.mark.parametrize(
    ("cls", "settings", "future"),
    [
        (ga.QLearning, {}, 10),
        (ga.Sarsa, {}, -2),
        (ga.ExpectedSarsa, {"epsilon": 0.2}, 0.8 * 10 + 0.2 * 3),
        (ga.DynaQ, {"planning_steps": 0}, 10),
        (ga.QLambda, {}, 10),
        (ga.SarsaLambda, {}, -2),
    ],
)
@pytest.mark.parametrize("ending", [{}, {"truncated": True}, {"terminated": True}])
def test_one_step_targets(cls, settings, future, ending):
    agent = with_q(cls, **settings)
    expected = agent.q.copy()
    target = 3 if "terminated" in ending else 3 + 0.9 * future
    expected[0, RIGHT] = 2 + 0.5 * (target - 2)
    assert feed(agent, step(0, RIGHT, 3, 1, next_action=DOWN, **ending)).q == approx(expected)


@pytest.mark.parametrize("cls", [ga.QLearning, ga.QLambda, ga.DoubleQLearning])
def test_a_tie_with_walking_into_a_wall_goes_to_the_way_out(cls):
    env = make_env("dyna-maze", gamma=1)
    agent = build(cls, env, learning_rate=1, epsilon=1).learn(100_000)
    assert (agent.q[at_start := env.reset()[0]] == 1).all()
    assert ga.evaluate_policy(env, agent.policy)[at_start] == 1


def test_the_lecture_q_update():
    agent = feed(build(ga.QLearning, learning_rate=1), step(at((3, 1)), UP, -0.04, at((4, 1))))
    assert agent.q[at((3, 1)), UP] == -0.04


def test_sarsa_takes_the_action_that_it_learned_from():
    class Steps(ga.Watcher):
        def __init__(self):
            self.all = []

        def stepped(self, step):
            self.all.append(step)

    seen = Steps()
    build(ga.Sarsa, epsilon=0.5).learn(300, watcher=seen)
    pairs = [p for p in zip(seen.all, seen.all[1:], strict=False) if not any(p[0][4:6])]
    assert len(pairs) > 200
    assert all(first.next_action == second.action for first, second in pairs)


@pytest.mark.parametrize("terminated", [False, True])
def test_double_q_picks_with_one_table_and_values_with_the_other(terminated):
    results = set()
    for seed in range(20):
        agent = build(ga.DoubleQLearning, seed=seed, gamma=0.5, learning_rate=0.5)
        twins = agent._estimates
        twins.first.weights[1], twins.second.weights[1] = [8, 2, 0, 0], [4, 6, 0, 0]
        feed(agent, step(0, UP, 1, 1, terminated))
        results.add((*agent.tables[:, 0, UP], agent.q[0, UP]))
        assert agent.action_values(1).tolist() == [6, 4, 0, 0]
    first, second = (0.5, 0.5) if terminated else (0.5 * (1 + 0.5 * 4), 0.5 * (1 + 0.5 * 2))
    assert results == {(first, 0, first / 2), (0, second, second / 2)}


def test_dyna_repeats_the_update_on_its_model():
    agent = build(ga.DynaQ, learning_rate=0.5, planning_steps=2)
    assert feed(agent, step(0, UP, 8, 1, terminated=True)).q[0, UP] == 8 * (1 - 0.5**3)


def test_dyna_imagines_outcomes_as_often_as_it_saw_them():
    seen = [step(0, UP, 1, 1), step(0, UP, 3, 1), step(0, UP, 2, 1), step(0, UP, 5, 2, True)]
    agent = feed(build(ga.DynaQ), *seen, step(4, LEFT, 7, 4))
    imagined = [agent.imagine()[:7] for _ in range(4000)]
    shares = {kind: imagined.count(kind) / 4000 for kind in set(imagined)}
    expected = {seen[2][:7]: 3 / 8, seen[3][:7]: 1 / 8, step(4, LEFT, 7, 4)[:7]: 1 / 2}
    assert shares == approx(expected, abs=0.03)


@pytest.mark.parametrize("cls", [ga.TDPrediction, ga.TDLambda])
@pytest.mark.parametrize(("terminated", "expected"), [(False, 3.25), (True, 1.0)])
def test_td(cls, terminated, expected):
    agent = build(cls, gamma=0.9, learning_rate=0.25)
    agent.values[:2] = 2, 10
    feed(agent, step(0, UP, -2, 1, terminated, truncated=True))
    assert agent.values[:2] == approx([expected, 10])


def test_td_weighs_old_samples_less():
    samples = [5, -3, 8, 1]
    agent = build(ga.TDPrediction, learning_rate=0.3)
    feed(agent, *(step(0, UP, sample, 1, terminated=True) for sample in samples))
    assert agent.values[0] == approx(sum(0.3 * 0.7**k * x for k, x in enumerate(samples[::-1])))


@pytest.mark.parametrize(("traces", "first"), [("replacing", 0.4), ("accumulating", 0.4 + 0.4**2)])
def test_traces_pass_the_error_back(traces, first):
    agent = build(ga.TDLambda, gamma=0.8, trace_decay=0.5, learning_rate=0.5, traces=traces)
    feed(agent, step(0, UP, 0, 0), step(0, UP, 0, 1), step(1, UP, 10, 2, terminated=True))
    assert agent.values[:3] == approx([5 * first, 5, 0])
    feed(agent, step(2, UP, 4, 3, terminated=True))  # A new episode has no traces.
    assert agent.values[:3] == approx([5 * first, 5, 2])


@pytest.mark.parametrize(
    ("cls", "action", "passed_back"),
    [(ga.SarsaLambda, LEFT, True), (ga.QLambda, LEFT, False), (ga.QLambda, UP, True)],
)
def test_only_watkins_cuts_traces_at_an_exploratory_action(cls, action, passed_back):
    agent = build(cls, gamma=1, trace_decay=0.5, learning_rate=0.5)
    agent.q[1, LEFT] = -2
    before = agent.q[1, action]
    feed(agent, step(0, UP, 0, 1, next_action=UP), step(1, action, 8, 2, terminated=True))
    assert agent.q[0, UP] == (0.5 * 0.5 * (8 - before) if passed_back else 0)


@pytest.mark.parametrize(("visits", "expected"), [("every", 94 / 3), ("first", -2.5)])
def test_direct_estimation(visits, expected):
    values = feed(build(ga.MonteCarloPrediction, visits=visits), *lecture_steps()).values
    assert values[[at((2, 3)), at((3, 3))]] == approx([-3.5, expected])


@pytest.mark.parametrize(("visits", "expected"), [("every", (4 + 6 + 11) / 3), ("first", 7.5)])
def test_monte_carlo_control_takes_the_mean_of_discounted_returns(visits, expected):
    mean = ga.VisitDecay(1, 0, 1)
    agent = build(ga.MonteCarloControl, gamma=0.5, visits=visits, learning_rate=mean)
    feed(agent, step(0, LEFT, 1, 0), step(0, LEFT, 2, 1))
    assert not agent.q.any()  # It waits for the episode's end.
    feed(agent, step(1, UP, 8, 1, True), step(0, LEFT, 11, 1, True))
    assert agent.q[[0, 1], [LEFT, UP]] == approx([expected, 8])


@pytest.mark.parametrize("cls", [ga.MonteCarloPrediction, ga.MonteCarloControl])
def test_monte_carlo_completes_a_truncated_return_with_its_estimate(cls):
    agent = build(cls, gamma=0.5, initial_value=-8, learning_rate=1)
    assert feed(agent, step(0, UP, 6, 1, truncated=True)).values[0] == 6 + 0.5 * -8


def test_without_a_time_limit_an_episode_is_cut_at_ten_thousand_steps():
    agent = build(ga.MonteCarloPrediction, loop_world(None), gamma=1, visits="first")
    assert agent.learn(9_999).values[0] == 0
    assert agent.learn(1).values[0] == 10_000


def test_exploring_starts_draw_only_the_first_action():
    env = Log(make_env("4x3", max_episode_steps=2))
    agent = build(ga.MonteCarloControl, env, exploring_starts=True, epsilon=0, learning_rate=0)
    agent.q[:, DOWN] = 1
    agent.learn(200)
    assert {taken[1] for taken in env.steps[::2]} == {UP, RIGHT, DOWN, LEFT}
    assert {taken[1] for taken in env.steps[1::2]} == {DOWN}


def test_the_counted_model():
    agent = feed(build(ga.ModelBased, policy=ga.value_iteration(WORLD).policy), *lecture_steps())
    assert agent.model.P[at((1, 1))][UP] == [(1, at((1, 2)), -1, False)]
    chances = {state: chance for chance, state, *_ in agent.model.P[at((3, 3))][RIGHT]}
    assert chances == approx({at((4, 3)): 1 / 3, at((3, 2)): 2 / 3})
    # u(3,3) = -1 + 100/3 + 2/3 u(3,2), and u(3,2) = -1 + u(3,3)/2 - 100/2.
    assert agent.values[at((3, 3))] == approx(-2.5)
    assert agent.q[at((3, 3)), RIGHT] == approx(-2.5)


@pytest.mark.parametrize("policy", [None, "random"])
@pytest.mark.parametrize("reward", [-1, 0, 1])
def test_model_based_plans_on_loops_that_never_end(reward, policy):
    loop = (step(0, action, reward, 0) for action in range(4))
    agent = feed(build(ga.ModelBased, policy=policy), *loop)
    assert np.isfinite(agent.q).all()
    assert np.sign(agent.values[0]) == reward


EPISODE = step(0, UP, 2, 1), step(1, RIGHT, 4, 2, terminated=True)


def uniform_gradient(action):
    return np.eye(4)[action] - 0.25


@pytest.mark.parametrize(
    ("settings", "weights"),
    [
        ({"reward_to_go": False, "baseline": False}, (4, 4)),
        ({"reward_to_go": True, "baseline": False}, (4, 0.5 * 4)),
        ({"reward_to_go": True, "baseline": True}, (4 - 1, 0.5 * (4 - 3))),
    ],
)
def test_reinforce(settings, weights):
    agent = build(ga.Reinforce, gamma=0.5, learning_rate=0.1, value_learning_rate=0.5, **settings)
    agent.values[:2] = 1, 3
    feed(agent, *EPISODE)
    assert agent.preferences[0] == approx(0.1 * weights[0] * uniform_gradient(UP))
    assert agent.preferences[1] == approx(0.1 * weights[1] * uniform_gradient(RIGHT))
    assert agent.values[:2] == approx([2.5, 3.5])


def test_reinforce_takes_the_mean_of_a_batch():
    agent = build(ga.Reinforce, gamma=1, learning_rate=0.1, baseline=False, batch_size=2)
    assert not feed(agent, *EPISODE).preferences.any()
    feed(agent, step(0, LEFT, 10, 2, terminated=True))
    mean = (6 * uniform_gradient(UP) + 10 * uniform_gradient(LEFT)) / 2
    assert agent.preferences[0] == approx(0.1 * mean)


@pytest.mark.parametrize(("baseline", "weight"), [(True, 2 + 0.5 * 6), (False, 2)])
def test_reinforce_completes_a_truncated_return_with_its_baseline(baseline, weight):
    agent = build(ga.Reinforce, gamma=0.5, learning_rate=1, baseline=baseline)
    agent.values[1] = 6
    feed(agent, step(0, UP, 2, 1, truncated=True))
    assert agent.preferences[0] == approx(weight * uniform_gradient(UP))


@pytest.mark.parametrize("lower_variance", [False, True])
def test_the_mean_reinforce_gradient_is_the_exact_gradient(lower_variance):
    env, episodes = make_env("4x3", gamma=0.9), 300_000
    options = {"reward_to_go": lower_variance, "baseline": lower_variance}
    agent = build(ga.Reinforce, env, learning_rate=1, batch_size=episodes, **options)
    theta = np.random.default_rng(0).normal(0, 0.5, (12, 4)) + np.array([1, 1, 0, 0])
    agent.preferences[:] = theta

    def expected_return(preferences):
        chances = np.exp(preferences) / np.exp(preferences).sum(axis=1, keepdims=True)
        return ga.evaluate_policy(env, chances)[at((1, 1))]

    nudges = 1e-5 * np.eye(48).reshape(48, 12, 4)
    exact = [(expected_return(theta + d) - expected_return(theta - d)) / 2e-5 for d in nudges]
    sampled = agent.learn(episodes=episodes).preferences - theta
    assert np.abs(exact).max() > 0.02
    assert sampled.ravel() == approx(exact, abs=0.002)


def test_actor_critic():
    agent = build(ga.ActorCritic, gamma=0.5, learning_rate=0.1, value_learning_rate=0.5)
    agent.values[:3] = 1, 3, 100
    feed(agent, *EPISODE, step(4, LEFT, 1, 2, terminated=True))
    assert agent.values[:2] == approx([1 + 0.5 * 2.5, 3 + 0.5 * 1])
    assert agent.preferences[0] == approx(0.1 * 2.5 * uniform_gradient(UP))
    assert agent.preferences[1] == approx(0.1 * 0.5 * 1 * uniform_gradient(RIGHT))
    assert agent.preferences[4] == approx(0.1 * uniform_gradient(LEFT))


SOFT = np.exp([0.5, 1, 1, 0]) / np.exp([0.5, 1, 1, 0]).sum()


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"epsilon": 0.2}, [0.05, 0.45, 0.45, 0.05]),
        ({"temperature": 2}, SOFT),
        ({"temperature": 0.5, "relative": True}, SOFT),
        ({"bonus": 1.1}, [0, 0.5, 0.5, 0]),  # 1.1 (√ln 92 - √(ln 92 / 30)) is just under 2.
        ({"bonus": 1.2}, [0, 0, 0, 1]),
        ({"bonus": 0.3, "relative": True}, [0, 0, 0, 1]),
    ],
)
def test_exploration(settings, expected):
    agent = build(ga.QLearning, **settings)
    agent.q[0], agent._counters.largest_reward = [1, 2, 2, 0], 4.0
    agent.visit_counts[0], agent._counters.state_counts[0] = [30, 30, 30, 1], 91
    assert [agent.chance_of(0, action) for action in range(4)] == approx(expected)
    actions, _ = agent.predict(np.zeros(4000, int), deterministic=False)
    assert np.bincount(actions, minlength=4) / 4000 == approx(expected, abs=0.03)

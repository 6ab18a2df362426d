import _thread
import signal
import threading

import numpy as np
import pytest

from gridworld_agents.planning import (
    evaluate_policy,
    evaluation,
    exit_chances,
    expected_returns,
    expected_steps,
    policy_probabilities,
    value_iteration,
)
from gridworld_agents.planning.accelerated import interrupts, truncated
from gridworld_env import load_world, maze
from tests.planning.reference import END, dense, random_mdp, sparse_chain, table


def uniform(name):
    mdp = load_world(name).mdp
    return np.full((mdp.n_states, mdp.n_actions), 1 / mdp.n_actions)


@pytest.mark.parametrize(
    ("name", "top_row"),
    [
        ("jumps", [3.31, 8.79, 4.43, 5.32, 1.49]),
        ("corners", [0, -14, -20, -22]),
        ("random-walk", [0, 1 / 6, 2 / 6, 3 / 6, 4 / 6, 5 / 6]),
    ],
)
def test_published_values_of_the_random_policy(name, top_row):
    assert evaluate_policy(name, uniform(name))[: len(top_row)] == pytest.approx(top_row, abs=5e-3)


def test_a_horizon_makes_every_value_finite():
    assert evaluate_policy("4x3", [3] * 12, horizon=0).tolist() == [0] * 12
    assert evaluate_policy("4x3", [3] * 12, horizon=10**9)[8] == pytest.approx(-0.04 * 10**9)


@pytest.mark.parametrize("steps", [1023, 1024, 1025, 2048, 2049, 400_001])
def test_a_swinging_total_over_a_long_horizon(steps):
    values = evaluate_policy(table([(1, 1)], [(-1, 0)]), [0, 0], horizon=steps)
    assert values.tolist() == [steps % 2, -(steps % 2)]


@pytest.mark.parametrize("gamma", [1, 0.9999])
@pytest.mark.parametrize("size", [8, 24])
def test_leaps_over_a_long_horizon_agree_with_single_steps(monkeypatch, size, gamma):
    mdp = maze(size, size, walls=0, slip=0.01).mdp
    policy = value_iteration(mdp).policy
    policy[::5] = (policy[::5] + 2) % 4  # Every fifth cell turns back, which makes a trap.
    moves, rewards = sparse_chain(mdp, policy)
    values = np.zeros(mdp.n_states)
    for _ in range(40_000):
        values = rewards + gamma * (moves @ values)

    leapt, try_leap = [], truncated._try_leap
    monkeypatch.setattr(truncated, "_try_leap", lambda *a: leapt.append(try_leap(*a)) or leapt[-1])
    np.testing.assert_allclose(evaluate_policy(mdp, policy, gamma, 40_000), values, atol=1e-6)
    assert sum(leapt) > 30_000


def test_a_leap_that_cannot_prove_itself_is_not_taken():
    rewards = np.random.default_rng(0).normal(size=301)
    ring = table(*([(reward, (state + 1) % 301)] for state, reward in enumerate(rewards)))
    values = evaluate_policy(ring, [0] * 301, horizon=5000)
    assert values[0] == pytest.approx(np.resize(rewards, 5000).sum(), abs=1e-9)


@pytest.mark.parametrize("steps", [0, 7, 200, 50_000])
def test_expected_returns_scores_a_stack_of_policies(steps):
    mdp = load_world("4x3", exploring_starts=True).mdp
    policies = np.random.default_rng(0).integers(4, size=(30, 12)).repeat([1, 3] * 15, axis=0)
    for start in mdp.start, mdp.scored_start:
        one_by_one = [start @ evaluate_policy(mdp, policy, 1, steps) for policy in policies]
        assert expected_returns(mdp, policies, start, 1, steps) == pytest.approx(one_by_one)
    assert expected_returns(mdp, policies[:0], mdp.start, 1, steps).shape == (0,)


def test_exit_chances_and_steps_of_the_random_walk():
    policy = uniform("random-walk")
    assert exit_chances("random-walk", policy) == pytest.approx([0.5, 0, 0, 0, 0, 0, 0.5])
    assert exit_chances("random-walk", policy, start=1)[[0, 6]] == pytest.approx([5 / 6, 1 / 6])
    assert expected_steps("random-walk", policy)[1:6] == pytest.approx([5, 8, 9, 8, 5])


def test_exit_chances_and_steps_add_up_to_the_value():
    best = value_iteration("4x3")
    chances, steps = exit_chances("4x3", best.policy), expected_steps("4x3", best.policy)
    assert chances[3] - chances[7] - 0.04 * (steps[8] - 1) == pytest.approx(best.start_value)


def test_a_policy_that_may_never_end():
    mdp = table([(0, {END: 0.25, 1: 0.75})], [(0, 1)])
    assert exit_chances(mdp, [0, 0], start=0).sum() == pytest.approx(0.25)
    assert expected_steps(mdp, [0, 0]).tolist() == [np.inf, np.inf]


def test_exit_chances_agree_with_following_the_distribution():
    for seed in range(50):
        mdp = random_mdp(seed, [1], max_states=8)
        moves = dense(mdp)[0][:, 0]
        visits, present = np.zeros(mdp.n_states), mdp.start
        for _ in range(1500):
            visits, present = visits + present, present @ moves
        expected = np.zeros(mdp.n_states)
        for state in range(mdp.n_states):
            for chance, target, _, ends in mdp.outcomes(state, 0):
                expected[target] += visits[state] * chance * ends
        assert exit_chances(mdp, [0] * mdp.n_states) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ([0, 1], r"3 actions.*\(2,\)"),
        ([0, 2, 0], "action 2 in state 1.*0 to 1"),
        ([0, 0, -1], "action -1 in state 2"),
        ([0.5, 0, 0], "action 0.5 in state 0"),
        ([np.nan, 0, 0], "reaches state 0, but has only NaN"),
        (["up"] * 3, "the action 'up' must be"),
        ([[1, 0], [0.5, 0.6], [0, 1]], r"state 1 are \[0.5, 0.6\]"),
        ([[1, 0], [1, 0], [1.3, -0.3]], "state 2"),
        ([[np.nan, 1], [1, 0], [1, 0]], "state 0"),
    ],
)
def test_bad_policies_are_refused(policy, message):
    with pytest.raises(ValueError, match=message):
        policy_probabilities(policy, table(*[[(0, 1), (0, 2)]] * 3))


def test_other_bad_input_is_refused():
    mdp = load_world("4x3").mdp
    for steps in -1, 2.5, 10**13:
        with pytest.raises((TypeError, ValueError), match="horizon"):
            evaluate_policy(mdp, [0] * 12, horizon=steps)
    with pytest.raises(ValueError, match=r"shape \(k, 12\)"):
        expected_returns(mdp, [0] * 12, mdp.start, 1, 10)
    with pytest.raises(ValueError, match="action 4"):
        expected_returns(mdp, [[4] * 12], mdp.start, 1, 10)
    with pytest.raises(ValueError, match="start has 13 chances for 12 states"):
        expected_returns(mdp, [[0] * 12], np.ones(13) / 13, 1, 10)
    with pytest.raises(ValueError, match="no state 12"):
        exit_chances(mdp, [0] * 12, start=12)


@pytest.mark.parametrize("gamma", [1, 0.9])
def test_a_horizon_is_ignored_only_if_it_cannot_matter(monkeypatch, gamma):
    policies = value_iteration("4x3").policy, [3] * 12, uniform("4x3")
    cases = [(policy, gamma, steps) for policy in policies for steps in (5, 60, 300, 100_000)]
    stepped = [evaluate_policy("4x3", *case) for case in cases]
    monkeypatch.setattr(evaluation, "LARGE", 0)
    np.testing.assert_allclose([evaluate_policy("4x3", *case) for case in cases], stepped)
    monkeypatch.delattr(evaluation, "returns_within")
    np.testing.assert_allclose(evaluate_policy("4x3", *cases[3]), stepped[3])


def test_a_long_call_gives_its_result_or_its_error_or_way_to_ctrl_c():
    assert interrupts.interruptibly(lambda: 7, interrupts.LARGE) == 7
    with pytest.raises(ZeroDivisionError):
        interrupts.interruptibly(lambda: 1 / 0, interrupts.LARGE)
    release, finished = threading.Event(), []

    def work():
        _thread.interrupt_main()
        finished.append(release.wait(30))

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job has none.
    with pytest.raises(KeyboardInterrupt):
        interrupts.interruptibly(work, interrupts.LARGE)
    signal.signal(signal.SIGINT, usual)
    assert not finished
    release.set()

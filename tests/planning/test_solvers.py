"""Published figures, what a solution holds, and bad input."""

import itertools

import gymnasium as gym
import numpy as np
import pytest
from scipy import sparse

from gridworld_agents.planning import (
    backward_induction,
    evaluate_policy,
    value_iteration,
    value_sweeps,
)
from gridworld_env import MDP, World, load_world
from tests.env.test_built_ins import TEXTBOOK_Q
from tests.planning.reference import END, dense, table


def test_the_36_q_values_of_the_4x3_world(solve):
    world = load_world("4x3")
    best = solve(gym.make("GridWorld-4x3-v0"))
    for cell, q in TEXTBOOK_Q.items():
        assert best.q[world.state(cell)] == pytest.approx(q, abs=5e-5)
        assert best.policy[world.state(cell)] == np.argmax(q)
    assert best.values[[3, 5, 7]].tolist() == [1, 0, -1]
    assert best.start_value == pytest.approx(0.705308219178, abs=1e-9)
    assert evaluate_policy(world, best.policy) == pytest.approx(best.values, abs=1e-9)


def test_the_4x3_world_with_a_discount_and_with_entry_timing(solve):
    assert solve("4x3", gamma=0.9).start_value == pytest.approx(0.296467, abs=1e-6)
    assert solve("4x3", gamma=0).start_value == pytest.approx(-0.04)
    entry = load_world("4x3", reward_timing="entry")
    assert solve(entry).start_value == pytest.approx(0.7453, abs=1e-4)


@pytest.mark.parametrize(
    ("env_id", "gamma", "value"),
    [
        ("FrozenLake-v1", None, 0.542026),
        ("FrozenLake8x8-v1", None, 0.414640),
        ("FrozenLake-v1", 1, 0.823529),
        ("FrozenLake8x8-v1", 1, 1),
        ("CliffWalking-v1", 1, -13),
        ("CliffWalkingSlippery-v1", 1, -64.7092),
        ("Taxi-v4", 1, 7.93),
    ],
)
def test_toy_text_values_are_attained_by_the_policy(solve, env_id, gamma, value):
    best = solve(env_id, gamma)
    assert best.start_value == pytest.approx(value, rel=2e-6)
    attained = evaluate_policy(best.mdp, best.policy, best.gamma, horizon=100_000)
    assert attained == pytest.approx(best.values, abs=1e-7)


def test_arrays_give_the_same_answer_dense_or_sparse(solve):
    transitions = np.array([[[0.5, 0.5], [0.0, 1.0]], [[0.0, 1.0], [0.0, 1.0]]]).reshape(4, 2)
    for matrix in transitions, sparse.csr_array(transitions):
        mdp = MDP.from_arrays(matrix, [[5, 10], [-1, -1]], gamma=0.95)
        assert solve(mdp).values == pytest.approx([-60 / 7, -20])  # Puterman's two-state example.


def test_all_tied_actions_are_reported(solve):
    world = World.from_text(". . G\n. . .\nS . .")
    optimal = solve(world).optimal_actions
    for cell in (1, 1), (2, 2):
        assert optimal[world.state(cell)].tolist() == [True, True, False, False]
    assert optimal[world.state((1, 3))].tolist() == [False, True, False, False]


def test_one_huge_penalty_does_not_blur_the_other_states(solve):
    trap, wait = [(-1e30, END)], [(-1, 0), (0.001, {2: 0.99, END: 0.01}), (0.05, END)]
    best = solve(table(trap, wait, [(0.001, 1), (0, END)]))
    assert best.values[1] == pytest.approx(0.199)
    assert best.optimal_actions[1].tolist() == [False, True, False]


def test_residuals_fall_and_the_solution_describes_itself(solve):
    best = solve("4x3")
    assert best.residuals[0] > 1e-3
    assert best.residuals[-1] < 1e-8
    assert best.source == "4x3"
    assert repr(best) == "<Solution: 12 states, gamma=1, worth 0.705308 from the start>"


def test_a_solution_draws_itself():
    assert value_iteration("4x3")._repr_png_().startswith(b"\x89PNG")


def test_synchronous_sweeps_from_zero():
    first, second, *_, last = itertools.islice(value_sweeps("4x3"), 100)
    assert first == pytest.approx([-0.04] * 3 + [1, -0.04, 0, -0.04, -1] + [-0.04] * 4)
    assert second[:3] == pytest.approx([-0.08, -0.08, -0.04 + 0.8 * 1 + 0.2 * -0.04])
    assert last == pytest.approx(value_iteration("4x3").values)


def test_editing_a_sweep_does_not_change_the_next():
    sweeps = value_sweeps("4x3")
    next(sweeps)[:] = 9
    assert next(sweeps)[0] == pytest.approx(-0.08)


def test_a_plan_for_a_horizon_attains_its_values():
    plan = backward_induction("FrozenLake-v1", 100, gamma=1)
    assert plan.values[100, 0] == pytest.approx(0.7442, abs=5e-5)
    moves, rewards = dense(MDP.from_env(gym.make("FrozenLake-v1")))
    values, states = np.zeros(16), np.arange(16)
    for policy in plan.policy[1:]:
        values = rewards[states, policy] + moves[states, policy] @ values
    assert values == pytest.approx(plan.values[100])


@pytest.mark.parametrize(
    "arguments", [{"gamma": 1.1}, {"gamma": np.nan}, {"tol": -1}, {"tol": np.nan}, {"tol": "0"}]
)
def test_bad_arguments_are_named(solve, arguments):
    with pytest.raises((TypeError, ValueError), match=next(iter(arguments))):
        solve("4x3", **arguments)


def test_a_plan_too_large_to_hold_is_refused():
    with pytest.raises(ValueError, match="limit of 50,000,000"):
        backward_induction("4x3", 10**9)


def test_a_wrapper_that_changes_rewards_is_not_ignored(solve):
    with pytest.raises(ValueError, match="TransformReward"):
        solve(gym.wrappers.TransformReward(gym.make("FrozenLake-v1"), abs))


def test_overflow_is_an_error(solve):
    with pytest.raises(ValueError, match=r"1e\+308 could overflow"):
        solve(table([(1e308, 1)], [(1e308, END)]))
    with pytest.raises(ValueError, match="values overflow"):
        solve(table([(-1e100, {1: 1.0, END: 1e-250})], [(-1, 2)], [(-1, {0: 1.0, END: 1e-250})]))


@pytest.mark.parametrize("name", ["4x3", "bridge", "four-rooms"])
def test_sweeps_that_have_converged_are_not_undone(name):
    residuals = value_iteration(name, tol=0).residuals
    assert residuals[(residuals < 1e-12).argmax() :].max() < 1e-12

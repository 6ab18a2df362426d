"""Loops at γ = 1."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text.frozen_lake import generate_random_map

from gridworld_agents.planning import (
    GainingLoopError,
    NoFiniteValueError,
    evaluate_policy,
    expected_steps,
    value_iteration,
)
from gridworld_env import MDP, World, load_world, maze
from tests.planning.reference import END, table

INF = np.inf


def test_a_sealed_room_is_worth_minus_infinity_and_spoils_nothing(solve):
    sealed = solve(World.from_text("S . G # . ."))
    assert sealed.values[4:].tolist() == [-INF, -INF]
    assert sealed.values[:3] == pytest.approx(solve(World.from_text("S . G")).values)
    assert not np.isnan(sealed.q).any()
    assert np.isfinite(sealed.start_value)


def test_any_risk_of_a_trap_is_avoided(solve):
    best = solve(
        table([(100, {END: 1 - 1e-9, 1: 1e-9}), (-5, END)], [(-1, 1)], [(0, {0: 0.5, 1: 0.5})])
    )
    assert best.values.tolist() == [-5, -INF, -INF]
    assert best.policy[0] == 1


def test_a_world_without_exits_is_all_minus_infinity(solve):
    assert solve(World.from_text("S . .")).values.tolist() == [-INF] * 3


def test_a_policy_that_always_goes_left():
    values = evaluate_policy("4x3", [3] * 12)
    assert values[[3, 5, 7]].tolist() == [1, 0, -1]
    assert np.isneginf(np.delete(values, [3, 5, 7])).all()


def test_a_gaining_loop_is_an_error_that_names_a_cell_on_it(solve):
    world = World.from_text("S . c . G", legend={"c": {"reward": 1}})
    with pytest.raises(GainingLoopError, match=r"\(3, 1\).*gamma below 1.*horizon"):
        solve(world)
    assert solve(world, gamma=0.9).start_value > 1


def test_evaluation_refuses_only_the_policies_that_gain():
    world = World.from_text("S . G", step_reward=1, slip=0)
    assert evaluate_policy(world, [1, 1, 1]).tolist() == [3, 2, 1]
    with pytest.raises(GainingLoopError, match=r"\(1, 1\)"):
        evaluate_policy(world, [3, 3, 3])


def test_a_tiny_gain_is_still_a_gain(solve):
    with pytest.raises(GainingLoopError):
        solve(table([(1 + 1e-9, 1), (5, END)], [(-1, 0)]))


def test_a_paying_cell_on_losing_loops_is_fine(solve):
    assert solve(table([(1, 1), (0, END)], [(-3, 0), (2, END)])).values.tolist() == [3, 2]


def test_staying_for_free_beats_a_bad_exit(solve):
    world = World.from_text("S . -1", step_reward=0)
    best = solve(world)
    assert best.values.tolist() == [0, 0, -1]
    assert evaluate_policy(world, best.policy).tolist() == [0, 0, -1]


def test_free_moves_do_not_distract_from_a_good_exit(solve):
    world = maze(12, 12, walls=0.2, step_reward=0)
    best = solve(world)
    assert best.start_value == pytest.approx(1)
    fewest_steps = (1 - solve(world.replace(step_reward=-1)).start_value) + 1
    steps = expected_steps(world, best.policy)[world.state((1, 1))]
    assert steps == pytest.approx(fewest_steps, abs=0.02)


def test_patience_avoids_every_risk_in_the_4x3_world(solve):
    world = load_world("4x3", step_reward=0)
    values = evaluate_policy(world, solve(world).policy)
    assert values[world.floor.ravel()] == pytest.approx(1)


def test_a_fair_bet_is_free_despite_rounding(solve):
    bet = [[[(0.1, 0, 9 * 0.7, False), (0.9, 0, -0.7, False)], [(1.0, 0, -1, True)]]]
    assert solve(MDP.from_table(bet), gamma=1).values == pytest.approx([0])


def test_a_loop_that_breaks_even_with_a_better_exit(solve):
    best = solve(table([(1, 1), (5, END)], [(-1, 0)]))
    assert best.values == pytest.approx([5, 4])
    assert best.policy[0] == 1


def test_a_loop_that_breaks_even_and_settles_has_a_value(solve):
    mdp = table([(1, {0: 0.5, 1: 0.5}), (-9, END)], [(-1, {0: 0.5, 1: 0.5})])
    assert solve(mdp).values == pytest.approx([1, -1])
    assert evaluate_policy(mdp, [0, 0]) == pytest.approx(evaluate_policy(mdp, [0, 0], horizon=99))


def test_a_total_that_swings_forever_has_no_value(solve):
    mdp = table([(1, 1), (-9, END)], [(-1, 0)])
    with pytest.raises(NoFiniteValueError, match=r"no limit.*state 0"):
        solve(mdp)
    with pytest.raises(NoFiniteValueError, match="no limit"):
        evaluate_policy(mdp, [0, 0])


def test_an_exit_that_ties_with_a_swinging_loop_is_taken(solve):
    assert solve(table([(1, 1), (0.5, END)], [(-1, 0)])).values == pytest.approx([0.5, -0.5])


def test_an_exit_that_takes_1e30_steps_is_solved_exactly(solve):
    mdp = table([(-1, {1: 1.0, END: 1e-30})], [(-1, 0)])
    assert solve(mdp).values == pytest.approx([-2e30, -2e30], rel=1e-12)


def test_a_large_lake_where_safety_takes_ages(solve):
    env = gym.make("FrozenLake-v1", desc=generate_random_map(40, p=0.9, seed=0))
    best = solve(env, gamma=1)
    assert evaluate_policy(env, best.policy, gamma=1) == pytest.approx(best.values, abs=1e-8)
    nearly = value_iteration(env, gamma=1 - 1e-9)
    assert (best.values >= nearly.values - 1e-8).all()
    assert best.start_value == pytest.approx(nearly.start_value, abs=1e-3)


def test_a_loop_that_gains_for_too_long_to_compute_is_an_error(solve):
    mdp = table([(-1, 1), (0, END)], [(-1, 2)], [(1.25, {1: 1.0, 0: 1e-18})])
    with pytest.raises(GainingLoopError, match=r"too large to compute.*state 2.*gamma below 1"):
        solve(mdp)
    sure_to_end = table([(1, {1: 1.0, END: 1e-18}), (0, END)], [(1, 0)])
    with pytest.raises(GainingLoopError, match="too large to compute"):
        solve(sure_to_end)
    assert evaluate_policy(sure_to_end, [0, 0]) == pytest.approx([2e18, 2e18])


def test_a_slim_chance_of_going_on_still_counts(solve):
    mdp = table([(0, {END: 1.0, 1: 1e-18})], [(-3, {1: 1.0, END: 1e-18})], [(-2, 0)])
    assert solve(mdp).values == pytest.approx([-3, -3e18, -5])


def test_a_huge_cost_on_one_loop_does_not_blur_a_small_gain_on_another(solve):
    mdp = table([(2e-6, 1)], [(-1e-6, {0: 1 - 1e-6, END: 1e-6}), (-1e9, 0)])
    assert solve(mdp).values[0] == pytest.approx(1, abs=1e-8)

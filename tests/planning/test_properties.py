"""Random small MDPs, against brute force over all policies and against linear programming."""

from collections import Counter

import numpy as np
import pytest

from gridworld_agents.planning import (
    GainingLoopError,
    NoFiniteValueError,
    evaluate_policy,
    policy_iteration,
    value_iteration,
)
from tests.planning.reference import brute_force, chain_values, dense, linear_program, random_mdp

PLANNERS = value_iteration, policy_iteration


def check_against_brute_force(mdp, gamma):
    """Check both planners, and return the kind of answer that the MDP has."""
    best, best_without_swings = brute_force(mdp, gamma)
    moves, rewards = dense(mdp)
    states = np.arange(mdp.n_states)
    gains, swings = np.isposinf(best).any(), not np.allclose(best, best_without_swings)
    for solve in PLANNERS:
        if gains or swings:
            with pytest.raises(NoFiniteValueError) as error:
                solve(mdp, gamma)
            assert isinstance(error.value, GainingLoopError) == gains
            continue
        found = solve(mdp, gamma)
        rows = states, found.policy
        attained, _ = chain_values(moves[rows], rewards[rows], gamma)
        np.testing.assert_allclose(found.values, best, atol=1e-8)
        np.testing.assert_allclose(attained, best, atol=1e-8)
        assert found.optimal_actions[rows].all()
    return (
        "gains" if gains else "swings" if swings else "-inf" if np.isinf(best).any() else "finite"
    )


@pytest.mark.parametrize(
    ("rewards", "gamma", "kinds"),
    [
        ([-2, -1], 1, {"finite", "-inf"}),
        ([-1, 0, 0], 1, {"finite", "-inf"}),
        ([-2, -1, -1, 0, 1], 1, {"finite", "-inf", "gains"}),
        ([-1, -1, 1], 1, {"finite", "-inf", "gains", "swings"}),
        ([-1, 0, 1], 0.9, {"finite"}),
        ([-1, 0, 1], 0.999, {"finite"}),
    ],
)
def test_planners_agree_with_brute_force(rewards, gamma, kinds):
    seen = Counter(
        check_against_brute_force(random_mdp(seed, rewards, 4), gamma) for seed in range(200)
    )
    assert set(seen) >= kinds


@pytest.mark.parametrize("gamma", [0.5, 0.99, 1])
def test_planners_agree_with_linear_programming(solve, gamma):
    solved = 0
    for seed in range(50):
        mdp = random_mdp(seed, [-2, -1], max_states=30)
        values = solve(mdp, gamma).values
        if np.isfinite(values).all():
            np.testing.assert_allclose(values, linear_program(mdp, gamma), atol=1e-6)
            solved += 1
    assert solved >= 15


@pytest.mark.parametrize("gamma", [0, 0.9, 1])
def test_stochastic_policies_agree_with_dense_algebra(gamma):
    for seed in range(100):
        mdp = random_mdp(seed, [-1, 0, 0])
        weights = np.random.default_rng(seed).integers(0, 3, (mdp.n_states, mdp.n_actions))
        weights[:, 0] += ~weights.any(axis=1)
        policy = weights / weights.sum(axis=1, keepdims=True)
        moves, rewards = dense(mdp)
        moves, rewards = np.einsum("sa,sat->st", policy, moves), (policy * rewards).sum(axis=1)
        expected, _ = chain_values(moves, rewards, gamma)
        np.testing.assert_allclose(evaluate_policy(mdp, policy, gamma), expected, atol=1e-8)
        values = np.zeros(mdp.n_states)
        for horizon in range(40):
            if horizon % 13 == 0:
                found = evaluate_policy(mdp, policy, gamma, horizon)
                np.testing.assert_allclose(found, values, atol=1e-10)
            values = rewards + gamma * moves @ values

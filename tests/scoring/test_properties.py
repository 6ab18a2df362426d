"""What a gap must be, on random worlds, time limits and scales of reward."""

import itertools

import numpy as np
import pytest

from gridworld_agents.planning import (
    NoFiniteValueError,
    evaluate_policy,
    expected_steps,
    horizon_values,
)
from gridworld_agents.scoring import Scorer, returns
from gridworld_env import World, make_env, maze
from tests.planning.reference import random_mdp


def random_world(rng, unit=1.0):
    cells = rng.choice([".", "#", "C"], size=(3, 4), p=[0.8, 0.1, 0.1]).astype(object)
    exits = [f"{unit * reward:+.12f}" for reward in rng.choice([-10, -1, 1, 3], 2)]
    cells.flat[rng.choice(12, 3, replace=False)] = ["S", *exits]
    return World.from_text(
        "\n".join(map(" ".join, cells)),
        step_reward=unit * rng.choice([0, -0.04, -1]),
        cliff_reward=unit * -20,
        slip=rng.choice([0, 0.2]),
        gamma=rng.choice([1, 1, 0.9]),
    )


def policies_near(best, rng):
    changed = rng.random((12, len(best))) < np.linspace(0, 1, 12)[:, None]
    return np.where(changed, rng.integers(4, size=changed.shape), best)


@pytest.mark.parametrize("limit", [3, 200, 5000])
def test_the_gap_is_the_exact_loss_up_to_a_cap(limit):
    uncapped = capped = 0
    for seed in range(25):
        rng = np.random.default_rng(seed)
        world = random_world(rng)
        scorer, start = Scorer(make_env(world, max_episode_steps=limit)), world.mdp.start.argmax()
        if scorer.solution is None:
            continue
        actions = policies_near(scorer.solution.policy, rng)
        for policy in (*actions, 0.9 * np.eye(4)[actions[0]] + 0.025):
            gap = scorer.gap(policy)
            loss = scorer.solution.start_value - evaluate_policy(world, policy)[start]
            assert 0 <= gap <= min(loss + 1e-9, 21 * limit + 50)
            assert (gap > 1e-9) == (loss > 1e-9)
            if 20 * expected_steps(world, policy)[start] < limit:
                assert gap == pytest.approx(loss, abs=1e-9)
                uncapped += 1
            elif gap < loss - 1e-9:
                assert scorer.scaled(gap) == 1
                capped += 1
    assert capped > 10
    assert uncapped > 50 or limit == 3


@pytest.mark.parametrize("unit", [2.0**-10, 2.0**20])
def test_scaled_scores_do_not_depend_on_the_unit_of_reward(unit):
    for seed in range(25):
        plain, scaled = (Scorer(random_world(np.random.default_rng(seed), u)) for u in (1, unit))
        policies = np.random.default_rng(seed).integers(4, size=(20, 12))
        assert scaled.scale == pytest.approx(unit * plain.scale)
        assert scaled.gaps(policies) / unit == pytest.approx(plain.gaps(policies))


def test_every_policy_of_a_small_mdp_has_the_return_that_the_solver_gives():
    finite = 0
    for seed in range(60):
        mdp = random_mdp(seed, [-1, -1, 0, 0, 1], max_states=4)
        scorer = Scorer(mdp, gamma=1 if seed % 3 else 0.9)
        if scorer.solution is None:
            continue
        for policy in itertools.product(range(mdp.n_actions), repeat=mdp.n_states):
            try:
                loss = scorer.solution.values - evaluate_policy(mdp, policy, scorer.gamma)
            except NoFiniteValueError:
                continue
            gap, exact = scorer.gap(policy), mdp.start[mdp.start > 0] @ loss[mdp.start > 0]
            assert gap == pytest.approx(exact, abs=1e-9) or (exact > gap >= scorer.scale)
            finite += np.isfinite(exact)
    assert finite > 200


@pytest.mark.parametrize("settings", [{}, {"gamma": 0.95}, {"step_reward": 0}])
def test_a_policy_that_reaches_many_states_goes_to_the_solver(settings):
    scorer = Scorer(maze(24, 24, walls=0, **settings))
    actions = policies_near(scorer.solution.policy, np.random.default_rng(0))
    assert np.isnan(returns.start_returns(scorer._problem, actions)).any()
    assert scorer.gaps(actions) == pytest.approx([scorer.gap(np.eye(4)[a]) for a in actions])


def test_a_trap_near_the_start_settles_the_gap_without_the_far_states(monkeypatch):
    scorer, sizes, real = Scorer(maze(70, 70, walls=0)), [], returns._return_within
    policy = np.where(np.arange(4900) % 70, 3, 2)  # Left and then down, to the start's corner.
    monkeypatch.setattr(returns, "_return_within", lambda *a: sizes.append(len(a[2])) or real(*a))
    gap = scorer.gap(0.99 * np.eye(4)[policy] + 0.0025)
    assert sizes[-1] == returns.NEAREST
    assert gap == scorer.gap("left") > 1000


def test_a_start_that_is_worth_next_to_nothing_is_still_scored_exactly():
    world = maze(70, 70, walls=0.2, gamma=0.8, step_reward=0)
    scorer, (values, q) = Scorer(world), horizon_values(world, 2000)
    assert scorer.best_return == pytest.approx(world.mdp.start @ values, rel=1e-10, abs=0)
    assert scorer.best_return < 1e-15
    assert scorer.scaled(scorer.gap(q.argmax(axis=1))) < 1e-9
    assert scorer.scaled(scorer.gap("left")) == pytest.approx(1)

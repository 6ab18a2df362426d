import math

import gymnasium as gym
import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_agents.experiments import Scorer, gap, scores
from gridworld_env import MDP, World
from gridworld_env.sources import make_env

UP, RIGHT, DOWN, LEFT = range(4)


def corridor(text="S . +1", **settings):
    return World.from_text(text, **{"slip": 0, "step_reward": -0.1} | settings)


def test_the_gap_of_the_optimal_policy_is_zero():
    scorer = Scorer("GridWorld-4x3-v0")
    assert scorer.best_return == pytest.approx(0.705308219178)
    assert scorer.gap(ga.value_iteration("4x3").policy) == 0
    assert Scorer("4x3", gamma=0.9).best_return == pytest.approx(0.296467, abs=1e-6)


@pytest.mark.parametrize(
    ("source", "horizon"),
    [(corridor(), 200), (make_env(corridor(), max_episode_steps=7), 7), (corridor().mdp, 1000)],
)
def test_a_policy_that_never_ends_pays_until_the_time_limit(source, horizon):
    assert gap(source, [LEFT] * 3) == pytest.approx(0.8 + 0.1 * horizon)


def test_frozen_lake_is_scored_within_its_time_limit():
    scorer = Scorer("FrozenLake-v1", gamma=1)
    policy = scorer.solution.policy
    assert scorer.best_return == pytest.approx(
        ga.evaluate_policy("FrozenLake-v1", policy, 1, 100)[0]
    )
    assert 0.7 < scorer.best_return <= 0.7442


def test_exploring_starts_do_not_move_the_scored_start():
    assert gap(corridor(exploring_starts=True), [LEFT, RIGHT, UP]) == pytest.approx(20.8)


def test_the_scale_runs_from_optimal_to_random():
    scorer = Scorer("4x3")
    assert scorer.scaled(scorer.gap(np.full((12, 4), 0.25))) == pytest.approx(1)
    assert scorer.scaled(0) == 0
    assert math.isnan(Scorer(corridor("S . 0", step_reward=0)).scaled(0))


def test_regret_sums_the_advantages_of_the_steps_taken():
    counts = np.zeros((12, 4), int)
    counts[8, [UP, RIGHT]] = 5, 2
    counts[11, UP] = 1
    expected = 2 * (0.7053 - 0.6309) + (0.3879 + 0.7401)
    assert Scorer("4x3").regret(counts) == pytest.approx(expected, abs=3e-4)


def test_regret_is_infinite_only_once_a_ruinous_action_is_taken():
    # In state 0, action 0 ends the episode and action 1 enters state 1, which costs forever.
    trap = MDP(range(5), [0, 1, 1, 1], [1.0] * 4, [1, 0, -1, -1], [True, False, False, False],
               n_actions=2, start=[1, 0], gamma=1)  # fmt: skip
    scorer = Scorer(trap)
    assert scorer.regret(np.array([[3, 0], [2, 2]])) == 0
    assert scorer.regret(np.array([[3, 1], [0, 0]])) == math.inf
    assert scorer.value_error(np.array([0.5, 9.0])) == 0.5


@pytest.mark.parametrize(
    ("world", "best"),
    [(corridor(step_reward=0.1), 199 * 0.1 + 1), (corridor("S . # +1"), -20)],
    ids=["a gaining loop", "no way out"],
)
def test_without_a_finite_optimum_the_gap_is_from_the_best_within_the_time_limit(world, best):
    scorer = Scorer(world)
    assert scorer.solution is None
    assert scorer.best_return == pytest.approx(best)
    assert math.isnan(scorer.regret(np.ones((world.mdp.n_states, 4), int)))
    assert math.isnan(scorer.value_error(np.zeros(world.mdp.n_states)))


def test_value_error_leaves_out_states_that_are_never_reached():
    scorer = Scorer(corridor(". S +1 # ."))  # Optimal values: 0.8, 0.9, 1, a wall, -inf.
    values = np.array([0.5, 0.9, 0.6, 7, 7])
    assert scorer.value_error(values) == pytest.approx(math.sqrt((0.09 + 0.16) / 3))
    assert scorer.value_error(values, [RIGHT] * 5) == pytest.approx(math.sqrt(0.16 / 2))


def test_each_distinct_policy_is_evaluated_once(monkeypatch):
    calls, real = [], scores.expected_returns
    monkeypatch.setattr(scores, "expected_returns", lambda *args: calls.append(1) or real(*args))
    scorer = Scorer("4x3")
    returns = [scorer.expected_return(np.full(12, action)) for action in (0, 1, 0, 1, 0)]
    assert len(calls) == len(set(returns)) == 2


@pytest.mark.parametrize(("policy", "message"), [([0] * 11, "12 actions"), ([4] * 12, "0 to 3")])
def test_a_bad_policy_is_refused(policy, message):
    with pytest.raises(ValueError, match=message):
        gap("4x3", policy)


def test_a_wrapper_that_changes_rewards_is_not_ignored():
    with pytest.raises(ValueError, match="TransformReward"):
        Scorer(gym.wrappers.TransformReward(make_env("4x3"), abs))

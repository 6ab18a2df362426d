import math

import gymnasium as gym
import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_agents.scoring import SOLVED, Scorer, gap, returns, scores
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
def test_an_endless_policy_loses_what_dawdling_until_the_time_limit_would(source, horizon):
    assert gap(source, [LEFT] * 3) == pytest.approx(0.8 + 0.1 * horizon)


def test_wandering_does_not_beat_an_optimum_whose_exits_all_cost():
    scorer = Scorer(World.from_text(". . . -10\n. # . -10\nS . . ."))
    assert scorer.expected_return("left") > scorer.best_return
    assert scorer.scaled(scorer.gap("left")) == 1


@pytest.mark.parametrize("step_reward", [-0.04, 0])
def test_a_goal_beyond_the_horizon_still_counts(step_reward):
    scorer = Scorer(corridor("S" + " ." * 1200 + " +1", step_reward=step_reward).mdp)
    assert scorer.gap("left") >= 1
    assert scorer.gap("right") == 0


def test_a_cliff_does_not_raise_the_cap_for_a_policy_that_avoids_it():
    scorer = Scorer("cliff")
    assert scorer.gap("left") == pytest.approx(scorer.horizon - 12)
    assert scorer.gap("right") == pytest.approx(100 * scorer.horizon - 13)
    assert scorer.scale == 14


def test_frozen_lake_is_scored_without_its_time_limit():
    scorer = Scorer("FrozenLake-v1", gamma=1)
    assert scorer.best_return == pytest.approx(14 / 17)
    assert 0.7 < scorer.expected_return(scorer.solution) <= 0.7442
    assert scorer.gap("up") == pytest.approx(14 / 17)


def test_exploring_starts_do_not_move_the_scored_start():
    assert gap(corridor(exploring_starts=True), [LEFT, RIGHT, UP]) == pytest.approx(20.8)


def test_the_scale_is_the_smaller_of_random_plays_loss_and_the_largest_value():
    assert Scorer("4x3").scale == 1
    assert Scorer("4x3").scaled(np.array([0, 0.25, 7])).tolist() == [0, 0.25, 1]
    scorer = Scorer(corridor("S +10", actions=2))
    assert scorer.scale == pytest.approx(0.1)  # Random play wastes one step.


def test_a_scale_of_zero_is_passed_over():
    assert Scorer(corridor("S . +3", step_reward=0)).scale == 3  # Random play is optimal.
    assert Scorer(corridor("S . 0", step_reward=0)).scaled(0) == 0


def test_an_agent_is_scored_at_its_own_discount():
    agent = ga.QLearning("two-exits", gamma=0.6, seed=0, engine="gymnasium").learn(3000)
    assert gap(agent) == gap(agent.env, agent.policy, gamma=0.6) != gap(agent.env, agent.policy)
    assert scores(agent)["gap"] == gap(agent)
    with pytest.raises(TypeError, match="needs a policy"):
        gap("4x3")


def test_a_predictor_is_scored_against_its_own_policy():
    found = scores(ga.TDPrediction("corners", policy="random"))
    assert math.isnan(found["gap"])
    assert found["scaled_value_error"] == pytest.approx(found["value_error"] / 22)
    assert found["scaled_value_error"] > SOLVED


def test_a_horizon_makes_it_the_problem_that_ends_there():
    scorer = Scorer(corridor("+1 S . +5", step_reward=0), horizon=2)  # Only +1 is near enough.
    assert [scorer.best_return, scorer.gap("left"), scorer.gap("right")] == [1, 0, 1]
    longer = Scorer(corridor("+1 S . +5", step_reward=0), horizon=3)
    assert longer.horizon_regret([1, 0], [LEFT, LEFT], [0, 1]) == 4
    assert longer.horizon_regret([1, 1, 2], [UP, RIGHT, RIGHT], [0, 1, 2]) == 4 + 1 + 0
    with pytest.raises(ValueError, match="steps_taken"):
        longer.horizon_regret([1], [LEFT], [3])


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
    scorer, counts, real = Scorer("4x3"), [], returns.start_returns
    assert scorer.best_return > 0
    monkeypatch.setattr(returns, "start_returns", lambda *a: counts.append(len(a[1])) or real(*a))
    gaps = scorer.gaps(np.array([0, 1, 1, 0, 1]).repeat(12).reshape(5, 12))
    assert gaps.tolist() == [scorer.gap([action] * 12) for action in (0, 1, 1, 0, 1)]
    assert counts == [2]


def test_a_stack_gives_exactly_what_each_table_gives_alone():
    scorer, rng = Scorer("four-rooms"), np.random.default_rng(0)
    counts = rng.integers(1000, size=(3, 40, *scorer.costs.shape))
    values, policies = rng.normal(size=counts.shape[:3]), counts.argmax(axis=3)
    for stacked, alone, stack in (
        (scorer.regret, scorer.regret, counts),
        (scorer.value_error, scorer.value_error, values),
        (scorer.gaps, Scorer("four-rooms").gap, policies),
    ):
        assert stacked(stack).tolist() == [[alone(table) for table in run] for run in stack]
        assert stacked(stack[0, :0]).shape == (0,)
    with pytest.raises(ValueError, match="visit_counts must be"):
        scorer.regret(counts[0, 0].T)


@pytest.mark.parametrize(("policy", "message"), [([0] * 11, "12 actions"), ([4] * 12, "0 to 3")])
def test_a_bad_policy_is_refused(policy, message):
    with pytest.raises(ValueError, match=message):
        gap("4x3", policy)


def test_a_wrapper_that_changes_rewards_is_not_ignored():
    with pytest.raises(ValueError, match="TransformReward"):
        Scorer(gym.wrappers.TransformReward(make_env("4x3"), abs))

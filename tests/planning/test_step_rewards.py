from itertools import pairwise

import gymnasium as gym
import numpy as np
import pytest

from gridworld_agents.planning import evaluate_policy, thresholds, value_iteration
from gridworld_env import World, load_world, maze

CHANGES = [-1.649707, -1.564259, -0.731138, -0.452624, -0.084989, -0.044833, -0.027357, -0.022145]
WORLDS = {
    "4x3": load_world("4x3"),
    "discounted": load_world("4x3", gamma=0.9),
    "entry timing": load_world("4x3", reward_timing="entry", bump_reward=-0.1),
    "jumps": load_world("jumps"),
    "bridge": load_world("bridge"),
    "sealed room": World.from_text("1 . S . . 3 # . ."),
    "only bad exits": World.from_text("-1 . S . . -3"),
    "free cell": World.from_text("-1 . S . f\n. . . . 0.5", legend={"f": {"reward": 0}}),
    "coin": World.from_text("1 . S c . . 2", legend={"c": {"reward": 0.1}}, actions=2, slip=0),
    "cliff and jump": World.from_text(
        "J . . 2\nS C . -1",
        legend={"J": {"to": [[4, 2], [4, 1]]}},
        reward_timing="entry",
        bump_reward=-0.5,
        cliff_reward=-3,
    ),
    "no exit": World.from_text("S . ."),
}


def test_the_eight_changes_of_the_4x3_world():
    ranges = thresholds("4x3")
    assert [each.low for each in ranges] == pytest.approx([-np.inf, *CHANGES], abs=1e-6)
    assert [each.high for each in ranges] == pytest.approx([*CHANGES, 0], abs=1e-6)
    for before, after in pairwise(ranges):
        assert (before.policy != after.policy).sum() == 1


@pytest.mark.parametrize("name", WORLDS)
def test_each_policy_is_optimal_throughout_its_range_and_not_in_the_next(name):
    def loss(policy, step_reward):
        best = value_iteration(WORLDS[name].replace(step_reward=step_reward), tol=0)
        finite = np.isfinite(best.values)
        return np.max(best.values[finite] - evaluate_policy(best.mdp, policy)[finite], initial=0)

    ranges = thresholds(WORLDS[name])
    for each, previous in zip(ranges, [None, *ranges], strict=False):
        low, high = max(each.low, -500), min(each.high, 500)
        for step_reward in low + 1e-7, (low + high) / 2, high - 1e-7:
            assert loss(each.policy, step_reward) < 1e-9
        if previous is not None:
            assert previous.high == each.low
            assert loss(previous.policy, (low + high) / 2) > 1e-10


def test_the_last_range_ends_where_a_loop_stops_losing():
    assert thresholds(WORLDS["coin"])[-1].high == pytest.approx(-0.1, abs=1e-8)
    assert thresholds(WORLDS["discounted"])[-1].high == np.inf


def test_a_large_world_is_refused_at_once():
    with pytest.raises(ValueError, match="up to 1,000 floor cells"):
        thresholds(maze(40, 40, walls=0))


def test_any_source_with_a_world_will_do():
    for source in "GridWorld-4x3-v0", gym.make("GridWorld-4x3-v0"):
        assert [each.low for each in thresholds(source)[1:]] == pytest.approx(CHANGES, abs=1e-6)
    with pytest.raises(TypeError, match="'FrozenLake-v1' has no map"):
        thresholds("FrozenLake-v1")
    with pytest.raises(ValueError, match="TransformReward"):
        thresholds(gym.wrappers.TransformReward(gym.make("GridWorld-4x3-v0"), abs))

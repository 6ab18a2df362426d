"""Each built-in world against its published figure."""

import gymnasium as gym
import numpy as np
import pytest

from gridworld_env import BUILT_INS, load_world
from tests.env.reference import Reference, solve

TEXTBOOK_Q = {
    (1, 3): [0.7772, 0.8116, 0.7372, 0.7666],
    (2, 3): [0.8272, 0.8678, 0.8272, 0.7828],
    (3, 3): [0.8810, 0.9178, 0.6750, 0.8121],
    (1, 2): [0.7616, 0.7209, 0.6766, 0.7209],
    (3, 2): [0.6603, -0.6871, 0.4152, 0.6411],
    (1, 1): [0.7053, 0.6309, 0.6603, 0.6709],
    (2, 1): [0.6159, 0.5802, 0.6159, 0.6553],
    (3, 1): [0.5925, 0.3975, 0.5535, 0.6114],
    (4, 1): [-0.7401, 0.2091, 0.3703, 0.3879],
}


def solved(name, random_policy=False, **settings):
    world = load_world(name, **settings)
    return world, solve(world.mdp.P, world.gamma, random_policy)


def test_4x3_has_the_textbook_q_values():
    world, q = solved("4x3")
    for cell, expected in TEXTBOOK_Q.items():
        assert q[world.state(cell)] == pytest.approx(expected, abs=5e-5)
    assert q.max(axis=1)[[3, 7, 5]].tolist() == [1, -1, 0]


@pytest.mark.parametrize(
    ("name", "settings", "value"),
    [
        ("4x3", {}, pytest.approx(0.705308219178, abs=1e-11)),
        ("4x3", {"gamma": 0.9}, pytest.approx(0.296467, abs=1e-6)),
        ("4x3", {"reward_timing": "entry"}, pytest.approx(0.7453, abs=5e-5)),
        ("windy", {}, -15),
        ("windy", {"actions": 8}, -7),
        ("cliff", {}, -13),
        ("dyna-maze", {}, pytest.approx(0.95**13)),  # The 14th move pays 1.
    ],
)
def test_optimal_value_of_the_start(name, settings, value):
    world, q = solved(name, **settings)
    assert q.max(axis=1) @ world.mdp.start == value


def test_optimal_values_of_jumps():
    _, q = solved("jumps")
    assert q.max(axis=1)[:5] == pytest.approx([21.98, 24.42, 21.98, 19.42, 17.48], abs=5e-3)


@pytest.mark.parametrize(
    ("name", "top_row"),
    [
        ("jumps", pytest.approx([3.31, 8.79, 4.43, 5.32, 1.49], abs=5e-3)),
        ("corners", pytest.approx([0, -14, -20, -22])),
        ("random-walk", pytest.approx([0, 1 / 6, 2 / 6, 3 / 6, 4 / 6, 5 / 6, 0])),
    ],
)
def test_values_of_the_random_policy(name, top_row):
    world, q = solved(name, random_policy=True)
    assert q.mean(axis=1)[: world.width] == top_row


def test_four_rooms_agrees_with_the_reference():
    world, q = solved("four-rooms")
    rows = [list(line) for line in world.map.split()]
    reference = Reference(rows, step_reward=0, slip=[1 / 9] * 3, reward_timing="entry")
    assert (~world.walls).sum() == 104
    assert q == pytest.approx(solve(reference.table(), gamma=0.9))


@pytest.mark.parametrize(
    ("name", "settings", "first_move"),
    [
        ("bridge", {}, "up"),
        ("bridge", {"slip": 0.05}, "right"),
        ("two-exits", {}, "up"),
        ("two-exits", {"gamma": 0.6}, "right"),
    ],
)
def test_the_best_route_flips(name, settings, first_move):
    world, q = solved(name, **settings)
    assert world.action_names[np.argmax(world.mdp.start @ q)] == first_move


def test_ids_and_time_limits():
    limits = {id_: spec.max_episode_steps for id_, spec in gym.registry.items() if "GridW" in id_}
    assert limits == {
        "GridWorld-v0": 10_000,
        "GridWorld-4x3-v0": 200,
        "GridWorld-Jumps-v0": 250,
        "GridWorld-Corners-v0": 200,
        "GridWorld-RandomWalk-v0": 200,
        "GridWorld-Windy-v0": 690,
        "GridWorld-Cliff-v0": 370,
        "GridWorld-DynaMaze-v0": 460,
        "GridWorld-FourRooms-v0": 1030,
        "GridWorld-Bridge-v0": 200,
        "GridWorld-TwoExits-v0": 200,
        "GridWorld-MDP-v0": None,
        "GridWorld-Gambler-v0": 1000,
        "GridWorld-CarRental-v0": 100,
        "GridWorld-Blackjack-v0": None,
        "GridWorld-MaximizationBias-v0": None,
        "GridWorld-Forest-v0": 100,
        "GridWorld-RiverSwim-v0": 200,
        "GridWorld-DeepSea-v0": None,
    }


def test_every_file_is_listed_and_described():
    assert {path.stem for path in BUILT_INS["4x3"].path.parent.glob("*.toml")} == set(BUILT_INS)
    for name, built_in in BUILT_INS.items():
        assert gym.make(built_in.env_id).unwrapped.world == load_world(name)
        assert built_in.description[0].isupper()

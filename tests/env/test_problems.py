"""The classic problems against their published answers, and as environments."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scipy import sparse

from gridworld_env import PROBLEMS, as_mdp, make_env
from gridworld_env.inspection import time_limit, why_not_compilable
from gridworld_env.sources import setting_names


def optimal_q(mdp):
    """Plain value iteration, so that these tests do not lean on the planners."""

    def by_row(weights):
        shape = mdp.available.size, mdp.n_states
        return sparse.csr_array((mdp.probabilities * weights, mdp.next_states, mdp.offsets), shape)

    paid, onward = by_row(mdp.rewards) @ np.ones(mdp.n_states), by_row(~mdp.terminated)
    values = np.zeros(mdp.n_states)
    while True:
        q = (paid + mdp.gamma * (onward @ values)).reshape(mdp.available.shape)
        q[~mdp.available] = -np.inf
        old, values = values, np.where(mdp.available.any(axis=1), q.max(axis=1), 0)
        if np.abs(values - old).max() < 1e-9 * np.abs(values).max() + 1e-12:
            return q


@pytest.mark.parametrize(
    ("name", "answers", "digits"),
    [
        ("gambler", {1: 0.002066, 25: 0.16, 50: 0.4, 75: 0.64, 99: 0.964333}, 6),
        ("car-rental", {(0, 0): 421.4141, (10, 10): 574.9483, (20, 20): 636.9896}, 4),
        ("forest", {0: 26.244, 1: 29.484, 2: 33.484}, 3),
        ("river-swim", {0: 4.669300, 5: 9.473156}, 6),
        ("deep-sea", {(0, 0): 0.99}, 9),
        ("maximization-bias", {"A": 0, "B": -0.1}, 9),
    ],
)
def test_optimal_values(name, answers, digits):
    mdp = as_mdp(name)
    values = optimal_q(mdp).max(axis=1)
    found = {state: values[mdp.state(state)] for state in answers}
    assert found == pytest.approx(answers, abs=0.7 * 10**-digits)


def test_blackjack_from_the_deal_and_the_books_policy():
    mdp = as_mdp("blackjack")
    q = optimal_q(mdp)
    assert mdp.start @ q.max(axis=1) == pytest.approx(-0.046556, abs=5e-7)
    hands = (12, 3, False), (12, 4, False), (16, 10, False), (18, 8, True), (18, 9, True)
    best = [mdp.action_name(q[mdp.state(hand)].argmax()) for hand in hands]
    assert best == ["hit", "stick", "hit", "stick", "hit"]


@pytest.mark.parametrize("size", [1, 2, 25])
def test_one_path_through_the_deep_sea_pays(size):
    mdp = as_mdp(make_env("deep-sea", size=size))
    q = optimal_q(mdp)
    diagonal = q[[mdp.state((n, n)) for n in range(size)]]
    assert diagonal[0].max() == pytest.approx(0.99)
    assert diagonal.min(axis=1).tolist() == [0] * size
    assert len(set(diagonal.argmax(axis=1))) == 2 or size < 3


def test_parameters_are_keywords():
    fair = gym.make("GridWorld-Gambler-v0", heads=0.5, goal=8, start=2)
    assert optimal_q(as_mdp(fair)).max(axis=1)[1:-1] == pytest.approx(np.arange(1, 8) / 8)
    assert fair.reset()[0] == 2
    rental = as_mdp(make_env("car-rental", capacity=3, max_move=1, gamma=0.5))
    assert (rental.n_states, rental.action_names, rental.gamma) == (16, (-1, 0, 1), 0.5)
    assert setting_names("GridWorld-Gambler-v0")[:3] == ["heads", "goal", "gamma"]
    assert "slip" in setting_names("cliff")
    assert "is_slippery" in setting_names("FrozenLake-v1")


@pytest.mark.parametrize(
    ("name", "keywords", "message"),
    [
        ("gambler", {"head": 0.5}, "Did you mean 'heads'"),
        ("gambler", {"heads": 2}, "heads must be from 0 to 1"),
        ("gambler", {"goal": 10**6}, "goal is too large"),
        ("car-rental", {"capacity": 200}, "capacity is too large"),
        ("car-rental", {"requests": 3}, "two means"),
        ("forest", {"render_mode": "human"}, "only a gridworld renders"),
        ("gamblr", {}, "Did you mean gambler"),
    ],
)
def test_bad_parameters_are_refused(name, keywords, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make_env(name, **keywords)


@pytest.mark.filterwarnings("ignore:.*is not available")
@pytest.mark.parametrize("name", PROBLEMS)
def test_each_passes_both_checkers(name):
    sb3 = pytest.importorskip("stable_baselines3.common.env_checker")
    env = gym.make(PROBLEMS[name].env_id)
    assert why_not_compilable(env) is None
    assert time_limit(env) == time_limit(make_env(name)) == PROBLEMS[name].time_limit
    check_env(env.unwrapped)
    sb3.check_env(env)

"""Every planner and score on the problems whose answers are published."""

import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_env import PROBLEMS, as_mdp

VALUES = {
    "gambler": {1: 0.002066, 25: 0.16, 50: 0.4, 75: 0.64, 99: 0.964333},
    "car-rental": {(0, 0): 421.4141, (10, 10): 574.9483, (20, 20): 636.9896},
    "forest": {0: 26.244, 1: 29.484, 2: 33.484},
    "river-swim": {0: 4.669300, 5: 9.473156},
}
START_VALUES = {"blackjack": -0.046556, "maximization-bias": 0, "deep-sea": 0.99}


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_planners_agree_on_the_published_answer(name):
    mdp = as_mdp(name)
    best, scorer = ga.value_iteration(mdp), ga.Scorer(mdp)
    for state, value in VALUES.get(name, {}).items():
        assert best.to_frame()["value"].loc[state] == pytest.approx(value, abs=1e-6, rel=2e-7)
    if name not in VALUES:
        assert best.start_value == pytest.approx(START_VALUES[name], abs=1e-6)
    *_, (policy, values) = ga.policy_steps(mdp)
    assert values == pytest.approx(best.values, abs=1e-8)
    assert ga.policy_iteration(mdp).values == pytest.approx(best.values, abs=1e-8)
    assert scorer.gap(policy) == scorer.gap(best.to_frame()["action"]) == 0
    lost = best.start_value - mdp.scored_start @ ga.evaluate_policy(mdp, "random")
    assert scorer.gap("random") == pytest.approx(lost)
    assert 0 < scorer.scale <= scorer.gap("random")
    assert np.isfinite(scorer.regret(mdp.available.astype(int)))


def test_car_rental_takes_five_policies_from_moving_none():
    mdp = as_mdp("car-rental")
    steps = list(ga.policy_steps(mdp, dict.fromkeys(mdp.state_names, 0)))
    assert len(steps) == len(list(ga.policy_steps(mdp))) == 5


def test_the_textbooks_sweeps_grow_with_the_discount():
    counts = [len(ga.convergence("forest", g, methods="value-iteration")) for g in (0.5, 0.9, 0.99)]
    assert counts[0] < counts[1] / 5 < counts[2] / 25

"""Problems in which some actions, or all of a state's, are missing."""

import itertools

import numpy as np
import pytest

from gridworld_agents import planning
from gridworld_agents.scoring import Scorer
from gridworld_env import MDP
from tests.planning.reference import random_mdp

TRIP = MDP.from_table(
    {
        "home": {"wait": [(1.0, "home", -1, False)], "go": [(1.0, "away", -3, False)]},
        "away": {"go": [(1.0, "away", -1, False)], "stop": [(1.0, "done", -4, False)]},
        "done": {},
    },
    start="home",
    gamma=1,
)


def with_and_without(seed):
    """A problem with actions taken away, and one where each of those copies the first left."""
    full, rng = random_mdp(seed, [-2, -1, 0, 0, 1], max_states=6), np.random.default_rng(seed)
    kept = rng.random(full.available.shape) < 0.6
    kept[0, -1] = True
    actions, twin = range(full.n_actions), {}
    table = {s: {a: full.P[s][a] if kept[s, a] else [] for a in actions} for s in full.P}
    for state, rows in table.items():
        first = rows[kept[state].argmax()] or [(1.0, state, 0.0, True)]
        twin[state] = {action: rows[action] or first for action in actions}
    return MDP.from_table(table, start=0), MDP.from_table(twin, start=0)


@pytest.mark.parametrize("gamma", [0.9, 1])
def test_removing_an_action_is_like_making_it_copy_another(solve, gamma):
    solved = 0
    for seed in range(100):
        mdp, twin = with_and_without(seed)
        try:
            expected = solve(twin, gamma)
        except planning.NoFiniteValueError as error:
            with pytest.raises(type(error)):
                solve(mdp, gamma)
            continue
        best, acts = solve(mdp, gamma), mdp.available.any(axis=1)
        np.testing.assert_allclose(best.q, np.where(mdp.available, expected.q, -np.inf), atol=1e-7)
        np.testing.assert_allclose(best.values, expected.values, atol=1e-7)
        attained = planning.evaluate_policy(mdp, best.policy, gamma)
        np.testing.assert_allclose(attained, best.values, atol=1e-7)
        assert (best.optimal_actions.any(axis=1) == acts).all()
        plan, twins = (planning.backward_induction(each, 4, gamma) for each in (mdp, twin))
        np.testing.assert_allclose(plan.values, twins.values)
        assert mdp.available[np.arange(mdp.n_states), plan.policy][:, acts].all()
        solved += 1
    assert solved > 40


def test_random_play_is_over_the_available_actions():
    assert planning.evaluate_policy(TRIP, "random").tolist() == [-9, -5, 0]
    assert planning.evaluate_policy(TRIP, "random", horizon=1).tolist() == [-2, -2.5, 0]
    assert planning.expected_steps(TRIP, "random").tolist() == [4, 2, 0]
    assert planning.exit_chances(TRIP, "random").tolist() == [0, 0, 1]
    sweeps = planning.value_sweeps(TRIP, policy="random")
    assert next(itertools.islice(sweeps, 80, None)) == pytest.approx([-9, -5, 0])


def test_scores_leave_out_what_is_unavailable():
    scorer = Scorer(TRIP)
    assert (scorer.best_return, scorer.gap("random"), scorer.scale) == (-7, 2, 2)
    assert scorer.costs.tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, 0]]
    assert scorer.gap({"home": "go", "away": "stop"}) == 0
    assert scorer.value_error([-7, -4, 99]) == 0
    assert list(planning.policy_steps(TRIP))[-1][1].tolist() == [-7, -4, 0]


def test_a_frame_and_an_error_use_the_names():
    frame = planning.value_iteration(TRIP).to_frame()
    assert frame.loc["away"].tolist() == [-4, "stop", -np.inf, -5, -4]
    assert list(frame) == ["value", "action", "q(wait)", "q(go)", "q(stop)"]
    assert frame["action"].isna().tolist() == [False, False, True]
    assert planning.value_iteration("4x3").to_frame().loc[(3, 1)]["action"] == "left"
    with pytest.raises(planning.GainingLoopError, match="state 'home'"):
        planning.evaluate_policy(
            TRIP.replace(rewards=-TRIP.rewards), {"home": "wait", "away": "stop"}
        )

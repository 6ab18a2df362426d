import itertools

import numpy as np
import pytest

from gridworld_agents.planning import (
    convergence,
    evaluate_policy,
    horizon_values,
    iterations,
    policy_steps,
    value_iteration,
    value_sweeps,
)
from gridworld_env import World, load_world
from tests.planning.reference import dense, random_mdp


@pytest.mark.parametrize(("tol", "sweeps"), [(1e-3, 20), (1e-6, 30), (1e-8, 36)])
def test_the_counts_of_the_4x3_world(tol, sweeps):
    frame = convergence("4x3", tol=tol)
    assert " ".join(frame) == "method iteration residual error changed_actions seconds"
    assert frame.groupby("method").size().to_dict() == {
        "value-iteration": sweeps,
        "policy-iteration": 5,
    }
    last = frame.iloc[-1]
    assert (last.changed_actions, last.error < 1e-12, last.residual < 1e-12) == (0, True, True)


def test_policy_iteration_from_up_evaluates_five_policies():
    steps = list(policy_steps("4x3", policy="up"))
    assert len(steps) == 5
    assert not steps[0][0].any()
    assert steps[-1][1] == pytest.approx(value_iteration("4x3").values)
    changes = [(a != b).sum() for (a, _), (b, _) in itertools.pairwise(steps)]
    assert [row.changed_actions for row in iterations("4x3", "policy-iteration")] == [*changes, 0]


def test_both_are_what_a_student_writes_with_dense_arrays():
    for seed in range(40):
        mdp = random_mdp(seed, np.linspace(-1, 1, 5), max_states=8)
        (moves, rewards), states = dense(mdp)[:2], np.arange(mdp.n_states)
        values, changes = np.zeros(mdp.n_states), [np.inf]
        while changes[-1] >= 1e-4:
            before, values = values, (rewards + 0.8 * moves @ values).max(axis=1)
            changes.append(abs(values - before).max())
        rows = iterations(mdp, "value-iteration", 0.8, 1e-4)
        assert [row.residual for row in rows] == pytest.approx(changes[1:])

        policy = np.zeros(mdp.n_states, int)
        for ours, our_values in policy_steps(mdp, gamma=0.8):
            system = np.eye(mdp.n_states) - 0.8 * moves[states, policy]
            values = np.linalg.solve(system, rewards[states, policy])
            assert (ours.tolist(), our_values) == (policy.tolist(), pytest.approx(values))
            q = (rewards + 0.8 * moves @ values).round(10)
            policy = np.where(q[states, policy] == q.max(axis=1), policy, q.argmax(axis=1))
        assert (ours == policy).all()


@pytest.mark.parametrize(("name", "first"), [("4x3", "left"), ("cliff", "up"), ("4x3", "random")])
def test_policy_iteration_reaches_the_optimum_from_a_policy_that_never_ends_or_is_random(
    name, first
):
    *_, (_, values) = policy_steps(name, first)
    assert values == pytest.approx(value_iteration(name).values)


def test_states_that_pay_forever_do_not_keep_the_sweeps_going():
    frame = convergence(World.from_text("S . G # . .", slip=0))
    assert np.isfinite(frame["error"].iloc[-1])
    assert (frame["method"] == "value-iteration").sum() == 4


def test_sweeps_of_a_given_policy():
    *_, third = itertools.islice(value_sweeps("corners", policy="random"), 3)
    assert third[:4] == pytest.approx([0, -2.4375, -2.9375, -3])  # Sutton and Barto, figure 4.1
    assert horizon_values("corners", 3, policy="random")[0] == pytest.approx(third)


def test_the_last_stage_of_a_horizon():
    world = load_world("4x3")
    values, q = horizon_values(world, 2)
    assert values[2] == q[2, 1] == pytest.approx(0.752)
    assert horizon_values(world, 10**9)[0] == pytest.approx(value_iteration(world).values)
    assert not horizon_values(world, 0)[1].any()


def test_ties_may_idle_only_where_moves_are_free():
    free = value_iteration(load_world("4x3", step_reward=0, slip=0))
    assert free.ties_may_idle
    assert evaluate_policy(free.mdp, free.q.argmax(axis=1))[8] == 0
    assert not value_iteration("corners").ties_may_idle


@pytest.mark.parametrize("wrong", [{"tol": 0}, {"methods": "newton"}, {"gamma": 2}])
def test_bad_settings_are_refused(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong)).rstrip("s")):
        convergence("4x3", **wrong)

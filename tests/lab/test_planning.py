import numpy as np
import pytest

import gridworld_agents as ga


def test_sweeps_and_their_backups_are_the_textbooks(lab):
    lab.do("show", mode="plan")
    lab.do("select", state=2)
    right = lab.do("iterate")["backup"]["sums"][1]
    terms = [(t["chance"], t["reward"], t["state"], t["value"]) for t in right["terms"]]
    assert np.allclose(terms, [(0.8, -0.04, 3, 1), (0.1, -0.04, 2, -0.04), (0.1, -0.04, 6, -0.04)])
    assert (right["q"], right["best"]) == (pytest.approx(0.752), True)
    assert lab.do("iterate")["plan"]["layer"]["values"][2] == pytest.approx(0.752)
    while not lab.reply("iterate")["finished"]:
        pass
    assert lab.view["plan"]["count"] == 30


def test_the_sweeps_follow_an_edit(lab):
    lab.do("show", mode="plan")
    lab.do("iterate")
    lab.do("iterate")
    plan = lab.do("slide", name="slip", value=0)["plan"]
    assert (plan["count"], plan["layer"]["values"][2]) == (2, pytest.approx(0.96))


def test_policy_iteration_evaluates_and_improves_in_turn(lab):
    lab.do("show", mode="plan")
    assert lab.do("plan", method="policy-iteration")["plan"]["layer"]["values"] is None
    presses = []
    while not lab.view["plan"]["done"]:
        presses.append(lab.view["plan"]["next"])
        lab.do("iterate")
    assert presses == ["evaluate", "improve"] * 5
    assert np.allclose(lab.view["plan"]["layer"]["values"], lab.view["exact"]["values"])


def test_it_starts_from_a_policy_that_was_set_even_if_that_never_ends(lab):
    lab.do("show", mode="plan")
    lab.do("plan", method="policy-iteration")
    lab.do("direct", states=list(range(12)), action=3)
    lab.do("direct", states=[2], action=1)
    values = ga.evaluate_policy("4x3", [3, 3, 1, *[3] * 9])
    assert np.allclose(lab.do("iterate")["plan"]["layer"]["values"], values.clip(-1e300))
    while not lab.reply("iterate")["finished"]:
        pass
    assert np.allclose(lab.view["plan"]["layer"]["values"], lab.view["exact"]["values"])


def test_a_policy_that_gains_forever_is_refused_each_time(lab):
    lab.do("show", mode="plan")
    lab.do("plan", method="policy-iteration")
    lab.do("slide", name="step_reward", value=0.1)
    errors = [lab.reply("iterate").get("error", "") for _ in range(12)]
    assert all("gains reward forever" in error for error in errors[-3:])
    assert not lab.view["plan"]["done"]

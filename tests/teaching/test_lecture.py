"""The lecture's examples against the textbook's formulas, written out here."""

import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_agents.teaching import lecture

SETTINGS = [{}, {"gamma": 0.9, "step_reward": -0.1}, {"reward_timing": "entry", "actions": 8}]


def test_policy_iteration_evaluates_five_policies():
    talk = ga.Lecture()
    assert [each.changed_actions for each in talk.rounds] == [6, 1, 1, 1, 0]
    assert not talk.rounds[0].policy.any()
    assert talk.rounds[-1].start_value == pytest.approx(0.705308219178)
    assert talk.rounds[-1].values == pytest.approx(talk.solution.values)


@pytest.mark.parametrize("settings", SETTINGS)
def test_the_networks_step_is_gradient_descent(settings):
    talk = ga.Lecture(**settings)
    update, rules = talk.examples["network"], talk.world.settings

    def q(weights, x, y):
        sums = np.array([x, y, 1]) @ weights[0]
        return sums / np.sqrt(1 + sums**2) @ weights[1]

    old = update["old_weights"]
    target = rules.step_reward + rules.gamma * q(old, 4, 1).max()
    assert update["forward"]["hidden"] == pytest.approx([0.6, -0.6])
    assert update["forward"]["q"] == pytest.approx(q(old, 3, 1))
    assert update["next_forward"]["q"] == pytest.approx(q(old, 4, 1))
    assert update["old_loss"] == pytest.approx((target - 0.3) ** 2 / 2)
    for layer, matrix in enumerate(old):
        for entry in np.ndindex(matrix.shape):
            losses = []
            for nudge in 1e-6, -1e-6:
                moved = [part.copy() for part in old]
                moved[layer][entry] += nudge
                losses.append((target - q(moved, 3, 1)[0]) ** 2 / 2)
            slope = (losses[0] - losses[1]) / 2e-6
            assert update["gradient"][layer][entry] == pytest.approx(slope, abs=1e-8)
            assert update["new_weights"][layer][entry] == pytest.approx(matrix[entry] - 0.1 * slope)
    assert update["new_forward"]["q"] == pytest.approx(q(update["new_weights"], 3, 1))
    assert update["new_loss"] == pytest.approx((target - update["new_forward"]["q"][0]) ** 2 / 2)


@pytest.mark.parametrize("settings", SETTINGS)
def test_the_minibatch_is_the_mean_of_return_times_gradient(settings):
    talk = ga.Lecture(**settings)
    batch, rules = talk.examples["reinforce"], talk.world.settings
    theta = np.zeros((12, rules.actions))
    for path, moves, prize in zip(batch["trajectories"], (5, 4), (1, -1), strict=True):
        rewards = [rules.step_reward] * (moves - (rules.reward_timing == "entry")) + [prize]
        total = sum(rules.gamma**t * reward for t, reward in enumerate(rewards))
        gradient = np.zeros_like(theta)
        for state, action in zip(path["states"], path["actions"], strict=True):
            gradient[state] += np.eye(rules.actions)[action] - 1 / rules.actions
        assert path["return"] == pytest.approx(total)
        assert path["gradient"] == pytest.approx(gradient)
        theta += 0.5 * total * gradient / 2
    assert not batch["old_theta"].any()
    assert batch["new_theta"] == pytest.approx(theta)
    assert batch["new_chances"] == pytest.approx(np.exp(theta) / np.exp(theta).sum(1)[:, None])


def test_the_printed_episodes_replay_to_the_same_estimates(tmp_path):
    talk = ga.Lecture()
    (tmp_path / "two.txt").write_text("\n".join(talk.examples["episodes"]))
    values = ga.replay(tmp_path / "two.txt").values
    for row in talk.examples["direct_estimation"]:
        assert row["every_visit"] == pytest.approx(values[talk.world.state(row["cell"])])


def test_saving_writes_every_figure_and_closes_only_its_own(tmp_path, monkeypatch):
    from matplotlib import pyplot

    # Drawing is tested with the figures; only their files are too slow to make here.
    monkeypatch.setattr(ga.plots, "save", lambda drawing, path: path.touch())
    for name, value in {"STEPS": 500, "SEEDS": 2, "COMPARED": ["q-learning"]}.items():
        monkeypatch.setattr(lecture, name, value)
    pyplot.close("all")
    mine = pyplot.figure()
    ga.Lecture("random-walk").save_figures(tmp_path / "a/b", "svg")
    names = {path.name for path in (tmp_path / "a/b").iterdir()}
    assert {"values.svg", "learning-curves.svg", "policy-iteration.html", "q-learning.gif"} < names
    assert pyplot.get_fignums() == [mine.number]
    pyplot.close(mine)

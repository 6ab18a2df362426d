import numpy as np
import pandas as pd
import pytest

import gridworld_agents as ga
from gridworld_agents import plots
from tests.plots import drawn


@pytest.fixture
def frame():
    rows = [
        (agent, rate, seed, step, (1 + seed**2) * size / step, step * (1 + seed) / 1000)
        for agent, rate, size in [("A", 0.1, 100), ("A", 0.5, 200), ("B", np.nan, 300)]
        for seed in range(4)
        for step in (100, 200)
    ]
    return pd.DataFrame(rows, columns=["agent", "rate", "seed", "step", "gap", "seconds"])


def test_a_line_and_a_band_for_each_agent_and_setting(frame):
    ax = plots.learning_curves(frame)
    assert drawn.legend(ax) == ["A, rate=0.1", "A, rate=0.5", "B"]
    assert ax.lines[1].get_xydata().tolist() == [[100, 9.0], [200, 4.5]]
    assert ax.get_title() == "Mean of 4 seeds, with 95% intervals"
    for band, last in zip(ax.collections, ga.summarize(frame).itertuples(), strict=True):
        x, y = band.get_paths()[0].vertices.T
        assert set(y[x == 200]) == {last.mean_low, last.mean_high}


def test_seconds_are_averaged_at_each_checkpoint(frame):
    ax = plots.learning_curves(frame, x="seconds", statistic="iqm")
    assert ax.lines[0].get_xydata() == pytest.approx(np.array([[0.25, 3.5], [0.5, 1.75]]))


def test_a_real_sweep_of_a_prediction_agent_shows_its_error():
    frame = ga.sweep(
        "4x3", [ga.TDPrediction], seeds=1, steps=200, policy="random", engine="gymnasium"
    )
    ax = plots.learning_curves(frame)
    assert (ax.get_ylabel(), ax.get_title()) == ("value error", "One seed")
    assert list(ax.lines[0].get_ydata()) == list(frame["value_error"])


def test_a_gap_of_zero_stays_in_view_on_a_logarithmic_axis():
    gaps = {"agent": "A", "seed": 0, "step": [10, 100, 1000, 10000], "gap": [8, 0.1, 0.01, 0]}
    ax = plots.learning_curves(pd.DataFrame(gaps))
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "symlog")
    assert -0.01 < ax.get_ylim()[0] <= 0


def test_labels_stay_text(frame):
    frame["agent"] = frame["agent"].map({"A": "_hidden", "B": r"$\oops$ <script>"})
    ax = plots.learning_curves(frame.rename(columns={"gap": r"$\cost$"}), r"$\cost$")
    ax.figure.draw_without_rendering()  # Raises if either is read as a formula.
    assert drawn.legend(ax)[1:] == ["_hidden, rate=0.5", r"$\oops$ <script>"]


def test_a_missing_column_is_named(frame):
    with pytest.raises(ValueError, match=r"no 'seconds'.*gap.*timed=True"):
        plots.learning_curves(frame.drop(columns="seconds"), x="seconds")
    with pytest.raises(ValueError, match="no rows"):
        plots.learning_curves(frame.head(0))


def test_convergence_draws_each_solvers_residuals():
    solutions = {"values": ga.value_iteration("4x3"), "policies": ga.policy_iteration("4x3")}
    ax = plots.convergence(solutions)
    assert drawn.legend(ax) == ["values", "policies"]
    for line, solution in zip(ax.lines, solutions.values(), strict=True):
        assert line.get_xydata().tolist() == [*map(list, enumerate(solution.residuals, 1))]
    assert "log" in ax.get_yscale()
    assert plots.convergence({"mine": [1, 0.5]}).lines[0].get_ydata().tolist() == [1, 0.5]
    with pytest.raises(TypeError, match="expected a Solution"):
        plots.convergence("4x3")


def test_convergence_draws_the_textbooks_iterations():
    frame = ga.convergence("4x3")
    ax = plots.convergence(frame, "error")
    assert drawn.legend(ax) == ["value iteration, 30 in all", "policy iteration, 5 in all"]
    assert [y for line in ax.lines for y in line.get_ydata()] == frame["error"].tolist()


def test_each_world_has_a_panel_and_an_agent_one_colour(frame):
    worlds = pd.concat([frame.assign(world="one"), frame.query("agent == 'B'").assign(world="two")])
    left, right = plots.learning_curves(worlds).figure.axes
    assert (left.get_title(), right.get_title()) == ("one", "two")
    assert [line.get_color() for line in right.lines] == [left.lines[2].get_color()]
    assert drawn.legend(right) == ["A, rate=0.1", "A, rate=0.5", "B"]


def test_a_sweep_by_episodes_is_drawn_by_episodes():
    frame = ga.sweep("4x3", ga.QLearning, seeds=2, episodes=3, checkpoints=3, engine="gymnasium")
    ax = plots.learning_curves(frame, "episode_return")
    assert (ax.get_xlabel(), list(ax.lines[0].get_xdata())) == ("episodes", [1, 2, 3])

import csv
import io
import math
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gridworld_agents as ga
from gridworld_agents import summarize
from gridworld_agents.experiments import write_csv
from gridworld_env import World


def runs(curves, agent="A", metric="gap", **settings):
    """A frame from each seed's scores at steps 10, 20..."""
    return pd.DataFrame(
        {"agent": agent, **settings, "seed": seed, "step": 10 * (i + 1), metric: score}
        for seed, curve in enumerate(curves)
        for i, score in enumerate(curve)
    )


@pytest.mark.parametrize("confidence", [0.8, 0.95])
def test_estimates_and_intervals_agree_with_scipy(confidence):
    scores = np.random.default_rng(0).exponential(size=43)
    row = summarize(runs(scores[:, None]), confidence=confidence).iloc[0]
    for name, cut in {"mean": 0, "iqm": 0.25}.items():

        def centre(sample, axis=-1, cut=cut):
            return stats.trim_mean(sample, cut, axis)

        low, high = stats.bootstrap(
            [scores], centre, confidence_level=confidence, method="percentile", rng=1
        ).confidence_interval
        assert row[name] == pytest.approx(centre(scores))
        ends = [row[f"{name}_low"], row[f"{name}_high"]]
        assert ends == pytest.approx([low, high], abs=0.06 * (high - low))


def test_a_seed_is_solved_from_the_checkpoint_after_which_it_stays_within_tolerance():
    frame = runs([[0, 1, 0, 0], [1, 0.02, 0, 0], [0, 0, 0, 0.5]])
    row = summarize(frame).iloc[0]
    assert row[["step", "seeds", "solved", "steps_to_solve"]].tolist() == [40, 3, 2 / 3, 30]
    row = summarize(frame, tolerance=1).iloc[0]
    assert row[["solved", "steps_to_solve"]].tolist() == [1, 10]
    assert summarize(runs([[1], [1], [0]]))["steps_to_solve"].item() == math.inf


def test_a_row_for_each_checkpoint():
    summary = summarize(runs([[4, 0], [2, 1]]), by=["agent", "step"])
    assert summary[["step", "mean", "solved"]].to_numpy().tolist() == [[10, 3, 0], [20, 0.5, 0.5]]


def test_groups_keep_their_order_and_their_own_metric_also_from_csv(tmp_path):
    frame = pd.concat(
        [
            runs([[1], [3]], "Z", epsilon=0.2),
            runs([[5], [7]], "Z", epsilon=0.1),
            runs([[8], [10]], "TD", "value_error"),
        ]
    )
    write_csv(frame, tmp_path / "runs.csv")
    summary = summarize(pd.read_csv(tmp_path / "runs.csv"))
    pd.testing.assert_frame_equal(summary, summarize(frame))
    assert summary["mean"].tolist() == [2, 6, 9]
    assert summary["metric"].tolist() == ["gap", "gap", "value_error"]


def test_one_seed_has_no_interval_and_infinite_regret_stays_infinite():
    assert summarize(runs([[1]]))[["mean_low", "iqm_high"]].isna().all(axis=None)
    row = summarize(runs([[1], [1], [1], [math.inf]], metric="regret"), "regret").iloc[0]
    assert row[["mean", "mean_low", "mean_high", "iqm"]].tolist() == [math.inf, 1, math.inf, 1]
    assert math.isnan(row["solved"])


def test_a_diverged_seed_is_not_hidden():
    row = summarize(runs([[0], [0], [0], [math.nan]], metric="value_error")).iloc[0]
    assert row[["seeds", "solved"]].tolist() == [4, 0.75]
    assert math.isnan(row["mean"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"metric": "gaps"}, "'gap'.*not 'gaps'"),
        ({"by": "agent"}, "several rows at one step"),
        ({"confidence": 95}, "from 0 to 1"),
        ({"tolerance": -1}, "at least 0"),
    ],
)
def test_bad_input(arguments, message):
    frame = pd.concat([runs([[1]], epsilon=0.1), runs([[1]], epsilon=0.2)])
    with pytest.raises(ValueError, match=message):
        summarize(frame, **arguments)


def test_text_stays_text_in_a_spreadsheet():
    frame = pd.DataFrame({"agent": ["=1+1", " @x", 'a,"b'], "+x": [-1, "-2+3", None], "gap": -0.5})
    write_csv(frame, file := io.StringIO())
    assert list(csv.reader(io.StringIO(file.getvalue()))) == [
        ["agent", "'+x", "gap"],
        ["'=1+1", "-1", "-0.5"],
        ["' @x", "'-2+3", "-0.5"],
        ['a,"b', "", "-0.5"],
    ]


@pytest.mark.parametrize("size", [1e-3, 1, 1e3])
def test_solved_does_not_depend_on_the_size_of_the_rewards(size, tmp_path):
    world = World.from_text(f". . . +{size}\n. # . -{size}\nS . . .", step_reward=-0.04 * size)
    agents = [ga.QLearning, partial(ga.TDPrediction, policy=ga.value_iteration(world).policy)]
    frame = ga.sweep(world, agents, seeds=3, checkpoints=[3, 50_000])
    write_csv(pd.concat([frame[frame["seed"] == 0], frame[frame["seed"] > 0]]), tmp_path / "a.csv")
    for same in frame, pd.read_csv(tmp_path / "a.csv"):
        solved = summarize(same, by=["agent", "step"])["solved"]
        assert solved[[0, 2]].tolist() == [0, 0]
        assert solved[[1, 3]].min() > 0.5
    assert summarize(frame[frame["step"] == 3], tolerance=50 * size)["solved"].tolist() == [1, 1]


def test_metrics_are_not_taken_for_settings(tmp_path):
    options = {"seeds": 3, "steps": 100, "engine": "gymnasium"}
    metrics = {"total": lambda agent: agent.q.sum()}
    measured = ga.sweep("4x3", ga.Sarsa, metrics=metrics, checkpoints=1, **options)
    write_csv(measured, tmp_path / "runs.csv.gz")
    assert summarize(pd.read_csv(tmp_path / "runs.csv.gz"))["seeds"].tolist() == [3]
    plain = ga.sweep("4x3", ga.QLearning, **options)
    later = pd.concat([plain, ga.sweep("4x3", ga.Sarsa, metrics=metrics, **options)])
    assert summarize(later)["seeds"].tolist() == [3, 3]
    tagged = pd.concat([plain.assign(version=1), plain.assign(version=2)])
    assert summarize(tagged)["version"].tolist() == [1, 2]


def test_checkpoints_by_episode():
    frame = runs([[1, 0], [0, 0], [1, 1]]).assign(episode=[1, 2] * 3, step=[5, 9, 7, 12, 3, 6])
    for clock in "step", "episode":
        summary = summarize(frame, by=["agent", clock])
        figures = summary[["episode", "step", "seeds", "steps_to_solve"]].to_numpy().tolist()
        assert figures == [[1, 5, 3, math.inf], [2, 9, 3, 9]]


def test_a_group_has_the_same_interval_beside_any_others():
    scores = np.random.default_rng(0).normal(size=(9, 3))
    whole = summarize(runs(scores), by=["agent", "step"])
    pd.testing.assert_frame_equal(whole.tail(1).reset_index(drop=True), summarize(runs(scores)))


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    (path := tmp_path / "runs.csv").write_text("earlier")
    with pytest.raises(UnicodeEncodeError):
        write_csv(pd.DataFrame({"agent": pd.Series(["\ud800"], dtype=object)}), path)
    assert path.read_text() == "earlier"

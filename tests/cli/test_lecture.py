from pathlib import Path

import pytest

from gridworld_agents.cli import lecture


def test_the_worked_examples(gridworld):
    rows = gridworld.rows("lecture")
    for row in (
        "(3, 2) *0.6603 -0.6871 0.4152 0.6411",
        "(2, 3) 96, -103 -3.50 -3.50",
        "(3, 3) 97, 99, -102 31.33 -2.50",
        "(3, 3) right (4, 3) 1/3 0.3333 -1",
        "(3, 3) right (3, 2) 2/3 0.6667 -1",
        "QLearning zero -0.0400 0.0000 -0.0400 -0.0400 -0.0200",
        "Sarsa exact -0.0400 0.5925 -0.7801 -1.3726 -0.0938",
    ):
        assert row in rows


def test_the_numbers_follow_the_settings(gridworld):
    data = gridworld.json("lecture --gamma 0.5 --step-reward -0.2")
    assert {update["target"] for update in data["updates"] if update["from"] == "zero"} == {-0.2}
    assert data["direct_estimation"][2]["returns"][1] == -1 + 0.5 * 100
    assert data["td_weights"] == pytest.approx([0.5 * 0.5**k for k in range(5)])


def test_every_figure_goes_into_the_folder(gridworld, monkeypatch):
    # Drawing is tested with the figures; only their files are too slow to make here.
    monkeypatch.setattr(lecture.files, "_save_drawing", lambda drawing, path: path.touch())
    monkeypatch.setattr(lecture, "STEPS", 100)
    monkeypatch.setattr(lecture, "DEFAULT_AGENTS", ["q-learning"])
    assert "Direct estimation" not in gridworld.text(
        "lecture random-walk --figures a/b --format svg"
    )
    names = {path.name for path in Path("a/b").iterdir()}
    assert {"values.svg", "q.svg", "learning-curves.svg", "value-iteration.html"} < names


def test_a_bad_format_leaves_no_folder(gridworld):
    assert "--format must be one of" in gridworld.run("lecture --figures out --format gif").err
    assert not Path("out").exists()

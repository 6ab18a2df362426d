import subprocess
import sys
from pathlib import Path

import pytest

from gridworld_agents import Lecture, plots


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
        "Policy 5 and its values. Improving it changes nothing.",
        "1 ↑ 0.7053 ← 0.6553 ← 0.6114 ← 0.3879",
        "(3, 1) 0.75 -0.75 0.6 -0.6 0.3 -0.6 0 0.6",
        "h1 up 1.0000 -0.1423 1.0142",
        "Trajectory 2 returns -1.16",
        "(1, 1) 0.2225 -0.2675 0.0225 0.0225",
    ):
        assert row in rows


def test_the_numbers_follow_the_settings(gridworld):
    data = gridworld.json("lecture --gamma 0.5 --step-reward -0.2")
    assert {update["target"] for update in data["updates"] if update["from"] == "zero"} == {-0.2}
    assert data["direct_estimation"][2]["returns"][1] == -1 + 0.5 * 100
    assert data["td_weights"] == pytest.approx([0.5 * 0.5**k for k in range(5)])


def test_another_world_gets_the_tables_and_a_line_for_each_round(gridworld):
    text = gridworld.text("lecture four-rooms")
    assert "actions then changed" in text
    assert "Direct estimation" not in text


def test_figures_go_into_the_folder_and_one_failure_stops_no_other(gridworld, monkeypatch):
    def figures(talk, suffix):
        return {
            f"bad.{suffix}": lambda: plots.world("x"),
            f"a.{suffix}": lambda: plots.world("4x3"),
        }

    monkeypatch.setattr(Lecture, "figures", figures)
    assert gridworld.run("lecture --figures a/b --format svg").status == 1
    assert [path.name for path in Path("a/b").iterdir()] == ["a.svg"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--figures out --format gif", "--format must be one of"),
        ("--format pdf", "--figures FOLDER"),
        ("--figures . --plot q.png", "already uses that file"),
    ],
)
def test_bad_flags_write_nothing(gridworld, flags, message):
    status, out, err = gridworld.run(f"lecture {flags}")
    assert (status, out, list(Path().iterdir())) == (1, "", [])
    assert message in err


@pytest.mark.parametrize("command", ["lecture", "exercise"])
def test_it_loads_no_compiler_and_no_frames(command, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    line = [sys.executable, "-X", "importtime", "-m", "gridworld_agents.cli", command]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    loaded = {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"numba", "scipy", "pandas", "matplotlib"}

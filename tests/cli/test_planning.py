import io
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from gridworld_agents import plots
from gridworld_env import BUILT_INS, PROBLEMS, maze

CHANGES = [-1.649707, -1.564259, -0.731138, -0.452624, -0.084989, -0.044833, -0.027357, -0.022145]


def test_solve_prints_values_arrows_q_and_exits(gridworld):
    rows = gridworld.rows("solve --exits")
    assert rows[0].startswith("World 4x3 (4 by 3): step_reward=-0.04, slip=0.2, gamma=1,")
    for row in ("2 0.7616 # 0.6603 -1.0000", "1 ↑ ← ← ←", "(3, 1) 0.5925 0.3975 0.5535 *0.6114"):
        assert row in rows
    assert "(4, 2) 0.0137" in rows


@pytest.mark.parametrize(
    ("arguments", "value"),
    [
        ("--method policy-iteration", 0.705308),
        ("--gamma 0.9", 0.296467),
        ("--reward-timing entry", 0.745308),
        ("--slip 0,0,0", 0.8),
        ("--horizon 2", -0.08),
        ("windy --actions 8", -7),
        ("windy --wind '0 0 0 0 0 0 0 0 0 0'", -7),
        ("random-walk --policy random", 0.5),
        ("FrozenLake-v1", 0.542026),
        ("FrozenLake-v1 --gamma 1 --env-arg is_slippery=false", 1),
        ("--policy left", "-inf"),
    ],
)
def test_flags_reach_the_planner(gridworld, arguments, value):
    assert gridworld.json(f"solve {arguments}")["start_value"] == pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize("legend", ["X=#", '{"X" = "#"}', '{"X": "#"}'])
def test_a_legend_and_a_sealed_room(gridworld, legend):
    Path("map.txt").write_text(". X S +1")
    data = gridworld.json(f"solve map.txt --legend '{legend}' --slip 0")
    assert data["values"] == ["-inf", 0, 0.96, 1]
    assert (data["policy"][2], np.shape(data["q"])) == (1, (4, 4))


def test_sweeps_are_shown_one_by_one(gridworld):
    first, second = gridworld.json("solve --sweeps 2")["sweeps"]
    assert (first[2], second[2]) == pytest.approx((-0.04, 0.752))
    assert "4 0.0000 -1.7500 -2.0000 -2.0000" in gridworld.rows(
        "solve corners --policy random --sweeps 2"
    )


def test_ties_are_shown_and_so_is_a_policy_that_ends(gridworld):
    assert "4 →↓ " in "\n".join(gridworld.rows("solve cliff"))
    assert "circle" not in gridworld.text("solve cliff")
    rows = gridworld.rows("solve FrozenLake-v1 --gamma 1")
    assert "3 ← H ←→ H" in rows
    assert any("circle" in row for row in rows)


def test_a_policy_can_be_typed_as_a_map_or_taken_from_json(gridworld):
    Path("arrows.txt").write_text("→ → right +1\n↑ # U -1\n^ < < <\n", encoding="utf-8")
    Path("best.json").write_text(gridworld.text("solve --json"))
    for file in ("arrows.txt", "best.json"):
        assert gridworld.json(f"solve --policy {file}")["start_value"] == pytest.approx(0.705308218)


@pytest.mark.parametrize("world", [*BUILT_INS, "large.toml", "Taxi-v4", "windy --actions 9"])
def test_output_fits_the_terminal(gridworld, world):
    Path("large.toml").write_text(maze(61, 61, seed=0).to_toml())
    lines = gridworld.text(f"solve {world}").splitlines()
    assert max(map(len, lines)) <= 80
    assert len(lines) < 100


def test_all_prints_every_cell(gridworld):
    assert sum(row.startswith("(") for row in gridworld.rows("solve four-rooms --all")) == 103


def test_an_ascii_terminal_gets_ascii_arrows(gridworld, monkeypatch):
    monkeypatch.setattr(sys, "stdout", terminal := io.TextIOWrapper(io.BytesIO(), "ascii"))
    gridworld.text("solve")
    printed = terminal.buffer.getvalue()
    assert b"1    ^   <   <   <" in printed
    assert b"\\u" not in printed


def test_solve_draws_figures_and_animations(gridworld):
    assert gridworld.run("solve --plot q.svg --figure q").err == "Saved q.svg\n"
    assert "0.61" in Path("q.svg").read_text()
    gridworld.text("solve --sweeps 2 --plot sweeps.gif")
    with Image.open("sweeps.gif") as film:
        assert film.n_frames == 3


def test_thresholds(gridworld):
    assert gridworld.json("thresholds")["thresholds"] == pytest.approx(CHANGES, abs=1e-6)
    assert "-0.044833 (3, 1) ↑ to ←" in gridworld.rows("thresholds")


def test_worlds(gridworld):
    assert [world["name"] for world in gridworld.json("worlds")] == [*BUILT_INS, *PROBLEMS]
    assert "GridWorld-DynaMaze-v0" in gridworld.text("worlds")
    assert "2 . # . -1" in gridworld.rows("worlds 4x3")


@pytest.mark.parametrize("spelling", ["UP", "north", "0", "↑"])
def test_a_policy_of_one_action_is_spelt_as_in_recordings(gridworld, spelling):
    assert gridworld.json(f"solve --policy {spelling}") == gridworld.json("solve --policy up")


@pytest.mark.parametrize("policy", ["", "--policy random"])
def test_each_sweep_solves_that_horizon(gridworld, policy):
    sweeps = gridworld.json(f"solve --sweeps 12 --all {policy}")["sweeps"]
    assert len(sweeps) == 12
    for k in 1, 2, 12:
        exact = gridworld.json(f"solve --horizon {k} {policy}")["values"]
        assert sweeps[k - 1] == pytest.approx(exact)


@pytest.mark.parametrize(
    ("flags", "title"),
    [
        ("--figure q", "Optimal q-values, γ = 1"),
        ("--sweeps 2 --policy random", "Values of the policy random after 2 sweeps"),
    ],
)
def test_a_figure_says_what_was_solved(gridworld, monkeypatch, flags, title):
    titles = []
    monkeypatch.setattr(plots, "save", lambda ax, path: titles.append(ax.get_title()))
    gridworld.text(f"solve --plot figure.png {flags}")
    assert titles == [title]


def test_gymnasiums_warnings_are_plain_text(gridworld, recwarn):
    assert "Warning: The environment Taxi-v3" in gridworld.run("solve Taxi-v3").err


def test_a_method_is_counted_as_the_textbook_counts_it(gridworld):
    assert "iteration" not in gridworld.text("solve")
    assert "takes 36 sweeps" in gridworld.text("solve --method value-iteration")
    both = gridworld.json("solve --convergence --tol 1e-3 --start-policy up")
    assert both["iterations"] == {"value-iteration": 20, "policy-iteration": 5}
    assert len(both["convergence"]) == 25
    rows = gridworld.rows("solve --convergence --method policy-iteration --start-policy optimal")
    assert "Policy iteration takes 1 iteration," in " ".join(rows)


@pytest.mark.parametrize(
    "line",
    [
        "solve --method policy-iteration --sweeps 2",
        "solve --method value-iteration --policy up",
        "solve --tol 0.1 --horizon 3",
        "solve --convergence --policy up",
        "solve --start-policy up",
        "solve --slip 0 --env-arg slip=0.1",
        "train --epsilon 0.1 --set epsilon=0.2",
        "compare --over seconds",
        "compare --gamma 0.5 --set gamma=0.9",
        "compare --metric regret --tolerance 1",
        "solve --sweeps 1e7 --all",
        "solve --step-reward 0.1 --horizon 1e13",
    ],
)
def test_flags_that_cannot_be_obeyed_are_refused(gridworld, line):
    status, out, _ = gridworld.run(line)
    assert (status, out) == (1, "")


@pytest.mark.parametrize(
    "line",
    ["solve --max-episode-steps 5", "thresholds --step-reward -1", "solve --cliff-reward -1"],
)
def test_a_world_flag_with_no_effect_is_pointed_out(gridworld, line):
    status, _, err = gridworld.run(line)
    assert (status, f"{line.split()[1]} has no effect" in err) == (0, True)

from pathlib import Path

import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_env import PROBLEMS

TRANSITIONS = """State,Action,Next state,Probability,Reward
home,wait,home,1,-1
home,go,$away$,1,-3
$away$,wait,$away$,1,-2
"""
LOG = "State,Action,Reward,NextState\nlow,charge,0,high\n" + "high,search,1,high\n" * 12
PLAIN = "--engine gymnasium"


@pytest.fixture
def named(gridworld):
    Path("t.csv").write_text(TRANSITIONS)
    return gridworld


def test_solve_prints_names_and_no_q_for_an_unavailable_action(named):
    rows = named.rows("solve t.csv --gamma 0.5")
    assert {"home -2 wait", "$away$ -4 wait", "home *-2 -5", "$away$ *-4 -"} <= set(rows)
    data = named.json("solve t.csv --gamma 0.5")
    assert (data["state_names"], data["action_names"]) == (["home", "$away$"], ["wait", "go"])
    assert data["q"][1][1] == "-inf"


def test_every_command_takes_a_list_of_transitions(named):
    assert "home go $away$ 1 -3" in named.rows("worlds t.csv --plot graph.svg")
    flags = f"--gamma 0.5 --max-episode-steps 5 {PLAIN}"
    learned = named.json(f"train t.csv {flags} --steps 3000 --log log.csv --plot learned.svg")
    assert learned["values"] == pytest.approx([-2, -4], abs=0.05)
    assert named.json("replay log.csv t.csv --gamma 0.5 --agent q-learning")["q"] == learned["q"]
    assert "QLearning" in named.text(f"compare t.csv {flags} --agents q-learning --steps 50")
    assert "$away$ wait -2 $away$" in " ".join(named.rows(f"train t.csv {flags} --trace"))
    assert (
        "--steps or --max-episode-steps"
        in named.run("train t.csv --episodes 1 --max-episode-steps -1").err
    )


def test_a_policy_by_name(named):
    Path("p.json").write_text('{"home": "go", "$away$": "wait"}')
    assert named.json("solve t.csv --gamma 0.5 --policy p.json")["values"] == pytest.approx(
        [-5, -4]
    )
    assert named.json("solve t.csv --gamma 0.5 --policy random")["values"][1] == pytest.approx(-4)


def test_a_log_is_solved_with_the_steps_behind_each_choice(gridworld):
    Path("log.csv").write_text(LOG)
    rows = gridworld.rows("solve log.csv --gamma 0.5")
    assert {"low *1 (1) -", "high - *2 (12)"} <= set(rows)
    assert "Of 2 choices, 1 rest on fewer than 10 steps" in " ".join(rows)
    assert gridworld.json("solve log.csv")["counts"] == [[1, 0], [0, 12]]


def test_a_log_is_replayed_in_its_own_states(gridworld):
    Path("log.csv").write_text(LOG)
    assert "give the log again" in gridworld.run("replay log.csv --agent q-learning").err
    assert "high - *1" in gridworld.rows("replay log.csv log.csv --agent q-learning --gamma 0")


def test_a_classic_problem_takes_its_keywords(gridworld):
    assert "50 0.4000 50" in gridworld.rows("solve gambler")
    assert gridworld.json("solve gambler --env-arg heads=0.25")["values"][50] == pytest.approx(0.25)
    assert "--env-arg" in gridworld.run("solve gambler --slip 0").err
    assert set(PROBLEMS) < {world["name"] for world in gridworld.json("worlds")}


def test_states_with_two_parts_are_printed_as_tables(gridworld):
    rows = gridworld.rows("solve blackjack")
    assert "usable ace: no" in rows
    assert "12 hit hit hit stick stick stick hit hit hit hit" in rows


@pytest.mark.parametrize("name", sorted(set(PROBLEMS) - {"car-rental"}))
def test_output_fits_the_terminal(gridworld, name):
    assert max(map(len, gridworld.text(f"solve {name}").splitlines())) <= 80


def test_grade_passes_only_the_right_table(gridworld):
    agent = ga.QLearning("4x3", seed=0, learning_rate=0.1, engine="gymnasium")
    ga.write_log(agent, "log.csv", 500)
    np.savetxt("q.csv", agent.q, delimiter=",")
    assert "PASSED" in gridworld.text("grade log.csv q.csv --learning-rate 0.1")
    status, out, _ = gridworld.run("grade log.csv q.csv --learning-rate 0.1 --gamma 0.9")
    assert (status, "FAILED" in out) == (1, True)

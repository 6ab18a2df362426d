from pathlib import Path

import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_agents import evaluate_policy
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
    for files in "log.csv", "log.csv log.csv":
        assert "high - *1" in gridworld.rows(f"replay {files} --agent q-learning --gamma 0")
    assert "does not fit 4x3" in gridworld.run("replay log.csv").err
    assert gridworld.run("replay log.csv 4x3").status == 1

    Path("4x3.csv").write_text("state,action,reward,next_state,terminated\n3,0,1,3,true\n")
    assert gridworld.json("replay 4x3.csv")["world"] == "4x3"
    assert "does not fit" not in gridworld.run("replay 4x3.csv --visits some").err


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("High,go,0,café", "'high' and 'High'"),
        ("high,go.,0,café", "'go' and 'go.'"),
        ("NA,go,0,café", "state 'NA' stands for a missing value"),
        ("high,#N/A,0,café", "action '#N/A' stands for a missing value"),
    ],
)
def test_a_slip_in_a_log_makes_no_new_state_or_action(gridworld, row, message):
    Path("log.csv").write_text(f"s,a,r,sp\nhigh,go,1,café\n{row}\n", encoding="utf-8")
    assert message in gridworld.run("solve log.csv").err


def test_names_in_a_log_that_look_the_same_are_the_same(gridworld):
    rows = "le café,a,1,1", "le\xa0cafe\u0301,A,3,\uff11", "1,a,0,NA"
    Path("log.csv").write_text("\n".join(["s,a,r,sp", *rows]), encoding="utf-8")
    solved = gridworld.json("solve log.csv")
    assert (solved["state_names"], solved["values"]) == ([1, "le café", "NA"], [0, 3, 0])


def test_a_value_that_no_return_bears_on_is_not_shown(gridworld):
    Path("t.csv").write_text("s,a,sp,p,r\nx,stay,x,1,1\nx,stop,end,1,0\ny,stop,end,1,5\n")
    rows = gridworld.rows("train t.csv --agent off-policy-monte-carlo --policy optimal --steps 200")
    assert [row for row in rows if row.startswith(("x ", "y "))] == ["y 5"]


def test_several_worlds_are_compared_as_each_is_alone(named):
    flags = "--agents q-learning,td --seeds 2 --steps 60 --checkpoints 2 --jobs 1"
    both = named.json(f"compare forest t.csv {flags} --out runs.csv")
    assert [world["settings"]["gamma"] for world in both["worlds"]] == [0.9, 0.99]
    assert both["summary"] == [
        {"world": world} | row
        for world in ("forest", "t.csv")
        for row in named.json(f"compare {world} {flags}")["summary"]
    ]
    assert Path("runs.csv").read_text().startswith("world,agent,seed,")
    assert named.text(f"compare forest t.csv {flags}").count("Gap after") == 2
    assert "already uses" in named.run(f"compare forest t.csv {flags} --out t.csv").err


def test_a_world_that_fails_does_not_cost_the_others_results(gridworld):
    status, out, err = gridworld.run(
        "compare forest CartPole-v1 4x3 --agents sarsa --steps 25 --jobs 1"
    )
    assert (status, out.count("Gap after")) == (1, 2)
    assert "Error: CartPole-v1: " in err


def test_the_return_printed_is_the_policys_with_no_time_limit(gridworld):
    learned = gridworld.json("train forest --steps 20 --max-episode-steps 3")
    exact = evaluate_policy("forest", learned["policy"])[0]
    assert learned["expected_return"] == pytest.approx(exact)
    assert gridworld.json("train cliff --steps 10")["expected_return"] is None
    assert "returns at most" in " ".join(gridworld.rows("train cliff --steps 10"))


def test_policy_iteration_says_where_it_starts(gridworld):
    rows = gridworld.rows("solve car-rental --env-arg capacity=3 --method policy-iteration")
    assert "from the action 0 everywhere" in " ".join(rows)


@pytest.mark.parametrize("world", ["forest", "GridWorld-Forest-v0", "t.csv"])
def test_any_problem_of_ours_takes_noise_and_says_so(named, world):
    quiet, noisy = (named.json(f"train {world} --steps 9 {x}") for x in ("", "--reward-noise 2"))
    assert noisy["settings"]["reward_noise"] == 2
    assert noisy["q"] != quiet["q"]
    assert "mean rewards" in named.run(f"solve {world} --reward-noise 2").err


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

import signal
from pathlib import Path

import pandas as pd
import pytest

import gridworld_agents as ga
from gridworld_agents.catalog import AGENTS
from gridworld_agents.cli.inputs.values import read_value
from gridworld_agents.cli.outputs.tables import setting
from gridworld_agents.experiments import gap
from gridworld_agents.parts.schedules import Schedule
from tests.recordings.conftest import TWO_EPISODES

PLAIN = "--engine gymnasium"


def test_train_is_the_agent_with_those_settings(gridworld):
    flags = "--seed 4 --gamma 0.9 --epsilon 0.3 --learning-rate 'Linear(1, 0.1, steps=500)'"
    data = gridworld.json(f"train --agent Sarsa --steps 1e3 {flags} --set initial-value=1 {PLAIN}")
    settings = {"epsilon": 0.3, "learning_rate": ga.Linear(1, 0.1, 500), "initial_value": 1}
    agent = ga.Sarsa("4x3", seed=4, gamma=0.9, engine="gymnasium", **settings).learn(1000)
    assert data["q"] == agent.q.tolist()
    assert data["gap"] == pytest.approx(gap("4x3", agent.policy, 0.9))


@pytest.mark.parametrize("name", ga.AGENTS)
def test_every_agent_trains_and_is_scored(gridworld, name):
    out = gridworld.text(f"train --agent {name} --steps 50 {PLAIN}")
    assert "Trained for 50 steps" in out
    assert ("Exact gap" in out or "Capped gap" in out) == ("policy=optimal" not in out)


def test_an_environment_without_a_table(gridworld):
    assert "gap" not in gridworld.json("train Blackjack-v1 --steps 50")


def test_the_trace_shows_one_episode_by_default(gridworld):
    rows = gridworld.rows("train --trace --learning-rate 0.5")
    first = rows[rows.index("step cell action reward next old target error size new") + 1]
    assert first.startswith("1 (1, 1)")
    assert first.endswith("0 -0.04 -0.04 0.5 -0.02")
    assert gridworld.json("train --trace")["trace"][-1]["next_cell"] == "end"


def test_resuming_equals_an_unbroken_run(gridworld):
    gridworld.text(f"train --agent sarsa --gamma 0.9 --steps 300 --save a.npz {PLAIN}")
    resumed = gridworld.json(f"train --resume a.npz --save a.npz --steps 200 {PLAIN}")
    assert (
        resumed["q"] == gridworld.json(f"train --agent sarsa --gamma 0.9 --steps 500 {PLAIN}")["q"]
    )
    assert resumed["settings"]["gamma"] == 0.9
    assert "saved with the agent Sarsa" in gridworld.run("train --resume a.npz --agent td").err
    assert "cannot change" in gridworld.run("train --resume a.npz --set initial_value=1").err


def test_ctrl_c_still_saves(gridworld, monkeypatch):
    def prepare(agent, steps):
        if agent.steps > 100:
            signal.raise_signal(signal.SIGINT)
        return steps

    monkeypatch.setattr(ga.QLearning, "prepare", prepare)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job has none.
    status, _, err = gridworld.run(f"train --steps 1e15 --save a.npz --log a.csv {PLAIN}")
    signal.signal(signal.SIGINT, usual)
    assert (status, "Interrupted" in err) == (130, True)
    assert ga.load("a.npz", "4x3").steps == len(pd.read_csv("a.csv")) > 100


def test_a_log_replays_to_the_same_table(gridworld):
    trained = gridworld.json("train cliff --steps 500 --log log.csv --trace")
    replayed = gridworld.json("replay log.csv cliff --agent q-learning --trace")
    assert (replayed["q"], replayed["trace"]) == (trained["q"], trained["trace"])


def test_train_draws_what_it_learned(gridworld):
    gridworld.text(f"train --steps 2 --plot a.html {PLAIN}")
    assert Path("a.html").read_text().count("data:image/png") == 3
    gridworld.text(f"train --steps 20 --plot a.svg {PLAIN}")
    assert "QLearning after 20 steps" in Path("a.svg").read_text()


def test_replay(gridworld):
    Path("two.txt").write_text(TWO_EPISODES)
    assert "3 -4.50 -3.50 31.33 100.00" in gridworld.rows("replay two.txt")
    assert gridworld.json("replay two.txt --visits first")["values"][2] == -2.5
    counted = gridworld.rows("replay two.txt --agent model-based --policy optimal")
    assert "(3, 3) right (4, 3) 1/3 0.3333 -1" in counted
    assert "give a policy" in gridworld.run("replay two.txt --agent q-learning").err
    assert "already uses" in gridworld.run("replay two.txt --save two.txt").err


def test_compare_is_a_sweep(gridworld):
    flags = f"--epsilon 0.1,0.5 --learning-rate 0.2 --seeds 2 --steps 300 --checkpoints 2 {PLAIN}"
    data = gridworld.json(f"compare --agents q-learning,sarsa {flags} --out runs.csv")
    agents, grid = [ga.QLearning, ga.Sarsa], {"epsilon": [0.1, 0.5]}
    settings = {"learning_rate": 0.2, "engine": "gymnasium"}
    frame = ga.sweep("4x3", agents, grid=grid, seeds=2, steps=300, checkpoints=2, **settings)
    pd.testing.assert_frame_equal(pd.read_csv("runs.csv"), frame, check_dtype=False)
    assert [row["mean"] for row in data["summary"]] == ga.summarize(frame)["mean"].tolist()


def test_compare_prints_the_five_control_agents(gridworld):
    lines = gridworld.text(f"compare --seeds 2 --steps 100 --checkpoints 1 {PLAIN}").splitlines()
    agents = [line.split()[0] for line in lines if "%" in line][1:-1]
    assert agents == ["QLearning", "Sarsa", "MonteCarloControl", "ModelBased", "Reinforce"]
    assert max(map(len, lines)) <= 80


def test_compare_scores_prediction_by_its_error(gridworld):
    out = gridworld.text(f"compare --agents td,sarsa --seeds 1 --steps 100 --plot a.png {PLAIN}")
    assert "Value error after 100 steps" in out
    assert "Gap after 100 steps" in out
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


def test_every_default_can_be_typed_as_it_is_printed():
    for cls in AGENTS.values():
        for declared in cls.declared_settings().values():
            if isinstance(declared.default, Schedule):
                assert read_value(setting(declared.default)) == declared.default


def test_epsilon_makes_sarsa_epsilon_greedy_and_may_be_a_fraction(gridworld):
    used = gridworld.json(f"train --agent sarsa --epsilon 1/4 --steps 1 {PLAIN}")["agent_settings"]
    assert (used["exploration"], used["epsilon"]) == ("epsilon-greedy", 0.25)
    assert "not '1/0'" in gridworld.run("train --epsilon 1/0").err


def test_compare_reports_the_gamma_that_it_used(gridworld):
    line = f"compare --agents sarsa --seeds 1 --steps 10 {PLAIN} --set gamma=0.9"
    assert gridworld.text(line) == gridworld.text(line.replace("--set gamma=", "--gamma "))
    assert "optimal play" not in gridworld.text(line + ",0.5")


def test_compare_sets_only_what_agents_take(gridworld):
    assert "has no setting 'seeds'" in gridworld.run("compare --set seeds=3").err


def test_a_prediction_agent_asks_for_a_policy_where_there_is_no_optimum(gridworld):
    assert "Try --policy random" in gridworld.run("train Blackjack-v1 --agent td").err


OWN = """
def train(env, seed):
    env.reset(seed=seed)
    yield {policy!r}
    while True:
        if any(env.step(0)[2:4]):
            env.reset()
"""


def test_compare_scores_functions_from_files(gridworld):
    Path("good.py").write_text(OWN.format(policy=ga.value_iteration("4x3").policy.tolist()))
    Path("bad.py").write_text(OWN.format(policy=[3] * 12))
    line = "compare --agents good.py:train,bad.py:train --steps 50 --seeds 2 --jobs 1"
    solved = {row["agent"]: row["solved"] for row in gridworld.json(line)["summary"]}
    assert solved == {"good.py:train": 1, "bad.py:train": 0}


def test_compare_by_episodes_resumes_from_a_folder(gridworld):
    line = f"compare --agents sarsa --episodes 4 --checkpoints 2 --seeds 2 --resume runs {PLAIN}"
    first = gridworld.text(f"{line} --metric episode_return")
    assert "Episode return after 4 episodes" in first
    kept = {file: file.stat().st_mtime_ns for file in Path("runs").rglob("*")}
    assert gridworld.text(f"{line} --metric episode_return") == first
    assert kept
    assert kept == {file: file.stat().st_mtime_ns for file in Path("runs").rglob("*")}


def test_small_rewards_do_not_make_a_run_solved(gridworld):
    Path("small.txt").write_text(". . . +0.001\n. # . -0.001\nS . . .")
    line = f"compare small.txt --step-reward -0.00004 --agents q-learning --steps 3 {PLAIN}"
    assert gridworld.json(f"{line} --checkpoints 1")["summary"][0]["solved"] < 0.5


def test_replay_gives_no_policy_that_nobody_gave(gridworld):
    Path("two.txt").write_text(TWO_EPISODES)
    assert "policy" not in gridworld.json("replay two.txt")
    assert "give --policy" in gridworld.run("replay two.txt --plot a.png --figure policy").err
    assert not Path("a.png").exists()


def test_a_trace_names_its_convention_and_shows_a_policy_gradient(gridworld):
    assert "An exit has one q" in gridworld.text("train --trace --set exit_actions=one")
    line = "train --trace --agent actor-critic --steps 1"
    (update,) = gridworld.json(line)["trace"]
    rows = gridworld.rows(line)
    heading = rows.index("Episode 1") + 1
    assert rows[heading].endswith("old θ new θ old π new π")
    shown = [float(number) for number in rows[heading + 1].split()[-4:]]
    assert shown == pytest.approx([0, update["new_theta"], 0.25, update["new_chance"]], abs=1e-3)


def test_tuned_agents_say_that_they_are(gridworld):
    compared = gridworld.text("compare --agents sarsa --tuned --seeds 2 --steps 100 --jobs 1")
    assert "Sarsa (tuned)" in compared
    trained = gridworld.text("train --agent sarsa --tuned --steps 20 --trace")
    assert "not the book's" in trained
    assert "  scout\n" in trained
    assert "scout" not in gridworld.text("train --agent sarsa --steps 20 --trace")

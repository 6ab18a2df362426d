"""A trace against the calculation that a student would make from its steps."""

import re
from collections import defaultdict

import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_agents.cli import main

ACTIONS = ["up", "right", "down", "left"]
EXITS = "(4, 3)", "(4, 2)"


def on_paper(steps, exits_have_one_q):
    """The new q after each step of Q-learning with α = 0.5 and γ = 1."""
    q = defaultdict(float)
    for cell, action, reward, after in steps:
        options = ["exit"] if exits_have_one_q and after in EXITS else ACTIONS
        future = 0 if after == "end" else max(q[after, option] for option in options)
        q[cell, action] += 0.5 * (float(reward) + future - q[cell, action])
        yield q[cell, action]


@pytest.mark.parametrize(("convention", "note"), [("one", "has one q"), ("each", "its own q")])
def test_q_learning_matches_paper_in_every_seed(convention, note):
    settings = {"exit_actions": "one"} if convention == "one" else {}
    for seed in range(30):
        agent = ga.QLearning("4x3", seed=seed, learning_rate=0.5, engine="gymnasium", **settings)
        trace = ga.trace(agent, episodes=6)
        steps = trace[["cell", "action", "reward", "next_cell"]].to_numpy()
        assert list(trace["new_value"]) == pytest.approx(list(on_paper(steps, convention == "one")))
    assert note in trace.attrs["note"]


def test_the_printed_trace_matches_paper(capsys):
    with pytest.raises(SystemExit):
        main("train --learning-rate 0.5 --episodes 6 --trace --set exit_actions=one".split())  # noqa: SIM905
    row = r"^ *\d+ (\(.*?\)) +(\w+) +(\S+) (\(.*?\)|end) .* (\S+)$"
    rows = re.findall(row, capsys.readouterr().out, re.MULTILINE)
    assert [action for _, action, *_ in rows].count("exit") == 6
    by_hand = list(on_paper([each[:4] for each in rows], True))
    assert [float(each[4]) for each in rows] == pytest.approx(by_hand, abs=1e-4)


def test_reinforces_theta_and_chances_match_paper():
    agent = ga.Reinforce("4x3", seed=1, learning_rate=0.1, baseline=False, reward_to_go=False)
    theta = defaultdict(lambda: np.zeros(4))

    def chances(preferences):
        return np.exp(preferences) / np.exp(preferences).sum()

    for _, steps in ga.trace(agent, episodes=4).groupby("episode"):
        old = {cell: theta[cell] for cell in steps["cell"]}
        pairs = list(zip(steps["cell"], map(ACTIONS.index, steps["action"]), strict=True))
        for cell, action in pairs:
            slope = np.eye(4)[action] - chances(old[cell])
            theta[cell] = theta[cell] + 0.1 * steps["reward"].sum() * slope
        by_hand = [
            [old[cell][a], theta[cell][a], chances(old[cell])[a], chances(theta[cell])[a]]
            for cell, a in pairs
        ]
        shown = steps[["old_theta", "new_theta", "old_chance", "new_chance"]].to_numpy()
        assert shown == pytest.approx(np.array(by_hand))

import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_agents.recordings import count_model
from gridworld_env import MDP, make_env

ROBOT = """State,Action,Reward,NextState
low,charge,0,high
high,search,1,high
high,search,3,high
high,search,-4,low
low,search,5,flat
"""


def test_chances_are_shares_and_rewards_are_means(saved):
    mdp, counts, steps, episodes = count_model(saved(ROBOT))
    assert (mdp.state_names, mdp.action_names) == (("low", "high", "flat"), ("charge", "search"))
    assert counts.tolist() == [[1, 1], [0, 3], [0, 0]]
    assert np.array_equal(mdp.available, counts > 0)
    assert mdp.outcomes(1, 1) == [(2 / 3, 1, 2, False), (1 / 3, 0, -4, False)]
    assert mdp.outcomes(0, 1) == [(1, 2, 5, True)]
    assert (steps, episodes, mdp.start.tolist()) == (5, 1, [1, 0, 0])


@pytest.mark.parametrize(
    "text",
    [
        "s,a,r,sp\n1,1,0,2\n2,1,1,2\n",
        "s;a;r;sp\n10;1;1,0;10\n9;1;0;10\n",
        "state,action,reward,next state\n(0, 1),go,0,(-1, 1)\n(-1,1),exit,1,(-1,1)\n",
    ],
)
def test_a_log_needs_no_world_and_no_end_column(saved, text):
    solution = ga.value_iteration(ga.estimate_mdp(saved(text)), gamma=0.5)
    assert solution.values == pytest.approx([1, 2])


def test_an_end_column_stops_the_return(saved):
    mdp = ga.estimate_mdp(saved("s,a,r,sp,done\nx,go,1,x,yes\n"), gamma=0.5)
    assert ga.value_iteration(mdp).values.tolist() == [1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ROBOT.partition("\n")[2], "has no header"),
        ("1 1 0 2\n2 1 1 2\n", "has no header"),
        ("s,a,sp,p,r\n0,0,0,1,1\n", "a list of transitions"),
        ("s,r,sp\n0,1,0\n", "line 2: the action is missing"),
        ("(1, 1) -1, (4, 3) 1", "need their world"),
    ],
)
def test_the_cause_is_named(saved, text, message):
    with pytest.raises(ValueError, match=message):
        ga.estimate_mdp(saved(text))


def test_with_a_world_the_estimate_has_its_indices():
    log = ga.record(ga.TDPrediction("4x3", policy="random", seed=0, engine="gymnasium"), 20_000)
    estimate = ga.estimate_mdp(log, "4x3")
    assert estimate.state_name(8) == "(1, 1)"
    assert ga.gap("4x3", ga.value_iteration(estimate).policy) < 0.05


def test_a_log_with_no_world_is_replayed_in_its_own_estimate(saved):
    mdp = ga.estimate_mdp(path := saved(ROBOT))
    agent, updates = ga.replay(path, ga.QLearning, env=mdp, learning_rate=1, trace=True)
    assert agent.q[mdp.state("low"), mdp.action("search")] == 5
    assert updates.iloc[-1][["cell", "action", "next_cell"]].tolist() == ["low", "search", "end"]


def test_an_unavailable_action_is_refused_by_name(saved):
    mdp = ga.estimate_mdp(saved(ROBOT))
    with pytest.raises(ValueError, match="line 2: action 'charge' in state 'high' is not avail"):
        ga.replay(saved("s,a,r,sp\nhigh,charge,0,low\n"), ga.QLearning, env=mdp)


def test_names_that_are_numbers_are_not_taken_for_indices(saved):
    mdp = MDP.from_table({s: {1: [(1, 2, s, False)], 2: [(1, 1, 0, False)]} for s in (1, 2)})
    agent = ga.replay(
        saved("s,a,r,sp\n1,1,7,2\n"), ga.QLearning, env=make_env(mdp), learning_rate=1
    )
    assert agent.q.tolist() == [[7, 0], [0, 0]]

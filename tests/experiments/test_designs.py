"""Sweeps by episode, over worlds, with metrics, with a horizon, and in a world that changes."""

import math
from functools import partial

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import gridworld_agents as ga
from gridworld_env import MDP, World, coordinates, load_world, make_env, one_hot

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
quick = partial(ga.sweep, seeds=2, checkpoints=2, engine="gymnasium")
line = partial(World.from_text, slip=0, step_reward=-1, reward_timing="entry")


def always(action, n_states):
    def train(env):
        yield [action] * n_states
        while True:
            env.reset()
            while not any(env.step(action)[2:4]):
                pass

    return train


@pytest.mark.parametrize("engine", ["gymnasium", "compiled"])
def test_checkpoints_count_episodes(engine):
    frame = quick("4x3", ga.QLearning, episodes=6, checkpoints=[0, 2, 3], engine=engine)
    assert frame["episode"].tolist() == frame["episodes"].tolist() == [0, 2, 3, 6] * 2
    earlier, last = (ga.QLearning("4x3", seed=1).learn(episodes=n) for n in (3, 6))
    row = frame.iloc[-1]
    assert (row["step"], row["gap"]) == (last.steps, ga.gap(last))
    assert row["episode_length"] == (last.steps - earlier.steps) / 3
    assert row["episode_return"] == (last.total_return - earlier.total_return) / 3


def test_episodes_of_an_environment_that_cannot_be_resumed():
    env = gym.wrappers.RecordEpisodeStatistics(make_env("4x3"))
    for row in quick(env, ga.Sarsa, episodes=4).itertuples():
        assert row.step == ga.Sarsa(env, seed=row.seed).learn(episodes=row.episode).steps


@pytest.mark.parametrize("agent", [ga.QLearning, always(3, 12)])
def test_steps_cap_a_run_by_episodes(agent):
    frame = ga.sweep("4x3", agent, seeds=1, episodes=1000, steps=50, max_episode_steps=-1)
    assert frame["step"].tolist() == [50] * 10
    assert frame["episode_length"].isna().all()


def test_each_world_is_swept_over_the_settings_that_it_has():
    frame = quick(["cliff", "Taxi-v4"], ga.Sarsa, grid={"slip": [0, 0.2]}, steps=200)
    summary = ga.summarize(frame)
    assert summary["world"].tolist() == ["cliff", "cliff", "Taxi-v4"]
    assert summary["slip"].tolist() == pytest.approx([0, 0.2, math.nan], nan_ok=True)
    alone = quick(load_world("cliff", slip=0.2), ga.Sarsa, steps=200)
    assert frame["regret"][frame["slip"] == 0.2].tolist() == alone["regret"].tolist()


@pytest.mark.parametrize(
    ("source", "settings"),
    [
        ("GridWorld-4x3-v0", {"step_reward": -1}),
        ("FrozenLake-v1", {"is_slippery": False}),
        ("gambler", {"heads": 0.25}),
    ],
)
def test_a_worlds_settings_can_be_fixed(source, settings):
    expected = quick(make_env(source, **settings), ga.Sarsa, steps=100)
    pd.testing.assert_frame_equal(quick(source, ga.Sarsa, steps=100, **settings), expected)


def test_labelled_worlds_may_differ_in_how_they_are_scored():
    frame = quick({"grid": "4x3", "cards": "Blackjack-v1"}, ga.Sarsa, steps=20, sampled_episodes=2)
    assert ga.summarize(frame)["metric"].tolist() == ["gap", "sampled_return"]


def test_metrics_are_nan_for_an_agent_that_lacks_what_they_read():
    frame = quick("4x3", [ga.Sarsa, ga.Reinforce], steps=200, metrics={"q": lambda a: a.q[8, 0]})
    assert frame["q"][3] == ga.Sarsa("4x3", seed=1, engine="gymnasium").learn(200).q[8, 0]
    assert frame["q"][4:].isna().all()
    with pytest.warns(RuntimeWarning, match="'q' is NaN throughout"):
        quick("4x3", ga.Sarsa, steps=2, metrics={"q": lambda agent: agent.qq})


def test_a_value_for_an_optional_part_goes_to_the_agents_that_use_it():
    agents = [ga.Sarsa, ga.SarsaLambda, ga.NeuralSarsa]
    grid = {"trace_decay": [0.5], "hidden": [4]}
    summary = ga.summarize(quick("4x3", agents, grid=grid, steps=10))
    assert summary["trace_decay"].notna().tolist() == [False, True, False]
    assert summary["hidden"].notna().tolist() == [False, False, True]


# Staying pays 1. Leaving pays nothing, and leads to a state that pays 3 for ever.
PATIENCE = MDP.from_table(
    {
        0: {0: [(1.0, 0, 1, False)], 1: [(1.0, 1, 0, False)]},
        1: {0: [(1.0, 1, 3, False)], 1: [(1.0, 1, 3, False)]},
    },
    start=0,
)


@pytest.mark.parametrize(("horizon", "stays", "leaves"), [(1, 0, 1), (4, 9 - 4, 0)])
def test_regret_over_a_horizon(horizon, stays, leaves):
    agents = {"stays": always(0, 2), "leaves": always(1, 2)}
    frame = ga.sweep(PATIENCE, agents, seeds=1, episodes=10, checkpoints=1, horizon=horizon)
    assert frame["regret"].tolist() == [10 * stays, 10 * leaves]


@pytest.mark.parametrize("engine", ["gymnasium", "auto"])
def test_an_agents_regret_over_a_horizon_is_the_reward_that_it_missed(engine):
    frame = quick(PATIENCE, ga.QLearning, episodes=20, checkpoints=1, horizon=4, engine=engine)
    assert frame["regret"].tolist() == pytest.approx((20 * (9 - frame["episode_return"])).tolist())
    assert frame["regret"].min() > 0


@pytest.mark.parametrize("length", [{"steps": 8}, {"episodes": 4}])
def test_a_policy_is_scored_against_the_world_in_force(length):
    """Going right is best until the exits swap, and then loses 10 in each episode."""
    changes = {next(iter(length.values())) // 2: "+10 . S . +0"}
    world = line("+0 . S . +10")
    frame = ga.sweep(world, always(1, 5), seeds=1, checkpoints=4, changes=changes, **length)
    assert frame["gap"].tolist() == [0, 0, 10, 10]
    assert frame["regret"].tolist() == [0, 0, 10, 20]


@pytest.mark.parametrize("engine", ["gymnasium", "auto"])
def test_an_agents_steps_are_priced_where_they_were_taken(engine):
    changes = {150: {"step_reward": -2}}
    frame = quick("4x3", ga.QLearning, seeds=1, steps=400, changes=changes, engine=engine)
    agent, after = ga.QLearning("4x3", seed=0).learn(150), load_world("4x3", step_reward=-2)
    counts, agent.env = agent.visit_counts.copy(), after
    agent.learn(250)
    regret = ga.Scorer("4x3").regret(counts) + ga.Scorer(after).regret(agent.visit_counts - counts)
    assert frame["regret"].iloc[-1] == pytest.approx(regret)
    assert frame["gap"].iloc[-1] == ga.gap(after, agent.policy)


def reverse(env):
    return gym.wrappers.TransformObservation(env, lambda s: 11 - s, env.observation_space)


def test_scores_survive_an_encoding_of_ones_own():
    frame = quick(reverse(make_env("4x3")), ga.Sarsa, seeds=1, steps=500, checkpoints=1)
    agent = ga.Sarsa(reverse(make_env("4x3")), seed=0).learn(500)
    assert frame["gap"].item() == ga.gap("4x3", agent.policy[::-1])
    assert frame["regret"].item() == pytest.approx(
        ga.Scorer("4x3").regret(agent.visit_counts[::-1])
    )


@pytest.mark.parametrize("wrap", [one_hot, coordinates, reverse])
def test_outside_code_and_networks_are_scored_exactly_under_an_encoding(wrap):
    def train(env):
        yield lambda observation: 0
        yield from (None for _ in always(0, 12)(env))

    frame = quick(wrap(make_env("4x3")), [train, ga.NeuralQLearning], steps=50)
    plain = ga.sweep("4x3", always(0, 12), seeds=2, steps=50, checkpoints=2)
    assert frame["regret"][:4].tolist() == plain["regret"].tolist()
    assert frame["gap"][:4].tolist() == [ga.gap("4x3", np.zeros(12, int))] * 4
    assert (frame[["gap", "regret"]][4:] > 0).all(axis=None)


def test_a_wrapper_that_holds_a_file_is_used_in_place(tmp_path):
    with (tmp_path / "log").open("w") as file:
        env = gym.wrappers.RecordEpisodeStatistics(make_env("4x3"))
        expected = quick(env, ga.Sarsa, steps=100)
        env.file = file
        pd.testing.assert_frame_equal(quick(env, ga.Sarsa, steps=100, n_jobs=2), expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"source": []}, "worlds must hold at least one"),
        ({"source": ["4x3", "4x3"]}, "worlds must not repeat"),
        ({"grid": {"slipp": [0]}}, "Did you mean 'slip'"),
        ({"grid": {"slip": [2]}}, "slip"),
        ({"episodes": 5, "checkpoints": [6]}, "past episodes=5"),
        ({"metrics": {"gap": len}}, "no metric can be named 'gap'"),
        ({"metrics": [len]}, "metrics must be a dict"),
        ({"metrics": {"q": lambda agent: agent.q}}, "'q' must give one number"),
        ({"changes": {100: "4x3"}}, "not before steps=100"),
        ({"changes": {5: "cliff"}}, "change at 5 has the observation_space"),
        ({"changes": {5: {"gamma": 0.5}}}, "gamma is the agent's"),
        ({"horizon": 5, "max_episode_steps": 9}, "leave out max_episode_steps"),
        ({"horizon": 5, "source": "Blackjack-v1"}, "no table"),
        ({"backend": "mpi"}, "'threads'.*not 'mpi'"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        quick(**{"source": "4x3", "agents": ga.Sarsa, "steps": 100} | arguments)

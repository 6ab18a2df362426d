"""Logs are read a piece at a time. Where the pieces are cut must not matter."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import gridworld_agents as ga
from gridworld_agents.recordings import count_model, logs, reading
from gridworld_env import make_env


@pytest.fixture(scope="module")
def log():
    agent = ga.QLearning(make_env("4x3", max_episode_steps=6), seed=0, engine="gymnasium")
    return ga.record(agent, 150)


def in_pieces(monkeypatch, characters, rows):
    monkeypatch.setattr(reading, "BLOCK", characters)
    monkeypatch.setattr(logs, "PIECE", rows)


@pytest.mark.parametrize("characters", [60, 300])
@pytest.mark.parametrize("interleaved", [False, True])
def test_pieces_give_the_whole_logs_result(log, saved, monkeypatch, characters, interleaved):
    rows = log.assign(note="two\nlines", episode="run " + log["episode"].astype(str))
    if interleaved:
        rows = rows.iloc[log.groupby("episode").cumcount().argsort(kind="stable")]
    path = saved(rows.to_csv(index=False))
    wanted = ga.replay(log, ga.Sarsa), count_model(log)
    in_pieces(monkeypatch, characters, 20)
    agent, model = ga.replay(path, ga.Sarsa), count_model(path)
    assert np.array_equal(agent.q, wanted[0].q)
    assert (agent.steps, agent.episodes) == (wanted[0].steps, wanted[0].episodes)
    assert (model.mdp.start == wanted[1].mdp.start).all()
    assert model.episodes == log["episode"].max()


@pytest.mark.parametrize("fault", ["99,8,9,0,8,0,1", "99,8,0,0,8,0,1,1"])
def test_a_late_fault_is_found_before_anything_is_learned(log, saved, monkeypatch, fault):
    in_pieces(monkeypatch, 200, 20)
    agent = ga.QLearning("4x3")
    with pytest.raises(ValueError, match="line 152"):
        ga.replay(saved(log.assign(chance=1).to_csv(index=False) + fault), agent)
    assert agent.steps == 0


def test_memory_does_not_grow_with_the_rows(saved, monkeypatch):
    in_pieces(monkeypatch, 100_000, 5000)

    def peak(rows):
        path = saved("state,action,reward,next_state\n" + "1,0,0.5,1\n" * rows)
        tracemalloc.start()
        assert count_model(path).steps == rows
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(40_000) + 1_000_000 > peak(200_000)


def test_a_frame_may_have_any_index(log):
    pd.testing.assert_frame_equal(
        ga.read_episodes(log.set_axis(["x"] * 150)), ga.read_episodes(log)
    )

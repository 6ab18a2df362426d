import tracemalloc

import numpy as np
import pandas as pd
import pytest

import gridworld_agents as ga
from gridworld_agents.recordings import read_episodes, record, trace, traces, watching, write_log
from gridworld_env import MDP, load_world, make_env

WORLD = load_world("4x3")


def plain(cls, env="4x3", **settings):
    return cls(env, seed=3, engine="gymnasium", **settings)


def test_a_trace_can_be_checked_by_hand_and_changes_nothing():
    agent = plain(ga.QLearning, learning_rate=0.5, gamma=0.9)
    updates = trace(agent, 300)
    states = {str(WORLD.cell(state)): state for state in range(12)}
    q = np.zeros((12, 4))
    for row in updates.itertuples():
        entry = states[row.cell], WORLD.action_names.index(row.action)
        future = 0 if row.next_cell == "end" else q[states[row.next_cell]].max()
        assert (row.old_value, row.target) == (q[entry], row.reward + 0.9 * future)
        assert (row.td_error, row.step_size) == (row.target - row.old_value, 0.5)
        q[entry] += 0.5 * row.td_error
        assert row.new_value == q[entry]
    assert updates["step"].tolist() == list(range(1, 301))
    assert (updates["next_cell"] == "end").sum() == agent.episodes > 0
    assert np.array_equal(q, plain(ga.QLearning, learning_rate=0.5, gamma=0.9).learn(300).q)


def test_a_monte_carlo_trace_has_the_returns_as_targets():
    updates = trace(plain(ga.MonteCarloPrediction, policy="random"), episodes=1)
    assert np.allclose(updates["target"], updates["reward"][::-1].cumsum()[::-1])


def test_an_agent_without_updates_has_no_trace():
    with pytest.raises(ValueError, match="makes no updates"):
        trace(plain(ga.ModelBased), 10)


@pytest.mark.parametrize("env", ["4x3", "Blackjack-v1"])
def test_the_file_and_the_frame_hold_the_same_steps(tmp_path, env):
    write_log(plain(ga.Sarsa, env), tmp_path / "log.csv", 300)
    frame = record(agent := plain(ga.Sarsa, env), 300)
    pd.testing.assert_frame_equal(read_episodes(tmp_path / "log.csv", env), frame)
    assert frame["terminated"].sum() == agent.episodes


def test_split_runs_number_their_episodes_as_one_run():
    agent = plain(ga.QLearning)
    split = pd.concat([record(agent, 101), record(agent, 99)], ignore_index=True)
    pd.testing.assert_frame_equal(split, record(plain(ga.QLearning), 200))


def test_writing_a_log_needs_no_memory_for_its_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "ROWS", 200)

    def peak(steps):
        tracemalloc.start()
        write_log(plain(ga.QLearning), tmp_path / "log.csv", steps)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(1000) + 100_000 > peak(6000)


class Stops(ga.QLearning):
    error = KeyboardInterrupt

    def prepare(self, steps):
        if self.steps == 100:
            raise self.error
        return min(steps, 100 - self.steps)


def test_ctrl_c_keeps_the_rows_so_far(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        write_log(plain(Stops), tmp_path / "log.csv", 1000)
    assert len(read_episodes(tmp_path / "log.csv")) == 100


def test_a_failure_leaves_the_earlier_log(tmp_path, monkeypatch):
    monkeypatch.setattr(Stops, "error", RuntimeError)
    (path := tmp_path / "log.csv").write_text("earlier")
    with pytest.raises(RuntimeError):
        write_log(plain(Stops), path, 1000)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("cls", [ga.QLearning, ga.Reinforce])
def test_compiled_watchers_see_what_plain_ones_do(cls, tmp_path):
    seen = []
    agent = cls("4x3", seed=3, engine="compiled")
    with watching.logging_to(tmp_path / "log.csv", agent) as logger:
        agent.learn(40_000, watcher=traces.Together(traces.Tracer(agent, seen.append), logger))
    wanted = trace(plain(cls), 1000)
    pd.testing.assert_frame_equal(pd.DataFrame(seen[: len(wanted)]), wanted)
    log = read_episodes(tmp_path / "log.csv")
    pd.testing.assert_frame_equal(log[:1000], record(plain(cls), 1000))
    assert len(log) == 40_000


def test_a_step_may_bring_any_number_of_updates():
    class Repeats(ga.QLearning):
        def update(self, step):
            for _ in range(40_000):
                self.move_toward(step, 1.0)

    assert len(trace(Repeats("4x3", engine="compiled"), 2)) == 80_000


def test_a_log_has_each_actions_chance():
    agent = plain(ga.QLearning, epsilon=0.2, learning_rate=0)
    agent.q = np.tile([1.0, 0, 0, 0], (12, 1))
    log = record(agent, 200)
    assert np.allclose(log["chance"], np.where(log["action"] == 0, 0.85, 0.05))


@pytest.mark.parametrize("cls", [ga.Reinforce, ga.ActorCritic])
def test_a_policy_gradients_trace_shows_theta_and_the_chance(cls):
    bandit = MDP.from_table([2 * [[(1, 0, 2, True)]]])
    row = trace(plain(cls, bandit, learning_rate=0.5), 1).iloc[0]
    assert row[["old_theta", "new_theta", "old_chance"]].tolist() == [0, 0.5 * 2 * 0.5, 0.5]
    assert row["new_chance"] == pytest.approx(1 / (1 + np.exp(-1)))
    assert (row["old_value"], row["target"]) == (0, 2)


@pytest.mark.parametrize("convention", ["each", "one"])
def test_a_trace_says_which_exit_convention_is_in_force(convention):
    updates = trace(plain(ga.QLearning, exit_actions=convention), episodes=3)
    assert updates.attrs["exit_actions"] == convention
    assert set(updates.query("next_cell == 'end'")["action"] == "exit") == {convention == "one"}


def test_vectors_are_traced_as_they_are():
    updates = trace(ga.NeuralSarsa("CartPole-v1", seed=0), 5)
    assert updates["cell"][1:].tolist() == updates["next_cell"][:-1].tolist()
    assert updates["cell"][0].count(",") == 3


def test_logs_use_names_and_keep_them_text(tmp_path):
    ways = {"go, fast": [(1, "=1+1", 1, False)], "stay": [(1, ("a", 2), 0, False)]}
    env = make_env(MDP.from_table({"=1+1": ways, ("a", 2): ways}), max_episode_steps=5)
    write_log(plain(ga.Sarsa, env), path := tmp_path / "log.csv", 40)
    frame = record(plain(ga.Sarsa, env), 40)
    assert set(frame["state"]) == set(ga.estimate_mdp(path).state_names) == {"=1+1", ("a", 2)}
    assert ",=" not in path.read_text()
    pd.testing.assert_frame_equal(read_episodes(path, env), frame)

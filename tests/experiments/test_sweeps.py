import math
import os
import subprocess
import sys
from functools import partial

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import gridworld_agents as ga
from gridworld_agents.experiments import Scorer, gap, jobs
from gridworld_env import World
from gridworld_env.sources import make_env
from tests.learners.helpers import plain_python

# Plain Python spares these tests the compiling of agents other than Q-learning.
quick = partial(ga.sweep, seeds=2, steps=300, checkpoints=2, engine="gymnasium")


def test_every_row_is_what_that_agent_does_alone():
    grid = {"learning_rate": [0.05, 0.2], "gamma": [0.9, 1.0]}
    frame = ga.sweep("GridWorld-4x3-v0", [ga.QLearning], grid=grid, seeds=[3, 1], steps=9000,
                     checkpoints=3, epsilon=0.3)  # fmt: skip
    assert list(frame) == [
        *("agent", "learning_rate", "gamma", "seed", "step", "gap", "scaled_gap", "regret"),
        *("value_error", "scaled_value_error", "episodes", "episode_return"),
    ]
    assert len(frame) == 4 * 2 * 3
    assert frame["seed"].tolist()[:6] == [3, 3, 3, 1, 1, 1]
    assert frame.attrs == {"interrupted": False, "failures": []}
    for row in frame.itertuples():
        settings = {"learning_rate": row.learning_rate, "gamma": row.gamma, "epsilon": 0.3}
        agent = ga.QLearning("4x3", seed=row.seed, **settings).learn(row.step - 3000)
        episodes, total = agent.episodes, agent.total_return
        agent = ga.QLearning("4x3", seed=row.seed, **settings).learn(row.step)
        assert row.gap == gap("4x3", agent.policy, row.gamma)
        assert row.episodes == agent.episodes
        assert row.episode_return == (agent.total_return - total) / (agent.episodes - episodes)
        errors = np.delete(agent.values - ga.value_iteration("4x3", row.gamma).values, 5)
        assert row.value_error == pytest.approx(np.sqrt(np.mean(errors**2)), abs=1e-7)


def test_regret_is_the_running_sum_over_the_steps():
    best, costs = ga.value_iteration("4x3"), []

    class Accountant(ga.Watcher):
        def stepped(self, step):
            costs.append(best.values[step.state] - best.q[step.state, step.action])

    ga.Sarsa("4x3", seed=0).learn(300, watcher=Accountant())
    regrets = quick("4x3", ga.Sarsa, seeds=1)["regret"]
    assert regrets.tolist() == pytest.approx([sum(costs[:150]), sum(costs)])


def test_engines_and_kinds_of_source_give_one_frame():
    expected = quick("GridWorld-4x3-v0", ga.QLearning, engine="compiled")
    env = gym.make("GridWorld-4x3-v0")
    for source in "4x3", env, env.unwrapped.world:
        with plain_python():
            pd.testing.assert_frame_equal(quick(source, "q-learning"), expected, check_exact=True)
    assert env.unwrapped.s == -1  # The caller's environment was not used.


def test_checkpoints_do_not_disturb_a_run_that_cannot_be_resumed():
    env = gym.wrappers.RecordEpisodeStatistics(make_env("4x3"))
    frame = quick(env, ga.MonteCarloControl, checkpoints=[0, 7, 100])
    assert frame["step"].tolist() == [0, 7, 100, 300] * 2
    for row in frame.itertuples():
        agent = ga.MonteCarloControl(env, seed=row.seed).learn(row.step)
        assert row.value_error == Scorer(env).value_error(agent.values)
        assert row.regret == Scorer(env).regret(agent.visit_counts)


def test_a_callback_gets_exact_scores_there_too():
    env, seen = gym.wrappers.RecordEpisodeStatistics(make_env("4x3")), []
    agent = ga.QLearning(env, seed=0)
    agent.learn(10, callback=lambda it: seen.append((ga.gap(it), it.regret)), every=10)
    assert seen == [(ga.gap(agent), agent.regret)]


def test_an_environment_without_a_table_is_scored_by_sampling():
    world = World.from_text("S . +1", slip=0, step_reward=-0.1)
    doubled = gym.wrappers.TransformReward(make_env(world), lambda reward: 2 * reward)
    frame = quick(doubled, ga.QLearning, checkpoints=[0], sampled_episodes=2)
    assert list(frame) == ["agent", "seed", "step", "sampled_return", "episodes", "episode_return"]
    assert frame["sampled_return"].tolist() == pytest.approx([-0.2 * 200, 1.6] * 2)
    assert ga.summarize(frame)["metric"].item() == "sampled_return"


def test_sampled_scores_are_reproducible():
    first, second = (quick("Blackjack-v1", ga.Sarsa, sampled_episodes=20) for _ in range(2))
    pd.testing.assert_frame_equal(first, second, check_exact=True)
    assert first["sampled_return"].nunique() > 1


@pytest.mark.parametrize("cls", [ga.TDPrediction, ga.ModelBased])
def test_prediction_is_scored_against_the_given_policy(cls):
    row = quick("random-walk", cls, policy="random").iloc[-1]
    values = cls("random-walk", policy="random", seed=1, engine="gymnasium").learn(300).values
    errors = values[1:6] - np.arange(1, 6) / 6
    assert row["value_error"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert row[["gap", "scaled_gap", "regret"]].isna().all()


def test_an_agent_is_swept_only_over_the_settings_that_it_has():
    schedule = ga.Linear(1, 0, 100)
    frame = quick("4x3", [ga.Sarsa, ga.Reinforce], grid={"epsilon": [0.5, schedule]}, seeds=1)
    summary = ga.summarize(frame)
    assert summary["agent"].tolist() == ["Sarsa", "Sarsa", "Reinforce"]
    assert summary["epsilon"].tolist()[:2] == [0.5, schedule]
    assert math.isnan(summary["epsilon"][2])


def test_arrays_can_be_swept():
    frame = quick("4x3", ga.TDPrediction, grid={"policy": [np.zeros(12, int), "random"]})
    assert ga.summarize(frame)["policy"].tolist() == [(0,) * 12, "random"]


def test_labels():
    bold = partial(ga.Sarsa, epsilon=1)
    assert set(quick("4x3", [bold])["agent"]) == {"Sarsa"}
    assert set(quick("4x3", [bold, ga.Sarsa])["agent"]) == {"Sarsa", "Sarsa(epsilon=1)"}
    frame = quick("4x3", {"bold": bold, "shy": ga.Sarsa}, epsilon=0)
    for label, epsilon in {"bold": 1, "shy": 0}.items():
        alone = quick("4x3", ga.Sarsa, epsilon=epsilon)
        assert frame["regret"][frame["agent"] == label].tolist() == alone["regret"].tolist()


@pytest.mark.parametrize(
    ("steps", "checkpoints", "expected"),
    [(10, 3, [3, 6, 10]), (2, 10, [1, 2]), (None, [9, 4], [4, 9]), (1e1, np.array([5]), [5, 10])],
)
def test_checkpoints(steps, checkpoints, expected):
    frame = quick("4x3", ga.Sarsa, seeds=1, steps=steps, checkpoints=checkpoints)
    assert frame["step"].tolist() == expected


def test_time_is_recorded_on_request():
    assert quick("4x3", ga.Sarsa, seeds=1, timed=True)["seconds"].is_monotonic_increasing


def test_a_world_without_a_finite_optimum_warns():
    with pytest.warns(RuntimeWarning, match="no finite optimum"):
        frame = quick(World.from_text("S . +1", step_reward=0.1), ga.QLearning)
    assert (frame["gap"] >= 0).all()
    assert frame["regret"].isna().all()


def test_progress_goes_to_standard_error(capsys):
    quick("4x3", ga.Sarsa)
    assert capsys.readouterr() == ("", "")
    quick("4x3", ga.Sarsa, progress=True)
    out, err = capsys.readouterr()
    assert out == ""
    assert "2 runs of 300 steps" in err
    assert "100%" in err


class NeverRun(ga.QLearning):
    def prepare(self, steps):
        pytest.fail("bad input must be refused before any run")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"grid": {"epsilom": [0.1]}}, "no setting 'epsilom'.*Did you mean 'epsilon'"),
        ({"seed": 3}, "no setting 'seed'.*Did you mean 'seeds'"),
        ({"grid": {"epsilon": [0.1, 1.5]}}, "epsilon.*from 0 to 1, not 1.5"),
        ({"grid": {"epsilon": 0.1}}, r"list of values for epsilon, such as \[0.1\]"),
        ({"grid": {"epsilon": []}}, "epsilon must hold at least one"),
        ({"grid": {"epsilon": [0.1, 0.1]}}, "must not repeat"),
        ({"grid": {"epsilon": [0.1]}, "epsilon": 0.2}, "both swept"),
        ({"grid": {"seed": [0, 1]}}, "'seed' cannot be in the grid"),
        ({"grid": [0.1]}, "grid must be a dict"),
        ({"seeds": 0}, "seeds must be a whole number of at least 1"),
        ({"seeds": [1, 1]}, "seeds must not repeat"),
        ({"seeds": [-1]}, "at least 0, not -1"),
        ({"seeds": 10**30}, "past the limit"),
        ({"seeds": range(10**12)}, "past the limit"),
        ({"grid": {"epsilon": range(10**4), "gamma": range(10**4)}}, "past the limit"),
        ({"steps": 0}, "steps must be"),
        ({"checkpoints": [301]}, "301 is past steps=300"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"agents": []}, "agents must hold at least one"),
        ({"agents": [NeverRun, NeverRun]}, "agents must not repeat"),
        ({"agents": [NeverRun, "q-lerning"]}, "'q-learning'.*not 'q-lerning'"),
        ({"agents": [NeverRun, int]}, "subclass of Agent"),
        ({"agents": [NeverRun, partial(ga.Sarsa, seed=1)]}, "nor the seed"),
        ({"agents": [NeverRun, ga.TDPrediction]}, "needs policy="),
        ({"source": "CartPole-v1"}, "not discrete"),
    ],
)
def test_bad_input_is_refused_before_any_run(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        quick(**{"source": "4x3", "agents": NeverRun} | arguments)


def test_near_and_far_checkpoints_give_what_the_agent_does_alone():
    checkpoints = [0, 10, 20, 30, 35, 1535, 3035, 3036]
    frame = quick("4x3", ga.Sarsa, seeds=1, steps=None, checkpoints=checkpoints)
    alone = [ga.Sarsa("4x3", seed=0, engine="gymnasium").learn(step) for step in checkpoints]
    assert frame["regret"].tolist() == [Scorer("4x3").regret(a.visit_counts) for a in alone]


@pytest.mark.parametrize("agent", [ga.QLearning, partial(ga.TDPrediction, policy="random")])
@pytest.mark.parametrize("length", [{"steps": 300}, {"episodes": 12, "steps": 250}])
def test_seeds_trained_at_once_give_the_rows_of_single_runs(agent, length, monkeypatch):
    sweep = partial(ga.sweep, "4x3", agent, seeds=11, checkpoints=[0, 3, 7], **length)
    with plain_python():
        expected = sweep(engine="gymnasium")
    monkeypatch.setattr(jobs, "train_agent", None)  # So that no run is made singly.
    pd.testing.assert_frame_equal(sweep(engine="compiled", n_jobs=2), expected, check_exact=True)


def test_a_tiny_sweep_compiles_nothing(tmp_path):
    program = (
        "import sys, gridworld_agents as ga; "
        "ga.summarize(ga.sweep('4x3', [ga.QLearning, ga.Sarsa], seeds=3, steps=500)); "
        "sys.exit('numba' in sys.modules)"
    )
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert subprocess.run([sys.executable, "-c", program], env=variables).returncode == 0


def test_a_class_that_does_not_compile_just_runs_and_is_reproducible():
    class Draft(ga.QLearning):
        def act(self, state):
            return int(np.random.dirichlet(np.ones(4)).argmax())  # noqa: NPY002

    with pytest.warns(ga.PlainPythonWarning):
        first, second = (quick("4x3", Draft, engine="auto") for _ in range(2))
    pd.testing.assert_frame_equal(first, second, check_exact=True)
    assert first["regret"].nunique() == 4

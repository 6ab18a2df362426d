"""A short cross-check: Stable-Baselines3 learns our environment, and is scored as we are."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from stable_baselines3 import A2C
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

import gridworld_agents as ga
from benchmarks import sb3_peers, sb3_report
from benchmarks.sb3_tuning import CANDIDATES
from gridworld_agents.experiments import Scorer

WORLD = "GridWorld-4x3-v0"


@pytest.mark.parametrize(("algorithm", "steps"), [("DQN", 5000), ("A2C", 15_000)])
def test_peers_and_ours_both_close_most_of_the_gap(algorithm, steps, tmp_path, monkeypatch):
    run = CANDIDATES[algorithm][0], WORLD, range(1), steps, tmp_path
    theirs = sb3_peers.scored_runs(*run)
    ours = ga.sweep(WORLD, ga.QLearning, seeds=1, checkpoints=theirs["step"])
    assert theirs["step"].tolist() == list(range(2500, steps + 1, 2500))
    for frame in theirs, ours:
        assert 0 <= frame["scaled_gap"].iloc[-1] < 0.25
    monkeypatch.delattr(sb3_peers, "train")  # A finished run is read back.
    pd.testing.assert_frame_equal(sb3_peers.scored_runs(*run), theirs)


def test_the_exact_score_is_what_their_own_evaluation_samples():
    model = A2C("MlpPolicy", gym.make(WORLD), seed=0, device="cpu")
    env = gym.make(WORLD, max_episode_steps=10, step_reward=-0.5, slip=0.6)
    env.reset(seed=0)
    returns, _ = evaluate_policy(model, Monitor(env), 200, return_episode_rewards=True)
    exact = Scorer(env).expected_return(model.predict(np.arange(12), deterministic=True)[0])
    assert np.mean(returns) == pytest.approx(exact, abs=4 * np.std(returns) / 200**0.5 + 1e-6)


def test_a_match_counts_only_from_where_it_lasts():
    def curve(agent, gaps, seconds):
        columns = {"step": [1, 2, 3, 4], "gap": gaps, "seconds": np.arange(1, 5) * seconds}
        return pd.DataFrame({"world": "w", "agent": agent, "seed": 0, **columns})

    theirs = curve("peer", [3, 1, 1, 1], seconds=30)
    ours = pd.concat([curve("fast", [0, 2, 1, 0], seconds=1), curve("stuck", [0, 0, 0, 2], 1)])
    row = sb3_report.times_to_match(theirs, ours).splitlines()[-1]
    assert row == "| w | peer | 1 | 120 (60) | 3 steps, 3 s: 40x (20x) | not by 4 steps |"
    assert sb3_report.peer_wins(theirs, ours).endswith("\n- w: peer beats stuck")

import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import gridworld_agents as ga
from gridworld_env import MDP, coordinates, make_env, one_hot

ID = "GridWorld-4x3-v0"


def wander(env, steps=300):
    env.action_space.seed(0)
    results = [env.reset(seed=0)]
    for _ in range(steps):
        results.append(copy.deepcopy(result := env.step(env.action_space.sample())))
        ended = result[2] | result[3]
        if np.ndim(ended) == 0 and ended:
            results.append(env.reset())
        elif np.any(ended) and env.metadata["autoreset_mode"].value == "Disabled":
            env.reset(options={"reset_mask": ended})
    return results


@pytest.mark.parametrize("name", [ID, "Blackjack-v1", "CartPole-v1", "Taxi-v4"])
def test_it_changes_nothing(name):
    env = ga.Recorded(gym.make(name))
    results = wander(gym.make(name))
    assert data_equivalence(wander(env), results, exact=True)
    steps = [result for result in results if len(result) == 5]
    assert env.log["reward"].tolist() == [step[1] for step in steps]
    assert len(env.returns) == sum(step[2] or step[3] for step in steps)
    assert type(gym.make(env.spec)) is type(env)


def test_returns_and_regret_by_hand():
    table = [[[(1, 1, 1, False)], [(1, 0, -2, True)]], 2 * [[(1, 1, 3, True)]]]
    env = ga.Recorded(make_env(MDP.from_table(table, start=0, gamma=1)))
    assert (len(env.log), env.regret, len(env.returns)) == (0, 0, 0)
    for actions in [0, 1], [1], [0], [1]:
        env.reset()
        for action in actions:
            env.step(action)
    assert env.log["episode"].tolist() == [1, 1, 2, 3, 4]
    assert env.returns.tolist() == [4, -2, -2]
    assert env.regret == 12


def test_the_environments_attributes_and_exact_scores_stay_within_reach():
    env = ga.Recorded(gym.make("FrozenLake-v1").unwrapped)
    assert env.P is env.unwrapped.P
    assert ga.gap(env, ga.value_iteration(env).policy) < 1e-6
    assert ga.QLearning(env, seed=0).learn(50).steps == copy.deepcopy(env).steps


@pytest.mark.parametrize("wrap", [one_hot, coordinates])
def test_features_are_logged_as_their_states(wrap):
    plain, featured = ga.Recorded(gym.make(ID)), ga.Recorded(wrap(gym.make(ID)))
    wander(plain), wander(featured)
    assert featured.log.equals(plain.log)
    assert featured.regret == plain.regret > 0


def test_regret_survives_an_encoding_that_merges_states():
    columns = gym.wrappers.TransformObservation(
        gym.make(ID), lambda s: s % 4, gym.spaces.Discrete(4)
    )
    plain, merged = ga.Recorded(gym.make(ID)), ga.Recorded(columns)
    wander(plain), wander(merged)
    assert merged.log["state"].equals(plain.log["state"] % 4)
    assert merged.regret == plain.regret


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize("name", [ID, "Blackjack-v1"])
def test_a_vector_logs_what_its_copies_did(name, mode):
    copies = [ga.Recorded(gym.make(name, max_episode_steps=9)) for _ in range(3)]
    makers = [lambda env=env: env for env in copies]
    envs = ga.Recorded(gym.vector.SyncVectorEnv(makers, copy=False, autoreset_mode=mode))
    wander(envs, 100)

    def episodes(log):
        return [rows.iloc[:, 1:].to_numpy().tolist() for _, rows in log.groupby("episode")]

    assert sorted(episodes(envs.log)) == sorted(e for env in copies for e in episodes(env.log))
    assert sorted(envs.returns) == sorted(np.concatenate([env.returns for env in copies]))
    if name == ID:
        assert envs.regret == pytest.approx(sum(env.regret for env in copies))


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_our_own_vector_gives_a_log_that_replays(mode):
    envs = ga.Recorded(gym.make_vec(ID, 4, autoreset_mode=mode))
    featured = ga.Recorded(one_hot(gym.make_vec(ID, 4, autoreset_mode=mode)))
    wander(envs), wander(featured)
    assert ga.replay(envs, ga.QLearning).steps == envs.steps
    assert set(envs.log.query("terminated")["next_state"]) == {3, 7}
    assert featured.regret == envs.regret > 0


def test_regret_is_refused_where_a_wrapper_may_change_the_rewards():
    envs = ga.Recorded(gym.wrappers.vector.ClipReward(gym.make_vec(ID, 2), 0, 1))
    wander(envs, 10)
    with pytest.raises(ValueError, match="no transition table"):
        _ = envs.regret

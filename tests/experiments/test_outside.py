import copy
import random
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest

import gridworld_agents as ga
from gridworld_agents.experiments import load_entry
from gridworld_env import MDP

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
quick = partial(ga.sweep, seeds=2, steps=100, checkpoints=2)
BEST, LEFT = ga.value_iteration("4x3").policy, np.full(12, 3)


def walk(env, steps, log=None):
    """Takes random steps, and yields their number after each."""
    state, _ = env.reset()
    for step in range(1, steps + 1):
        action = env.action_space.sample()
        if log is not None:
            log.append((state, action))
        state, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            state, _ = env.reset()
        yield step


def test_a_checkpoint_scores_the_last_policy_given_by_then():
    def train(env, seed):
        policy = LEFT.copy()
        for step in walk(env, 10**9):
            if step == 30:
                policy[:] = BEST
            if step in (11, 40):
                yield policy

    frame = quick("4x3", train, seeds=1, checkpoints=[10, 11, 39, 40])
    poor = ga.gap("4x3", LEFT)
    assert frame["gap"].tolist() == pytest.approx([np.nan, poor, poor, 0, 0], nan_ok=True)


def test_the_code_is_stopped_at_its_budget_and_its_regret_is_exact():
    def train(env, seed):
        yield "random"
        while True:
            try:
                list(walk(env, 10**9, log))
            except Exception:
                continue

    log, best = [], ga.value_iteration("4x3")
    frame = quick("4x3", train, seeds=1)
    costs = [best.values[state] - best.q[state, action] for state, action in log]
    assert len(log) == 101  # The last was refused.
    assert frame["regret"].tolist() == pytest.approx([sum(costs[:50]), sum(costs[:100])])


def test_a_function_that_takes_the_budget_returns_its_policy_in_time():
    def train(env, seed, steps=10**9):
        list(walk(env, steps))
        return BEST

    assert quick("4x3", train, seeds=1)["gap"].tolist() == pytest.approx([np.nan, 0], nan_ok=True)
    early = quick("4x3", partial(train, steps=10), seeds=1)
    assert early[["step", "gap"]].to_numpy().tolist() == [[50, 0], [100, 0]]
    with pytest.warns(RuntimeWarning, match="train was stopped at its budget before"):
        assert quick("4x3", partial(train, steps=101))["regret"].notna().all()


def test_a_function_may_plan_or_use_our_agents():
    agents = {
        "plans": lambda env: ga.value_iteration(env),
        "learns": lambda env, number: ga.QLearning(env, seed=number).learn(100),
    }
    frame = quick("4x3", agents, checkpoints=1)
    assert frame["gap"][:2].tolist() == [0, 0]
    assert frame["regret"][2:].min() > 0


def test_episodes_that_the_code_cuts_short_count():
    def train(env):
        yield BEST
        while True:
            list(walk(env, 3))

    frame = ga.sweep("4x3", train, seeds=1, episodes=4, checkpoints=2)
    assert frame[["step", "episode_length"]].to_numpy().tolist() == [[6, 3], [12, 3]]


def test_copies_of_the_environment_share_the_budget():
    def train(env):
        yield BEST
        for _ in zip(walk(env, 999, log), walk(copy.deepcopy(env), 999, log), strict=True):
            pass

    log = []
    quick("4x3", train, seeds=1)
    assert len(log) == 101
    assert log[:100:2] != log[1::2]


def test_settings_reach_the_functions_that_have_them():
    seen = []

    def named(env, seed, learning_rate=0.5, gamma=0.5):
        seen.append((seed, learning_rate, gamma))
        return LEFT

    def open_ended(env, **keywords):
        seen.append(keywords)
        return LEFT

    agents = [named, open_ended, lambda env, gamma: seen.append(gamma) or LEFT]
    frame = quick("4x3", agents, seeds=[7], grid={"learning_rate": [0.1]}, slip=0.2, checkpoints=1)
    assert seen == [(7, 0.1, 0.5), {"learning_rate": 0.1, "seed": 7}, 1]
    assert frame["gap"].tolist() == [ga.gap("4x3", LEFT, gamma) for gamma in (0.5, 1, 1)]


def test_the_global_generators_are_seeded_for_a_run_and_then_put_back():
    def train(env):
        yield [random.randrange(4) for _ in range(12)]
        list(walk(env, 60))
        yield np.random.randint(4, size=12)  # noqa: NPY002

    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    frame = quick("4x3", train, metrics={"sum": np.sum})
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before  # noqa: NPY002
    assert frame["regret"].nunique() == 4
    alone = quick("4x3", train, seeds=[1], metrics={"sum": np.sum})
    pd.testing.assert_frame_equal(alone, frame[2:].reset_index(drop=True))


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        (lambda env: 1 / 0, "ZeroDivisionError"),
        (lambda env: sys.exit(), "SystemExit"),
        (lambda env: None, "without a policy"),
        (lambda env: [0, 1], "policy"),
        (lambda: None, "TypeError"),
    ],
)
def test_a_failing_entry_costs_no_other_its_rows(broken, message):
    with pytest.warns(RuntimeWarning, match=f"(?s)2 of 4 runs failed.*{message}"):
        frame = quick("4x3", {"broken": broken, "fine": lambda env: BEST})
    assert frame["agent"].tolist() == ["fine"] * 4


def test_an_unavailable_action_costs_what_is_played_in_its_place():
    def train(env):
        env.reset()
        with pytest.warns(UserWarning):  # noqa: PT030
            env.step(2)
        return [2, 1]

    ends = [[(1.0, 1, reward, True)] for reward in (0, 5)]
    mdp = MDP.from_table({0: dict(enumerate(ends)), 1: {0: ends[0], 2: ends[0]}}, start=0)
    row = quick(mdp, train, seeds=1, checkpoints=1).iloc[0]
    assert (row["regret"], row["gap"]) == (5, 5)


def test_without_a_table_a_policy_is_played():
    agents = {"sticks": lambda env: lambda hand: 0, "table": lambda env: np.zeros(704, int)}
    frame = quick("Blackjack-v1", agents, checkpoints=1, sampled_episodes=30)
    assert frame["sampled_return"][:2].tolist() == frame["sampled_return"][2:].tolist()


def test_stable_baselines_beside_ours():
    sb3 = pytest.importorskip("stable_baselines3")
    small = {"policy_kwargs": {"net_arch": [4]}}
    agents = {
        "dqn": partial(sb3.DQN, "MlpPolicy", learning_starts=10, **small),
        "a2c": partial(sb3.A2C, n_envs=2, **small),
        "ours": partial(ga.QLearning, engine="gymnasium"),
    }
    metrics = {"discount": lambda model: model.gamma, "count": lambda model: model.num_timesteps}
    frame = quick("4x3", agents, steps=60, metrics=metrics)
    assert frame["count"][:8].tolist() == [30, 60] * 4
    assert (frame["discount"] == 1).all()
    assert frame[["gap", "regret"]].notna().all(axis=None)
    again = quick("4x3", agents, steps=60, metrics=metrics, checkpoints=1, backend="threads")
    assert again[["gap", "regret"]].equals(frame[["gap", "regret"]][1::2].reset_index(drop=True))


def test_a_file_gives_an_entry(tmp_path):
    (path := tmp_path / "random.py").write_text("def train(env):\n    return [3] * 12\n")
    assert quick("4x3", load_entry(f"{path}:train"))["gap"][0] == ga.gap("4x3", LEFT)
    with pytest.raises(ValueError, match="has no 'learn'; it defines train"):
        load_entry(f"{path}:learn")
    with pytest.raises(FileNotFoundError, match="no file"):
        load_entry(f"{tmp_path}/other.py:train")
    path.write_text("def train(:")
    with pytest.raises(ValueError, match="failed on import: SyntaxError"):
        load_entry(f"{path}:train")


Q = ga.value_iteration("4x3").q


@pytest.mark.parametrize(
    "form",
    [np.copy, np.ndarray.tolist, lambda q: {state: q[state].copy() for state in range(1, 12)}],
)
def test_a_table_of_q_is_scored_by_its_greedy_policy_as_it_was_when_given(form):
    def train(env):
        yield (table := form(Q))
        table[8][2] = 5.0
        list(walk(env, 10**9))

    greedy = Q.argmax(axis=1)
    greedy[0] *= not isinstance(form(Q), dict)  # A state that is left out takes its first action.
    frame = quick("4x3", train, metrics={"q": lambda table: table[8][2]})
    assert frame["gap"].tolist() == [ga.gap("4x3", greedy)] * 4
    assert frame["q"].tolist() == [Q[8, 2]] * 4


def test_chances_stay_chances_and_q_is_greedy_over_what_is_available():
    chances = np.full((12, 4), 0.25)
    chances[5] = 0  # The wall.
    assert quick("4x3", lambda env: chances)["gap"][0] == pytest.approx(ga.gap("4x3", "random"))
    q = np.nan_to_num(ga.value_iteration("gambler").q, neginf=9)
    assert quick("gambler", lambda env: q)["gap"][0] == pytest.approx(0)


def test_code_that_gives_too_much_or_never_steps_is_told_so():
    def endless(env):
        while True:
            yield "up"

    with pytest.raises(ValueError, match="a tuple of 2; give the policy or q alone"):
        quick("4x3", lambda env: (Q, [0.5]))
    with pytest.raises(ValueError, match="without a step"):
        quick("4x3", endless, seeds=1)


def test_a_class_that_learns_and_predicts_needs_no_gamma_or_seed():
    class Fixed:
        def __init__(self, env):
            self.env = env

        def learn(self, steps):
            list(walk(self.env, steps))

        def predict(self, observation):
            return BEST[observation]

    assert quick("4x3", Fixed)["gap"].tolist() == [0] * 4

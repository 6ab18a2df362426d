import copy
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_env import make_env
from tests.learners.helpers import (
    Log,
    assert_same,
    build,
    learned_plainly,
    loop_world,
    plain_python,
)

TOY_TEXT = ["FrozenLake-v1", "FrozenLake8x8-v1", "CliffWalking-v1", "Taxi-v4"]


@pytest.mark.parametrize("source", [*TOY_TEXT, "jumps", "windy", "four-rooms"])
def test_the_compiled_engine_follows_each_environment_draw_for_draw(source):
    assert build(ga.QLearning, source).engine == "compiled"
    with plain_python():
        plain = build(ga.QLearning, source, engine="gymnasium").learn(1700).learn(1300)
    assert_same(build(ga.QLearning, source, engine="compiled").learn(3000), plain)


@pytest.mark.parametrize(
    "settings",
    [
        {"learning_rate": 0.1, "epsilon": 0.1},
        {"learning_rate": ga.Linear(1, 0.1, 500), "epsilon": ga.Exponential(1, 0.1, 300)},
        {"exploration": "optimism", "initial_value": 2},
    ],
)
def test_the_engines_agree_under_each_kind_of_setting(settings):
    plain = learned_plainly(ga.ExpectedSarsa, 1000, **settings)
    assert_same(plain, build(ga.ExpectedSarsa, engine="compiled", **settings).learn(1000))


def test_the_smallest_time_limit_counts():
    def make():
        return gym.wrappers.TimeLimit(make_env("jumps", max_episode_steps=5), 9)

    assert build(ga.QLearning, make(), engine="compiled").learn(100).episodes == 20
    assert build(ga.QLearning, make(), engine="gymnasium").learn(7).learn(93).episodes == 20


@pytest.mark.parametrize(
    "make",
    [
        lambda: gym.wrappers.TransformReward(make_env("4x3"), lambda reward: 2 * reward),
        lambda: gym.wrappers.RecordEpisodeStatistics(make_env("4x3")),
        lambda: gym.make("Taxi-v4", fickle_passenger=True),
        lambda: gym.make("Blackjack-v1"),
    ],
)
def test_only_what_is_certain_is_compiled(make):
    assert ga.QLearning(make()).engine == "gymnasium"
    with pytest.raises(ValueError, match='engine="compiled" is not possible'):
        ga.QLearning(make(), engine="compiled")


def test_an_edited_toy_text_table_is_noticed():
    env = gym.make("FrozenLake-v1")
    agent = build(ga.QLearning, env).learn(10)
    env.unwrapped.P[0] = {action: [(1.0, 0, 7.0, True)] for action in range(4)}
    assert agent.learn(1000)._counters.largest_reward == 7


def test_the_agent_and_the_environment_draw_from_different_streams():
    agent = build(ga.QLearning)
    streams = agent.rng, agent._choices.rng, agent._trainer.rng, np.random.default_rng(0)
    assert len({stream.random() for stream in streams}) == 4


def test_a_terminal_state_does_not_bootstrap_from_the_next_episode():
    q = build(ga.QLearning).learn(50_000).q
    assert q[[3, 7]] == pytest.approx(np.array([[1] * 4, [-1] * 4]))


def test_truncation_does_not_stop_bootstrapping():
    assert build(ga.QLearning, loop_world(1), gamma=0.5).learn(5000).q[0, 0] == pytest.approx(2)


class Steps(ga.Watcher):
    def __init__(self):
        self.all = []

    def stepped(self, step):
        self.all.append(step[:5])


def test_nothing_is_learned_from_a_stale_observation():
    env, seen = Log(make_env("jumps")), Steps()
    agent, real = build(ga.Sarsa, env), []

    def meddle(_=None):
        real.extend(env.steps)
        env.reset()
        env.step(1)
        env.steps.clear()

    for _ in range(5):
        agent.learn(11, callback=meddle, every=4, watcher=seen)
        meddle()
    assert seen.all == real


def test_a_callback_that_only_watches_does_not_cut_episodes():
    env = Log(make_env("jumps"))
    build(ga.QLearning, env).learn(50, callback=lambda agent: None, every=1)
    assert env.resets == 1


def test_the_end_of_learn_completes_an_episode_that_cannot_be_resumed():
    agent = build(ga.MonteCarloPrediction, Log(loop_world(100)), gamma=1, visits="first")
    assert agent.learn(30).values[0] == 30


@pytest.mark.parametrize("engine", ["compiled", "gymnasium"])
def test_a_callback_watches_and_stops(engine):
    seen = []

    def watch(agent):
        seen.append(agent.steps)
        return agent.steps >= 900

    agent = build(ga.QLearning, engine=engine).learn(10_000, callback=watch, every=300)
    assert (seen, agent.steps) == ([300, 600, 900], 900)


def test_only_true_stops_the_training():
    assert build(ga.QLearning).learn(30, callback=lambda agent: 0.7, every=10).steps == 30
    assert build(ga.QLearning).learn(30, callback=lambda agent: np.True_, every=10).steps == 10


def test_a_callback_cannot_learn():
    with pytest.raises(ValueError, match="callback cannot call learn"):
        build(ga.QLearning).learn(30, callback=lambda agent: agent.learn(20), every=10)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_callback_can_keep_a_copy_that_goes_its_own_way(clone):
    env, kept = Log(make_env("jumps")), []
    build(ga.QLearning, env).learn(20, callback=lambda agent: kept.append(clone(agent)), every=10)
    before = env.unwrapped.np_random.bit_generator.state
    assert kept[0].learn(50).steps == 60
    assert env.unwrapped.np_random.bit_generator.state == before
    assert "step" not in vars(env.unwrapped)


def test_monte_carlo_follows_the_time_limit_of_a_new_environment():
    agent = build(ga.MonteCarloPrediction, loop_world(3), gamma=1, visits="first")
    agent.env = loop_world(50)
    assert agent.learn(50).values[0] == 50


def test_learning_by_episodes():
    agent = build(ga.QLearning, loop_world(6), gamma=0.5).learn(episodes=3)
    assert (agent.steps, agent.episodes, agent.total_return) == (18, 3, 18)
    assert agent.learn(4, episodes=3).steps == 22


@pytest.mark.parametrize("engine", ["compiled", "gymnasium"])
def test_ctrl_c_stops_between_steps_and_leaves_the_agent_usable(engine):
    agent = build(ga.MonteCarloControl, engine=engine).learn(10)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        agent.learn(10**15)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert_same(agent.learn(100), build(ga.MonteCarloControl).learn(agent.steps))


def test_an_agent_can_move_to_a_world_with_the_same_spaces():
    agent = build(ga.QLearning).learn(5)
    agent.env = make_env("4x3", step_reward=-9)
    assert agent.learn(5)._counters.largest_reward == 9
    with pytest.raises(ValueError, match=r"Discrete\(48\)"):
        agent.env = "cliff"


def test_a_reward_of_nan_is_refused():
    env = gym.wrappers.TransformReward(make_env("4x3"), lambda reward: float("nan"))
    with pytest.raises(ValueError, match="reward nan"):
        ga.QLearning(env).learn(5)


def test_regret_keeps_the_price_that_it_had_when_it_was_incurred(tmp_path):
    agent = build(ga.QLearning).learn(500)
    first, before = ga.Scorer("4x3").regret(agent.visit_counts), agent.visit_counts.copy()
    agent.env = dear = make_env("4x3", step_reward=-2)
    assert ga.regret(agent) == first
    agent.learn(500).save(tmp_path / "agent.npz")
    total = first + ga.Scorer(dear).regret(agent.visit_counts - before)
    assert ga.regret(ga.load(tmp_path / "agent.npz", dear)) == pytest.approx(total)


@pytest.mark.parametrize("make", [lambda: make_env("4x3"), lambda: Log(make_env("4x3"))])
def test_threads_that_share_an_environment_each_get_their_own_result(make):
    env = make()
    agents = [build(ga.Sarsa, env, seed=seed, engine="gymnasium") for seed in range(3)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda agent: agent.learn(4000), agents))
    for seed, agent in enumerate(agents):
        assert_same(agent, build(ga.Sarsa, make(), seed=seed, engine="gymnasium").learn(4000))


def test_a_hopeful_start_is_no_way_to_a_good_policy():
    agent = build(ga.QLearning, make_env("4x3", step_reward=0, slip=0))
    agent.q = np.full((12, 4), 5)
    assert ga.gap(agent) == 1


def test_a_step_carries_the_chance_of_its_action():
    class Reads(ga.Sarsa):
        def update(self, step):
            chances.add(round(step.chance, 9))
            super().update(step)

    chances = set()
    agent = build(Reads, engine="gymnasium", epsilon=0.2, learning_rate=0)
    agent.q[:, 1] = 1
    agent.learn(300)
    assert chances == {0.05, 0.85}

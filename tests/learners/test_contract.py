"""What every agent promises."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_agents.compiling import Call
from gridworld_env import World, make_env
from tests.learners.helpers import Log, assert_same, build, learned_plainly, outcome

pytestmark = pytest.mark.parametrize("cls", ga.AGENTS.values(), ids=list(ga.AGENTS))


def short_episodes():
    """Some episodes end and some are truncated, from any cell."""
    return make_env("4x3", max_episode_steps=7, exploring_starts=True, gamma=0.9)


def tolerance(cls):
    return 1e-9 if cls.__name__.startswith("Neural") else 0


@pytest.mark.parametrize("make", [short_episodes, lambda: gym.make("CliffWalkingSlippery-v1")])
def test_both_engines_give_the_same_result(cls, make):
    compiled = build(cls, make(), engine="compiled").learn(1000)
    assert_same(compiled, learned_plainly(cls, 1000, make()), tolerance(cls))


def test_its_machine_code_is_kept_on_disk(cls):
    """It would not be if the call graph took any of our code for a user's."""
    agent = build(cls, short_episodes(), engine="compiled").learn(0)
    assert Call(agent._trainer.engine_for(agent)).is_cached


def test_the_seed_fixes_everything(cls):
    first = build(cls, seed=5).learn(2000)
    assert_same(first, build(cls, seed=5).learn(2000))
    assert (first.visit_counts != build(cls, seed=6).learn(2000).visit_counts).any()


@pytest.mark.parametrize("engine", ["compiled", "gymnasium"])
def test_a_split_run_equals_an_unbroken_one_whatever_happens_between(cls, engine, tmp_path):
    env = short_episodes()
    agent = build(cls, env, engine=engine)
    for steps in (1, 0, 2, 140, 57):
        agent.learn(steps)
        env.reset(seed=steps)
        env.step(agent.predict(env.reset()[0], deterministic=False)[0])
        agent.save(tmp_path / "agent.npz")
        agent = ga.load(tmp_path / "agent.npz", env, engine=engine)
    agent.learn(300, callback=lambda _: env.reset() is None, every=13)
    assert_same(agent, build(cls, short_episodes(), engine=engine).learn(500))


def test_it_takes_exactly_the_steps_asked_through_any_wrapper(cls):
    env = Log(short_episodes())
    agent = build(cls, env).learn(120).learn(3)
    assert agent.engine == "gymnasium"
    assert agent.steps == agent.visit_counts.sum() == len(env.steps) == 123


def test_predicting_changes_nothing(cls):
    agent = build(cls).learn(500)
    before = outcome(agent)
    actions, _ = agent.predict(np.arange(12))
    agent.predict(np.arange(12), deterministic=False)
    np.testing.assert_equal(outcome(agent), before)
    policy = agent.policy if agent.policy.ndim == 1 else agent.policy.argmax(axis=1)
    assert actions.tolist() == policy.tolist() == [agent.predict(s)[0] for s in range(12)]


def test_copies_go_on_alike(cls):
    agent = build(cls).learn(100)
    copies = copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))
    agent.learn(400)
    for other in copies:
        assert_same(other.learn(400), agent)


def test_the_scale_of_the_rewards_does_not_matter(cls):
    # A power of two scales without rounding, so the two runs must be the very same.
    def scaled(factor):
        world = World.from_text(
            f". . . {factor}\n. # . -{factor}\nS . . .", step_reward=-factor / 32
        )
        # The book's policy gradient grows with the rewards.
        is_plain_gradient = issubclass(cls, ga.SoftmaxPolicyAgent)
        return build(ga.tuned(cls) if is_plain_gradient else cls, world).learn(3000)

    small, large = scaled(1), scaled(128)
    np.testing.assert_array_equal(small.visit_counts, large.visit_counts)
    np.testing.assert_allclose(128 * small.values, large.values, atol=1e-6)


def test_it_converges_to_the_exact_solution(cls):
    env = make_env("4x3")
    best = ga.value_iteration(env)
    if issubclass(cls, ga.PredictionAgent):
        top_row_and_left_column = [0, 1, 2, 3, 4, 8]
        settings = {"policy": best.policy}
        if "behavior" in cls.declared_settings():  # Random play almost never walks the whole path.
            settings["behavior"] = 0.8 * np.eye(4)[best.policy] + 0.05
        error = cls(env, seed=0, **settings).learn(300_000).values - best.values
        assert np.abs(error[top_row_and_left_column]).max() < 0.02
    else:
        policies = [cls(env, seed=seed).learn(300_000).policy for seed in range(5)]
        returns = [ga.evaluate_policy(env, policy, horizon=200)[8] for policy in policies]
        assert np.median(returns) > best.values[8] - 0.02

"""The n-step, off-policy, planning and replay rules, against arithmetic done by hand."""

import numpy as np
import pytest
import scipy.stats
from pytest import approx  # noqa: PT013

import gridworld_agents as ga
from gridworld_agents.parts.memory.queue import Queue
from gridworld_agents.parts.rng import Rng
from gridworld_env import make_env
from tests.learners.helpers import DOWN, LEFT, RIGHT, UP, build, feed, step


def test_n_step_td_waits_n_steps_and_shortens_its_returns_at_the_end():
    agent = build(ga.NStepTD, n=2, gamma=0.5, learning_rate=1)
    agent.values[2] = 8
    assert feed(agent, step(0, UP, 1, 1)).values[0] == 0
    assert feed(agent, step(1, UP, 2, 2)).values[0] == 1 + 0.5 * 2 + 0.25 * 8
    assert feed(agent, step(2, UP, 4, 3, True)).values[:3].tolist() == [4, 2 + 0.5 * 4, 4]


def test_n_step_sarsa_bootstraps_from_the_chosen_action_at_a_truncation():
    agent = build(ga.NStepSarsa, n=3, gamma=0.5, learning_rate=0.5)
    agent.q[2] = [40, 8, 0, 0]
    feed(agent, step(0, UP, 1, 1, next_action=LEFT), step(1, LEFT, 2, 2, False, True, RIGHT))
    assert agent.q[[0, 1], [UP, LEFT]].tolist() == [0.5 * (1 + 1 + 2), 0.5 * (2 + 4)]


@pytest.mark.parametrize(
    ("row", "future"),
    [([5, 0, 0, 0], 12), ([5, 6, 0, 0], 6), ([5, 5, 0, 0], (12 + 5) / 2)],
    ids=["greedy", "exploring", "tied"],
)
def test_tree_backup_follows_a_step_as_far_as_it_was_greedy(row, future):
    agent = build(ga.TreeBackup, n=2, gamma=0.5, learning_rate=1)
    agent.q[1], agent.q[2] = row, [0, 20, 0, 0]
    assert feed(agent, step(0, DOWN, 1, 1), step(1, UP, 2, 2)).q[0, DOWN] == 1 + 0.5 * future


@pytest.mark.parametrize(
    ("cls", "one_step"),
    [(ga.NStepTD, ga.TDPrediction), (ga.NStepSarsa, ga.Sarsa), (ga.TreeBackup, ga.QLearning)],
)
def test_with_n_of_one_it_is_the_one_step_rule(cls, one_step):
    settings = {"learning_rate": 0.3} | ({} if cls is ga.NStepTD else {"epsilon": 0.3})
    agent, other = build(cls, n=1, **settings).learn(800), build(one_step, **settings).learn(800)
    assert np.array_equal(agent.values, other.values)


@pytest.mark.parametrize(
    ("weighting", "expected"),
    [("weighted", [(8 * 5 + 2 * 1) / (8 + 2), 4]), ("ordinary", [(8 * 5 + 2 * 1 + 0) / 3, 16 / 2])],
)
def test_importance_sampling(weighting, expected):
    agent = build(ga.OffPolicyMonteCarlo, policy=12 * [UP], weighting=weighting, gamma=1)
    half, quarter = {"chance": 0.5}, {"chance": 0.25}
    first = step(0, UP, 1, 1)._replace(**half)
    feed(agent, first, step(1, UP, 4, 2, True)._replace(**quarter))
    feed(agent, first._replace(terminated=True))
    feed(agent, first, step(1, LEFT, 90, 2, True)._replace(**quarter))
    assert agent.values[:2] == approx(expected)
    assert agent.effective_samples[0] == approx(10**2 / (8**2 + 2**2))


def test_importance_sampling_needs_chances_and_coverage():
    with pytest.raises(ValueError, match="needs the chance of each action"):
        feed(build(ga.OffPolicyMonteCarlo), step(0, UP, 1, 1, True))
    with pytest.raises(ValueError, match="behavior never does"):
        build(ga.OffPolicyMonteCarlo, policy=12 * [UP], behavior=12 * [LEFT])


def test_dyna_q_plus_pays_for_the_time_since_a_try_and_imagines_untried_actions():
    agent = build(ga.DynaQPlus, kappa=0.5, planning_steps=0, outcomes="latest")
    feed(agent, step(0, UP, 9, 1), step(0, UP, 3, 2), *8 * [step(0, LEFT, 1, 0)])
    imagined = {agent.imagine()[:4] for _ in range(200)}
    untried = {(0, action, 0.5 * np.sqrt(10), 0) for action in (RIGHT, DOWN)}
    assert imagined == {(0, UP, 3 + 0.5 * 3, 2), (0, LEFT, 1 + 0.5 * 1, 0), *untried}


def test_prioritized_sweeping_works_back_from_a_surprise_and_then_rests():
    agent = build(ga.PrioritizedSweeping, gamma=0.5, planning_steps=2, learning_rate=1)
    feed(agent, step(0, UP, 0, 1), step(1, UP, 0, 2), step(1, UP, 0, 4), step(2, UP, 8, 3, True))
    assert agent.q[:3, UP].tolist() == [0, 0.5 * 8 / 2, 8]
    feed(agent, *5 * [step(6, UP, 0, 7)])
    assert (agent.q[0, UP], agent.updates) == (1, 3)


def test_the_queue_gives_entries_by_their_highest_priority():
    rng, queue, best = np.random.default_rng(0), Queue(20), {}
    for entry, priority in zip(rng.integers(20, size=300), rng.random(300), strict=True):
        queue.push(entry, priority)
        best[entry] = max(best.get(entry, 0), priority)
        if rng.random() < 0.3:
            first = max(best, key=best.get)
            assert queue.pop() == first
            del best[first]


def test_the_posterior_has_the_means_that_the_counts_give():
    agent = build(ga.PosteriorSampling)
    feed(agent, *6 * [step(0, UP, 1, 1)], *3 * [step(0, UP, 4, 2)])
    posterior, draws, samples = agent.posterior, Rng(0, 0), []
    for _ in range(1500):
        posterior.draw(agent.counts, draws, 4.0)
        samples.append((*posterior.probabilities[:2], posterior.rewards[0], posterior.rewards[1]))
    first, second, tried, untried = np.transpose(samples)
    assert np.mean([first, second, tried], axis=1) == approx([0.6, 0.3, 0.6 + 1.2], abs=0.04)
    assert first.std() == approx(np.sqrt(0.24 / 11), rel=0.08)
    edges = np.array([-400, -4, 0, 4, 40])  # An untried action's reward has Student's distribution.
    shares = (untried[:, None] < edges).mean(axis=0)
    assert shares == approx(scipy.stats.t(df=0.2, scale=4).cdf(edges), abs=0.04)


def test_posterior_sampling_solves_the_deep_sea_where_epsilon_greedy_cannot():
    env = make_env("deep-sea", size=20)
    assert max(ga.gap(ga.PosteriorSampling(env, seed=s).learn(100_000)) for s in range(5)) < 1e-9
    assert ga.gap(ga.QLearning(env, seed=0, epsilon=0.1).learn(100_000)) > 0.9


def test_posterior_samplings_regret_levels_off_on_the_river():
    # The claim is about the mean: any one run may still draw a poor world late.
    agents = [ga.PosteriorSampling("river-swim", seed=seed) for seed in range(5)]
    early, late = (sum(ga.regret(agent.learn(20_000)) for agent in agents) for _ in range(2))
    assert late < 1.1 * early


def test_dqn_bootstraps_from_its_older_copy():
    class Targets(ga.Watcher):
        def updated(self, step, old, target, step_size, new):
            seen.append((step, target))

    settings = {"learning_starts": 0, "train_every": 1, "target_every": 30, "batch_size": 4}
    agent = build(ga.DQN, hidden=8, gamma=0.5, learning_rate=0.01, **settings).learn(30)
    older, seen = agent.q.max(axis=1), []
    agent.learn(29, watcher=Targets())
    assert len(seen) == 29 * 4
    assert (agent.q.max(axis=1) != older).any()
    expected = [s.reward + 0.5 * older[s.next_state] * (not s.terminated) for s, _ in seen]
    assert [target for _, target in seen] == approx(expected)


def test_tuned_dqn_keeps_its_targets_under_what_the_rewards_allow():
    steps = step(0, UP, 2, 1), step(1, UP, -9, 2), step(2, UP, 5, 3, True)
    assert feed(build(ga.tuned(ga.DQN), gamma=0.5), *steps).ceiling() == 2 / (1 - 0.5) + 5
    assert feed(build(ga.tuned(ga.DQN), gamma=1), *steps[1:]).ceiling() == 5
    assert feed(build(ga.tuned(ga.DQN), gamma=1), *steps).ceiling() == np.inf
    assert feed(build(ga.DQN, gamma=0.5), *steps).ceiling() == np.inf
    assert ga.tuned(ga.DQN)("cliff", seed=0).learn(20_000).values[36] < 0


def test_advantage_actor_critic():
    settings = {"learning_rate": 1, "value_learning_rate": 0, "entropy_bonus": 0.5}
    agent = build(ga.NeuralActorCritic, n=2, gamma=0.5, hidden=1, **settings)
    rows, outputs = agent._actor.matrices()
    rows[:2], outputs[:] = 3 / 4, [np.log(3) / 0.6, 0, 0, 0]  # The hidden unit is 0.6.
    before, chances = outputs.copy(), np.array([3, 1, 1, 1]) / 6
    entropy_slopes = -chances * (np.log(chances) - chances @ np.log(chances))
    slopes = (1 + 0.5 * 4) * (np.eye(4)[UP] - chances) + 4 * (np.eye(4)[LEFT] - chances)
    feed(agent, step(0, UP, 1, 1), step(1, LEFT, 4, 2))
    assert outputs - before == approx(0.6 * (slopes / 2 + 0.5 * entropy_slopes)[None])

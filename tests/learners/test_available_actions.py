"""No agent takes, explores or maximises over an action that is not available."""

import gymnasium as gym
import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_env import MDP, make_env
from tests.learners.helpers import assert_same, build, plain_python

# All that is available costs, so an unavailable action that was left at 0 would look best.
TABLE = {
    "home": {"wait": [(1, "home", -1, False)], "go": [(1, "away", -3, False)]},
    "away": {"rest": [(0.5, "home", -2, False), (0.5, "end", -2, False)]},
    "end": {},
}
COSTLY = MDP.from_table(TABLE, start="home", gamma=0.5)


def costly():
    return make_env(COSTLY, max_episode_steps=6)


def test_a_rule_can_ask_what_is_available():
    agent, home = build(ga.QLearning, costly()), COSTLY.state("home")
    assert [agent.is_available(home, action) for action in range(3)] == [True, True, False]


@pytest.mark.parametrize("cls", ga.AGENTS.values(), ids=list(ga.AGENTS))
def test_every_agent_keeps_to_the_available_actions(cls, tmp_path):
    agent = build(cls, costly(), engine="gymnasium").learn(300)
    agent.save(tmp_path / "agent.npz")
    agent = ga.load(tmp_path / "agent.npz", costly()).learn(300)
    assert_same(agent, build(cls, costly()).learn(600), 1e-9)
    assert np.array_equal(agent.visit_counts > 0, COSTLY.available)
    assert np.isfinite(agent.values).all()
    if hasattr(agent, "q"):
        assert np.array_equal(agent.q == -np.inf, ~COSTLY.available)
    assert agent.predict(1)[0] == COSTLY.action("rest")


@pytest.mark.parametrize(
    ("cls", "settings"),
    [
        (ga.QLearning, {}),
        (ga.ExpectedSarsa, {"bonus": 1}),
        (ga.NeuralSarsa, {}),
        (ga.Reinforce, {}),
    ],
)
def test_the_compiled_engine_does_too_with_noisy_rewards(cls, settings):
    def run(engine):
        env = make_env(COSTLY.replace(reward_noise=0.5), max_episode_steps=6)
        return build(cls, env, engine=engine, **settings).learn(500)

    with plain_python():
        plain = run("gymnasium")
    assert_same(run("compiled"), plain, 1e-9)
    assert run("compiled")._counters.largest_reward > 3


def test_the_values_are_those_of_the_available_actions():
    agent = build(ga.QLearning, costly()).learn(50_000)
    assert agent.values == pytest.approx([-2, -2.5, 0], abs=0.05)


class Fickle(gym.Env):
    """One step, which costs its action's number. Each time, another action is masked."""

    action_space = gym.spaces.Discrete(3)

    def __init__(self, box):
        self.observation_space = gym.spaces.Box(0, 1) if box else gym.spaces.Discrete(1)
        self.seen = np.ones(1, np.float32) if box else 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.seen, self.info()

    def info(self):
        self.masked = self.np_random.integers(3)
        return {"action_mask": (np.arange(3) != self.masked).astype(np.int8)}

    def step(self, action):
        assert action != self.masked
        return self.seen, -1.0 - action, self.np_random.random() < 0.5, False, self.info()


@pytest.mark.parametrize("cls", [ga.QLearning, ga.Sarsa, ga.MonteCarloControl, ga.Reinforce])
def test_a_mask_may_change_from_one_visit_to_the_next(cls):
    agent = build(cls, Fickle(box=False)).learn(1500)
    assert np.isfinite(agent.values).all()
    assert agent.visit_counts.all()


@pytest.mark.parametrize("cls", [ga.NeuralSarsa, ga.NeuralReinforce, ga.DQN])
def test_masks_hold_in_a_box(cls):
    assert np.isfinite(build(cls, Fickle(box=True)).learn(300).weights).all()


def test_taxis_mask_is_followed_only_when_asked():
    taxi = gym.make("Taxi-v4").unwrapped
    masked = np.array([taxi.action_mask(state) for state in range(500)]) == 0
    assert build(ga.QLearning, "Taxi-v4").learn(500).visit_counts[masked].any()
    for env in "Taxi-v4", gym.Wrapper(gym.make("Taxi-v4")):
        assert not build(ga.QLearning, env, follow_mask=True).learn(500).visit_counts[masked].any()


def test_a_users_rule_is_kept_to_them_by_the_helpers_or_else_told():
    class Own(ga.QLearning):
        def act(self, state):
            return self.random_action() if self.steps % 2 else self.greedy(np.zeros(3))

    class Stubborn(ga.QLearning):
        def act(self, state):
            return 2

    counts = build(Own, costly()).learn(300).visit_counts
    assert np.array_equal(counts > 0, COSTLY.available)
    with pytest.raises(ValueError, match="unavailable action"):
        build(Stubborn, costly()).learn(1)


def test_on_paper_an_exit_has_one_q():
    agent = build(ga.QLearning, exit_actions="one", learning_rate=0.5).learn(2000)
    tries = agent.visit_counts[7].sum()
    assert agent.values[7] == pytest.approx(0.5**tries - 1)
    assert agent.visit_counts[7].tolist() == [tries, 0, 0, 0]

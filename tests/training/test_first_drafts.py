"""Classes as people first write them."""

import dataclasses
import enum
import functools
import random
from collections import OrderedDict, defaultdict, namedtuple
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import gridworld_agents as ga

PLAIN = {"seed": 0, "engine": "gymnasium"}


def subclass(base, **members):
    return type("Draft", (base,), {"__module__": __name__, **members})


@pytest.mark.parametrize("declare", [lambda value: value, ga.Setting], ids=["plain", "Setting"])
@pytest.mark.parametrize(
    ("base", "name", "value", "others"),
    [
        (ga.QLearning, "gamma", 0.5, {}),
        (ga.QLearning, "temperature", 0.5, {}),
        (ga.QLearning, "trace_decay", 0.5, {}),
        (ga.QLearning, "hidden", 8, {}),
        (ga.QLearning, "initial_value", 2.0, {}),
        (ga.QLearning, "learning_rate", 0.1, {"features": 2 * np.eye(12)}),
        (ga.Sarsa, "epsilon", 0.5, {}),
        (ga.SarsaLambda, "trace_decay", 0.9, {}),
    ],
)
def test_a_value_in_the_class_is_a_given_setting(base, name, value, others, declare):
    mine = subclass(base, **{name: declare(value)})("4x3", **PLAIN, **others)
    given = base("4x3", **PLAIN, **others, **{name: value})
    assert np.array_equal(mine.learn(100).q, given.learn(100).q)


def test_a_keyword_overrides_the_class():
    cls = subclass(ga.QLearning, gamma=ga.Setting(0.3), learning_rate=0.3, temperature=2.0)
    agent = cls("4x3", gamma=0.7, learning_rate=0.2, epsilon=0.1)
    assert (agent.gamma, agent.learning_rate, agent.exploration) == (0.7, 0.2, "epsilon-greedy")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[(name, np.zeros(12)) for name in ("traces", "features", "learning_rate", "scouting")],
        *[(name, 2.0) for name in ("weights", "step_size", "regret", "n_states", "bonus")],
    ],
)
def test_an_attribute_with_one_of_our_names_is_refused(name, value):
    with pytest.raises((TypeError, ValueError, AttributeError), match=f"(?s){name}.*another name"):
        subclass(ga.QLearning, setup=lambda self: setattr(self, name, value))("4x3")


@pytest.mark.parametrize(
    "members",
    [
        {"step_size": 0.1},
        {"step_size": ga.Setting(0.1)},
        {"engine": "gymnasium"},
        {"seed": 3},
        {"features": lambda self, state: [state]},
        {"epsilon": property(lambda self: 0.1)},
    ],
    ids=min,
)
def test_a_member_with_one_of_our_names_is_refused(members):
    with pytest.raises(TypeError, match=f"'{min(members)}'.*another name"):
        subclass(ga.QLearning, **members)("4x3")


def test_a_name_that_the_base_has_no_use_for_is_free():
    def update(self, step):
        self.total += self.hidden + self.scouting

    members = {"hidden": ga.Setting(2), "scouting": ga.Setting(1), "total": 0, "update": update}
    cls = subclass(ga.Agent, act=lambda self, state: 0, **members)
    agent = cls("4x3", **PLAIN).learn(5)
    assert (agent.visit_counts[:, 0].sum(), agent.total) == (5, 15)


def never_called(self, other):
    other.scouting, other.epsilon = other.next_action, other.chance


@pytest.mark.parametrize("make", [lambda cls: cls, ga.tuned], ids=["book", "tuned"])
@pytest.mark.parametrize("base", [ga.QLearning, ga.Sarsa, ga.Reinforce, ga.NeuralActorCritic])
def test_code_that_does_nothing_changes_nothing(base, make):
    def end_episode(self, state, terminated):
        base.end_episode(self, state, terminated)

    expected = make(base)("cliff", **PLAIN).learn(400).values
    for members in {}, {"unused": never_called}, {"end_episode": end_episode}:
        agent = make(subclass(base, **members))("cliff", **PLAIN).learn(400)
        np.testing.assert_allclose(agent.values, expected, 1e-9)


def assigns_first(self, env):
    self.epsilon = 0.1


@pytest.mark.parametrize(
    ("base", "members", "message"),
    [
        (ga.DynaQPlus, {"setup": lambda self: None}, r"must call super\(\).setup"),
        (ga.DynaQ, {"trace_decay": 0.5}, "no setting 'trace_decay'"),
        (ga.QLearning, {"__init__": lambda self, env: None}, r"first call super\(\).__init__"),
        (ga.QLearning, {"__init__": assigns_first}, r"give epsilon to super\(\).__init__"),
        (ga.QLearning, {"setup": lambda self: setattr(self, "steps", 0)}, "keeps 'steps' itself"),
        (ga.QLearning, {"policy": lambda self: None}, "add @property"),
        (ga.QLearning, {"act": lambda self, state: None}, "`act` must return an action"),
        (ga.ActionValueAgent, {}, "must define `update"),
    ],
)
@pytest.mark.filterwarnings("ignore::gridworld_agents.PlainPythonWarning")
def test_a_slip_is_named(base, members, message):
    with pytest.raises((TypeError, NotImplementedError), match=message):
        subclass(base, **members)("4x3").learn(5)


def test_a_decorator_does_not_hide_what_a_rule_reads():
    def logged(method):
        return functools.wraps(method)(lambda *args: method(*args))

    class Weighted(ga.ActionValueAgent):
        @logged
        def update(self, step):
            self.latest = step.chance

    assert Weighted("4x3", epsilon=1, **PLAIN).learn(1).latest == 0.25


@pytest.mark.parametrize(
    ("base", "settings"),
    [(ga.QLearning, {}), (ga.QLearning, {"features": np.eye(12)}), (ga.ActorCritic, {})],
)
def test_a_row_that_a_rule_keeps_does_not_change(base, settings):
    def update(self, step):
        row = self.action_values(step.state) if base is ga.QLearning else self.chances(step.state)
        kept.append((row, row.tolist()))
        base.update(self, step)

    kept = []
    subclass(base, update=update)("4x3", **PLAIN, **settings).learn(50)
    assert [row.tolist() for row, _ in kept] == [then for _, then in kept]


def resumed_and_unbroken(agent, path):
    agent.learn(57).save(path / "agent.npz")
    return ga.load(path / "agent.npz", agent.env, engine="gymnasium").learn(60), agent.learn(60)


class Narrow(ga.QLearning):
    def __init__(self, env, alpha=0.1, seed=None):
        self.tries, self.alpha = np.zeros(12), alpha
        super().__init__(env, learning_rate=alpha, seed=seed, engine="gymnasium")

    def update(self, step):
        self.tries[step.state] += 1
        self.move_toward(step, self.alpha / self.tries[step.state])


class Shares(ga.QLearning):
    def setup(self):
        self.both = np.zeros((2, 12))
        self.rows, self.dice, self.target = [self.both[0], self.both[1, ::-1]], self.rng, self.q
        self.log = self.same_log = []
        self.recent = self.new_buffer(9)

    def update(self, step):
        self.rows[step.action % 2][step.state] += self.dice.random() + self.rng.random()
        self.log.append(step)
        self.recent.append(step)
        self.move_toward(self.recent.step(0), 0.0)
        self.move_toward(step, self.both.sum() + len(self.same_log) + self.target.max())
        if self.steps % 20 == 0:
            self.target = self.q.copy()


@pytest.mark.parametrize(
    "make", [lambda: Narrow("4x3", 0.3, seed=0), lambda: Shares("4x3", **PLAIN)]
)
def test_a_resumed_draft_equals_an_unbroken_one(make, tmp_path):
    resumed, unbroken = resumed_and_unbroken(make(), tmp_path)
    assert np.array_equal(resumed.q, unbroken.q)


def test_a_resumed_policy_keeps_its_last_bit(tmp_path):
    agent = ga.OffPolicyMonteCarlo("gambler", policy="random", **PLAIN)
    resumed, unbroken = resumed_and_unbroken(agent, tmp_path)
    assert np.array_equal(resumed.probabilities, unbroken.probabilities)


Visit = namedtuple("Visit", "state action")
Phase = enum.IntEnum("Phase", "EARLY LATE")


@dataclasses.dataclass(frozen=True, slots=True)
class Entry:
    priority: float


class Memory:
    def __init__(self):
        self.visits = []


class Keeper(ga.QLearning):
    python_only = ("lines",)

    def setup(self):
        self.model = defaultdict(lambda: defaultdict(lambda: 1.5))
        self.memory, self.squash, self.lines = Memory(), np.tanh, iter(())
        self.dice = random.Random(0), np.random.RandomState(0), np.random.default_rng(0)


def test_what_a_rule_keeps_comes_back_as_it_was(tmp_path):
    agent = Keeper("4x3")
    agent.things = [Entry(2.0), Phase.LATE, OrderedDict(a=1), frozenset([1]), np.float32(0.1)]
    agent.model[1][2] += 1
    agent.memory.visits.append(Visit(1, 2))
    [die.random() for die in agent.dice]
    agent.save(tmp_path / "agent.npz")
    loaded = ga.load(tmp_path / "agent.npz", "4x3")
    assert [(type(x), x) for x in loaded.things] == [(type(x), x) for x in agent.things]
    assert (loaded.model[1][2], loaded.model[1][3], loaded.squash) == (2.5, 1.5, np.tanh)
    assert loaded.memory.visits[0].action == 2
    assert [die.random() for die in loaded.dice] == [die.random() for die in agent.dice]
    agent.squash = np.sin
    agent.save(tmp_path / "agent.npz")
    with pytest.raises(ValueError, match="squash was a function"):
        ga.load(tmp_path / "agent.npz", "4x3")
    agent.things.append(agent.things)
    with pytest.raises(TypeError, match=r"agent\.things, which holds itself"):
        agent.save(tmp_path / "agent.npz")


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ((-1, 0, 0.0, 4, False, False, 0), "state must be from 0 to 11, not -1"),
        ((8, 0, np.nan, 4, False, False, 0), "reward"),
        ((8, 0, 0.0, 4, False, False), "next_action must be from 0 to 3"),
    ],
)
def test_a_bad_step_is_refused_before_it_is_learned(step, message):
    agent = ga.Sarsa("4x3")
    with pytest.raises(ValueError, match=message):
        agent.observe(step)
    assert agent.steps == 0


def test_a_box_is_observed_as_predict_takes_it():
    agent = ga.QLearning("CartPole-v1", features=lambda x: x[:1] + 1, learning_rate=0.5)
    agent.observe((np.zeros(4), 1, 1.0, np.zeros(4), True, False))
    assert agent.weights.tolist() == [[0, 0.5]]


@pytest.mark.parametrize(
    ("world", "features", "message"),
    [
        ("4x3", lambda state, action: [state, action], "takes only the observation"),
        ("CartPole-v1", lambda x: np.stack([x, -x]), "for each action need a list"),
    ],
)
def test_features_of_an_action_in_another_form_are_refused(world, features, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ga.Sarsa(world, features=features)


def test_features_from_a_frame_are_saved(tmp_path):
    agent = ga.QLearning("4x3", features=pd.DataFrame(np.eye(12)), hidden=np.array([3]), **PLAIN)
    resumed, unbroken = resumed_and_unbroken(agent, tmp_path)
    assert np.array_equal(resumed.q, unbroken.q)


def test_the_next_action_is_really_taken_by_default():
    class Chained(ga.ActionValueAgent):
        needs_next_action = True

        def update(self, step):
            pairs.append((step.action, step.next_action, step.terminated or step.truncated))

    pairs = []
    Chained("cliff", **PLAIN).learn(300)
    assert all(ends or chosen == taken for (_, chosen, ends), (taken, *_) in pairwise(pairs))


def test_a_clash_that_is_made_after_init_is_refused_before_any_step():
    agent = ga.QLearning("4x3")
    agent.regret = 0.0
    with pytest.raises(TypeError, match="keeps 'regret' itself"):
        agent.learn(1)


def test_a_class_cannot_give_a_value_to_what_its_base_makes_in_setup():
    with pytest.raises(TypeError, match="keeps 'discount' itself"):
        subclass(ga.ActorCritic, discount=0.5)("4x3")


def test_a_class_that_is_edited_after_its_first_use_is_read_again():
    cls = subclass(ga.QLearning, epsilon=0.1)
    cls("4x3")
    cls.epsilon, cls.gamma = 0.5, 0.7
    assert (cls("4x3").epsilon, cls("4x3").gamma) == (0.5, 0.7)

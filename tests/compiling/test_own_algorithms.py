"""Users' classes on the compiled engine."""

import types

import numpy as np
import pytest

import gridworld_agents as ga
from tests.learners.helpers import assert_same, build

SHRINK = 0.5


def shrunk(error):
    return error if error > 0 else SHRINK * error


class Hysteretic(ga.ActionValueAgent):
    """Uses each thing that compiled code can: helpers, globals, constants, counters and NumPy."""

    mode = ga.Setting("hopeful")
    bounds = (-2.0, 2.0)

    def setup(self):
        super().setup()
        self.surprises, self.fade = 0, np.ones(3)
        self.unseen_by_compiled_code = {}

    def update(self, step):
        future = 0.0 if step.terminated else self.q[step.next_state].max()
        old = self.q[step.state, step.action]
        error = step.reward + self.gamma * future - old + 1e-3 * self.rng.normal()
        if self.mode == "hopeful":
            error = shrunk(error)
        self.surprises += int(abs(error) > 0.1)
        self.fade *= 0.999
        self.move_toward(step, self.clip(old + error, self.bounds[0], self.bounds[1]))

    @staticmethod
    def clip(value, low, high):
        return min(max(value, low), high)


def test_a_users_class_gives_one_result_on_both_engines_even_after_a_global_changes(monkeypatch):
    results = []
    for shrink in (0.5, 0.1):
        monkeypatch.setitem(globals(), "SHRINK", shrink)
        compiled = build(
            Hysteretic, engine="compiled", epsilon=lambda steps: 1 / (1 + steps / 300)
        ).learn(2000)
        plain = build(Hysteretic, engine="gymnasium", epsilon=compiled.epsilon).learn(2000)
        assert_same(compiled, plain)
        assert (compiled.surprises, *compiled.fade) == (plain.surprises, *plain.fade)
        results.append(compiled.q)
    assert (results[0] != results[1]).any()


def test_a_method_replaced_on_a_built_in_class_is_used(monkeypatch):
    assert build(ga.QLearning, engine="compiled").learn(100).q.any()
    monkeypatch.setattr(ga.QLearning, "update", lambda self, step: None)
    assert not build(ga.QLearning, engine="compiled").learn(100).q.any()


def test_a_method_replaced_on_an_agent_is_not_ignored():
    agent = build(ga.QLearning)
    agent.update = types.MethodType(lambda self, step: None, agent)
    with pytest.warns(ga.PlainPythonWarning, match="`update`"):
        agent.learn(0)
    assert not agent.learn(1000).q.any()


def test_a_subclass_can_give_plain_numbers_for_schedules():
    class Fixed(ga.QLearning):
        learning_rate = 0.1
        epsilon = ga.Setting(0.1)

    expected = build(ga.QLearning, learning_rate=0.1, epsilon=0.1).learn(500)
    for engine in ("compiled", "gymnasium"):
        assert_same(build(Fixed, engine=engine).learn(500), expected)
    with pytest.raises(TypeError, match=r"is a schedule.*self\.now"):
        build(ga.QLearning).learning_rate * 2


@pytest.mark.parametrize("engine", ["compiled", "gymnasium"])
@pytest.mark.parametrize("hidden", [None, 4])
def test_the_next_action_must_be_asked_for(engine, hidden):
    class Forgetful(ga.ActionValueAgent):
        update = ga.Sarsa.update

    with pytest.raises(IndexError, match="needs_next_action = True"):
        Forgetful("4x3", engine=engine, hidden=hidden).learn(1)


class UsesDict(ga.QLearning):
    def setup(self):
        super().setup()
        self.seen = {}

    def remember(self, state):
        self.seen[state] = True

    def update(self, step):
        self.remember(step.state)


class Truncates(ga.QLearning):
    def setup(self):
        super().setup()
        self.total = 0

    def update(self, step):
        self.total += step.reward


class Replaces(ga.QLearning):
    def update(self, step):
        self.q = self.q * 0.5


@pytest.mark.parametrize(
    ("cls", "message"),
    [
        (UsesDict, "`seen` is a dict"),
        (Truncates, "`total` starts as int64"),
        (Replaces, r"write `self.q\[:\] = ...`"),
    ],
)
def test_the_error_says_what_failed_and_how_to_run_it_uncompiled(cls, message):
    with pytest.raises(ga.CompileError, match=rf'(?s){message}.*leave out engine="compiled"'):
        cls("4x3", engine="compiled").learn(10)
    with pytest.warns(ga.PlainPythonWarning, match=message):
        assert cls("4x3").learn(0).learn(10).steps == 10


def test_a_keyword_of_numpys_is_named_without_compiling():
    class Axial(ga.QLearning):
        def update(self, step):
            self.move_toward(step, step.reward + self.q.max(axis=1)[step.next_state])

    with pytest.warns(ga.PlainPythonWarning, match="`axis=` does not compile$"):
        Axial("4x3").learn(10)


class Strays(ga.QLearning):
    action = ga.Setting(0)

    def act(self, state):
        return self.action

    def update(self, step):
        self.q[step.state + 100, 0] = 1


@pytest.mark.parametrize("engine", ["compiled", "gymnasium"])
def test_slips_raise_and_do_not_touch_other_memory(engine):
    with pytest.raises(IndexError):
        Strays("4x3", engine=engine).learn(1)
    for action in (-1, 4):
        with pytest.raises(ValueError, match="`act` must return an action"):
            Strays("4x3", engine=engine, action=action).learn(1)


@pytest.mark.parametrize("name", ["seed", "actions", "n_states"])
def test_the_agents_own_attributes_cannot_be_reused(name):
    class Counter(ga.QLearning):
        def setup(self):
            setattr(self, name, 0)

    with pytest.raises(TypeError, match=f"keeps '{name}' itself"):
        Counter("4x3")

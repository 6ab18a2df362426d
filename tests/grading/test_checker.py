"""`check_agent`, on agents that have the bugs that it looks for."""

import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_agents.grading import checker
from gridworld_agents.grading.grader import RULES


@pytest.fixture
def briefly(monkeypatch):
    """A table shows its bugs long before a network has learned."""
    monkeypatch.setattr(checker, "STEPS", 2000)


class PastTerminal(ga.QLearning):
    def update(self, step):
        self.move_toward(step, step.reward + self.gamma * self.best_value(step.next_state))


class TruncationEnds(ga.QLearning):
    def update(self, step):
        done = step.terminated or step.truncated
        future = 0.0 if done else self.best_value(step.next_state)
        self.move_toward(step, step.reward + self.gamma * future)


class NoDiscount(ga.TDPrediction):
    def update(self, step):
        future = 0.0 if step.terminated else self.values[step.next_state]
        self.move_toward(step, step.reward + future)


class NoDiscountNorValues(ga.QLearning):
    values = property()

    def update(self, step):
        future = 0.0 if step.terminated else self.best_value(step.next_state)
        self.move_toward(step, step.reward + future)


class Argmax(ga.QLearning):
    def act(self, state):
        return self.random_action() if self.rng.random() < 0.1 else int(np.argmax(self.q[state]))


class OwnGenerator(ga.QLearning):
    def setup(self):
        super().setup()
        self.dice = np.random.default_rng()

    def act(self, state):
        return int(self.dice.random() * self.n_actions)


class Idle(ga.QLearning):
    def update(self, step):
        pass


class LearnsInAct(ga.QLearning):
    def act(self, state):
        self.q[state] -= 1e-6
        return self.random_action()


class KnowsItsEngine(ga.QLearning):
    def setup(self):
        super().setup()
        self.q[:] = 1e-3 * (self.engine == "compiled")


def q_learner(future=lambda q, step: q[step.next_state].max(), reward=lambda r: r):
    class Mutant(ga.QLearning):
        def update(self, step):
            onward = 0.0 if step.terminated else future(self.q, step)
            self.move_toward(step, reward(step.reward) + self.gamma * onward)

    return Mutant


class NoStepSize(ga.QLearning):
    def update(self, step):
        future = 0.0 if step.terminated else self.best_value(step.next_state)
        self.q[step.state, step.action] = step.reward + self.gamma * future


Min = q_learner(lambda q, step: q[step.next_state].min())
Mean = q_learner(lambda q, step: q[step.next_state].mean())
SameAction = q_learner(lambda q, step: q[step.next_state, step.action])
Absolute = q_learner(reward=abs)
Sum = q_learner(lambda q, step: q[step.next_state].sum())
FromZero = q_learner(lambda q, step: max(0, *q[step.next_state]))
Quadrupled = q_learner(reward=lambda r: 4 * r)


@pytest.mark.parametrize(
    ("cls", "bug", "engine"),
    [
        (PastTerminal, "bootstrapping past a terminal", "gymnasium"),
        (TruncationEnds, "truncation taken for termination", "gymnasium"),
        (NoDiscount, "ignoring gamma", "gymnasium"),
        (NoDiscountNorValues, "ignoring gamma", "gymnasium"),
        (Argmax, "tie bias", "gymnasium"),
        (OwnGenerator, "irreproducible seeding", "gymnasium"),
        (Idle, "not learning", "gymnasium"),
        (LearnsInAct, "learning while predicting", "gymnasium"),
        (Min, "wrong backup", "gymnasium"),
        (Mean, "wrong backup", "gymnasium"),
        (SameAction, "wrong backup", "gymnasium"),
        (Sum, "wrong backup", "gymnasium"),
        (FromZero, "losing a negative next value", "gymnasium"),
        (Quadrupled, "wrong values", "gymnasium"),
        (NoStepSize, "no step size", "gymnasium"),
        (Absolute, "losing the reward's sign", "gymnasium"),
        (KnowsItsEngine, "engines disagree", "auto"),
    ],
)
def test_it_names_the_bug_and_no_other(cls, bug, engine, briefly):
    with pytest.raises(ga.AgentCheckError, match=bug) as caught:
        ga.check_agent(cls, engine=engine)
    assert list(caught.value.bugs) == [bug]


@pytest.mark.parametrize("cls", ga.AGENTS.values(), ids=list(ga.AGENTS))
def test_the_built_in_agents_pass(cls):
    assert ga.check_agent(cls) is None


@pytest.mark.parametrize("name", RULES)
def test_each_rule_is_like_itself(name):
    assert ga.check_agent(ga.AGENTS[name], like=ga.AGENTS[name]) is None


@pytest.mark.parametrize(
    ("cls", "bug"),
    [
        (ga.Sarsa, "SARSA's backup"),
        (q_learner(reward=lambda r: 1.01 * r), "wrong update"),
        (Mean, "the mean of"),
    ],
)
def test_like_finds_what_the_probes_cannot(cls, bug, briefly):
    with pytest.raises(ga.AgentCheckError, match=bug):
        ga.check_agent(cls, like=ga.QLearning, engine="gymnasium")

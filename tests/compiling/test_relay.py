"""Machine code between an environment's `reset` and `step` changes nothing but the speed."""

import itertools
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import gymnasium as gym
import pytest

import gridworld_agents as ga
from gridworld_agents.training.engines import relay
from gridworld_env import make_env
from tests.learners.helpers import assert_same, build, plain_python


class Opaque(gym.Wrapper):
    def __init__(self, source="4x3", meddle=lambda: None):
        super().__init__(make_env(source))
        self.meddle = meddle

    def step(self, action):
        self.meddle()
        return self.env.step(action)


@pytest.fixture
def both_ways(monkeypatch):
    """Gives what `work` returns with a relay, having checked that it equals that without."""

    def run(work):
        calls, serve = [], relay.Relay.run_compiled
        monkeypatch.setattr(sys, "gettrace", lambda: None)  # Coverage would count as a debugger.
        monkeypatch.setattr(relay.Relay, "run_compiled", lambda *a: calls.append(a) or serve(*a))
        agent, seen = work()
        assert calls
        with plain_python():
            plain, plainly_seen = work()
        assert_same(agent, plain, 1e-9 if agent.settings.get("hidden") else 0)
        assert type(agent) is type(plain)
        assert seen == plainly_seen
        return agent, seen

    return run


def each_agent():
    for name, cls in ga.AGENTS.items():
        yield pytest.param(cls, id=name, marks=() if cls is ga.Sarsa else pytest.mark.slow)


@pytest.mark.parametrize("cls", list(each_agent()))
@pytest.mark.parametrize("engine", ["auto", "gymnasium"])
def test_it_gives_the_result_of_plain_python(both_ways, cls, engine):
    def work():
        env = gym.wrappers.TimeLimit(make_env("4x3"), 9)
        seen = []
        agent = build(cls, Opaque(env) if engine == "auto" else env, seed=1, engine=engine)
        agent.learn(0).learn(3000, callback=lambda it: seen.append(it.episodes), every=700)
        return agent.learn(episodes=40), seen

    both_ways(work)


def test_masks_are_followed_as_they_turn_up(both_ways):
    def work():
        agent = ga.QLearning(Opaque("gambler"), seed=0).learn(1).learn(0)
        return agent.learn(3000), agent.available.tolist()

    agent, _ = both_ways(work)
    assert not agent.visit_counts[~agent.env.unwrapped.mdp.available].any()


def test_an_environment_that_reads_and_changes_the_agent_finds_it_as_it_is(both_ways):
    def work():
        seen, calls = [], iter(range(10**6))

        def meddle():
            if next(calls) % 900 == 500:
                seen.append(agent.steps)
                agent.gamma *= 0.9

        agent = ga.QLearning(Opaque(meddle=meddle), seed=0).learn(0)
        return agent.learn(3000), seen

    assert both_ways(work)[1] == [500, 1400, 2300]


def test_an_error_in_the_environment_leaves_the_steps_before_it(both_ways):
    def work():
        calls = iter(range(777, -1, -1))
        agent = ga.QLearning(Opaque(meddle=lambda: 1 / next(calls)), seed=0).learn(0)
        with pytest.raises(ZeroDivisionError):
            agent.learn(3000)
        return agent, agent.steps

    assert both_ways(work)[1] == 777


def test_under_a_debugger_python_takes_every_step(monkeypatch):
    monkeypatch.setattr(sys, "gettrace", lambda: print)
    assert not relay.can_relay(ga.QLearning("4x3"))


def test_a_slow_environment_is_not_stepped_for_long_between_chances_to_interrupt(monkeypatch):
    monkeypatch.setattr(sys, "gettrace", lambda: None)
    agent = ga.QLearning(Opaque(meddle=lambda: signal.raise_signal(signal.SIGINT))).learn(0)
    with pytest.raises(KeyboardInterrupt):
        agent.learn(3000)
    assert agent.steps == 1


@pytest.mark.parametrize("in_a_thread", [False, True])
def test_an_agent_that_is_saved_in_mid_step_opens_again(in_a_thread, tmp_path, monkeypatch):
    def meddle():
        if next(calls) != 500:
            return
        with ThreadPoolExecutor(1) as other:
            save = partial(agent.save, tmp_path / "a.npz")
            other.submit(save).result() if in_a_thread else save()

    monkeypatch.setattr(sys, "gettrace", lambda: None)
    calls = itertools.count()
    agent = ga.QLearning(Opaque(meddle=meddle), seed=0).learn(0)
    agent.learn(1000)
    assert ga.load(tmp_path / "a.npz", Opaque()).visit_counts.sum() == 500

"""Runs a learner on tiny worlds, each built so that one classic bug changes the answer."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gridworld_env import MDP, make_env

from ..recordings.watching import record
from ..training.agent import Agent
from .grader import RULES, grade, rule_named

GAMMA = 0.5
STEPS = 20_000
CHOICE, PROBED, LATER, END = range(4)  # The states of each tiny world.
SAFE, ONWARD = range(2)  # The actions. They differ only in the state CHOICE.

UNEXPLAINED = "wrong values"

Make = Callable[..., Agent]


class AgentCheckError(AssertionError):
    """What `check_agent` found. `bugs` maps each bug's name to the evidence and the remedy."""

    def __init__(self, bugs: dict[str, str]) -> None:
        super().__init__("".join(f"\n- {name}: {evidence}" for name, evidence in bugs.items()))
        self.bugs = bugs


class Probe(NamedTuple):
    """A world where the state PROBED is worth `right`, and seems worth `wrong` with the bug."""

    outcome: tuple[int, float, bool]  # Of any action in PROBED: next state, reward, terminated.
    right: float
    wrong: float
    story: str
    remedy: str
    time_limit: int = 100
    gamma: float = GAMMA
    later: float = 1.0  # What the state LATER pays.
    also_wrong: float = np.nan  # What another form of the bug gives.


LEARNS = Probe(
    (END, 1.0, True), 1, 0, "pays 1 and ends", "check that `update` changes the estimates"
)
PROBES = {
    "bootstrapping past a terminal": Probe(
        (PROBED, 1.0, True),
        right=1,
        wrong=4,
        gamma=0.75,  # So that ignoring gamma does not look like this bug.
        story="pays 1 and ends",
        remedy="when `step.terminated`, the target is the reward alone",
    ),
    "truncation taken for termination": Probe(
        (PROBED, 1.0, False),
        right=1 / (1 - GAMMA),
        wrong=1,
        story="pays 1 for ever but is cut by a time limit",
        remedy="when only `step.truncated`, still bootstrap from `step.next_state`",
        time_limit=2,
    ),
    "ignoring gamma": Probe(
        (LATER, 0.0, False),
        right=0.4,
        wrong=1,
        gamma=0.4,  # So that a sum over both actions does not look like this bug.
        story="pays 1 a step later",
        remedy="multiply the next state's value by `self.gamma`",
    ),
    "losing the reward's sign": Probe(
        (END, -1.0, True),
        right=-1,
        wrong=0,
        also_wrong=1,
        story="pays -1 and ends",
        remedy="use `step.reward` as it is",
    ),
    "losing a negative next value": Probe(
        (LATER, 0.0, False),
        right=-GAMMA,
        wrong=0,
        later=-1.0,
        story="pays -1 a step later",
        remedy="back up the next state's value as it is; a max must not start from 0",
    ),
}


def check_agent(cls: type[Agent], *, like: type | str | None = None, **settings: Any) -> None:
    """Raise `AgentCheckError`, naming the bugs, unless `cls(env, **settings)` passes every check.

    With `like`, a class that `grade` knows, its updates must also be exactly that rule's.
    """
    rule = None if like is None else rule_named(like)
    if "policy" in cls.declared_settings() and cls.makes_updates:
        settings = {"policy": "random", **settings}

    def make(env: Any, seed: int = 0, **changes: Any) -> Agent:
        return cls(env, **{**settings, "seed": seed, "gamma": GAMMA, **changes})

    found: dict[str, Any] = _departs_from(rule, make) if rule else {}
    if at_once := _misjudges(make, "not learning", LEARNS):
        raise AgentCheckError(found | at_once)
    for name, probe in PROBES.items():
        found = _misjudges(make, name, probe) | found
    found["wrong backup"] = _backs_up_a_poor_action(make)
    found["no step size"] = _keeps_only_the_last_target(make)
    found["tie bias"] = _favours_an_action(make)
    found["irreproducible seeding"] = _ignores_seed(make)
    if not found["irreproducible seeding"]:
        found["engines disagree"] = _depends_on_engine(make)
        found["learning while predicting"] = _changed_by_predicting(make)
    if bugs := {name: evidence for name, evidence in found.items() if evidence}:
        named = {name: evidence for name, evidence in bugs.items() if name != UNEXPLAINED}
        raise AgentCheckError(named or bugs)


def _world(probe: Probe) -> Any:
    # The safe action pays what lies half-way, so the bug also shows in the policy alone.
    safe = [(1.0, END, probe.gamma * (probe.right + probe.wrong) / 2, True)]
    table = {
        CHOICE: [safe, [(1.0, PROBED, 0.0, False)]],
        PROBED: 2 * [[(1.0, *probe.outcome)]],
        LATER: 2 * [[(1.0, END, probe.later, True)]],
        END: 2 * [[(1.0, END, 0.0, True)]],
    }
    mdp = MDP.from_table(table, start=np.eye(len(table))[CHOICE])
    return make_env(mdp, max_episode_steps=probe.time_limit)


def _misjudges(make: Make, bug: str, probe: Probe) -> dict[str, str]:
    """The bug and its evidence, if any. It is named only for a value that it would give."""
    agent = make(_world(probe), gamma=probe.gamma).learn(STEPS)
    fact = f"at gamma {probe.gamma}, a state that {probe.story} is worth {probe.right:g}"
    if not hasattr(agent, "values"):
        if (agent._best_actions(CHOICE) == ONWARD) == (probe.right > probe.wrong):
            return {}
        return {bug: f"{fact}, but it acts as if that were {probe.wrong:g}; {probe.remedy}"}
    value, apart = agent.values[PROBED], probe.wrong - probe.right
    if -2 < (value - probe.right) / apart < 0.5:
        return {}
    seen = f"{fact}, but it learned {value:.3g}"
    if np.isclose(value, [probe.wrong, probe.also_wrong], atol=abs(apart) / 4).any():
        return {bug: f"{seen}; {probe.remedy}"}
    return {UNEXPLAINED: f"{seen}; if it is meant to be a textbook rule, like= names the mistake"}


def _backs_up_a_poor_action(make: Make) -> str | None:
    """PROBED is worth its better action, be that the one which led there or the other."""
    for better in (SAFE, ONWARD):
        table = {
            CHOICE: [[(1.0, LATER, 0.3 * GAMMA, True)], [(1.0, PROBED, 0.0, False)]],
            PROBED: [
                [(1.0, LATER, 1.0 if action == better else -1.0, True)] for action in range(2)
            ],
            LATER: 2 * [[(1.0, LATER, 0.0, True)]],
        }
        agent = make(MDP.from_table(table, start=CHOICE))
        # A policy gradient backs up no action's value, and may settle on the safe action early.
        if agent.predicts or not agent.learns_offline:
            return None
        if agent.learn(STEPS)._best_actions(CHOICE) != ONWARD:
            seen = "it avoids that state"
            if hasattr(agent, "q"):
                seen = f"it backs up {agent.q[CHOICE, ONWARD] / GAMMA:.2g}"
            return (
                f"a state whose actions pay 1 and -1 is worth about 1, but {seen}; back up the "
                "best action there or the one chosen, not the min, the mean or the same action"
            )
    return None


def _keeps_only_the_last_target(make: Make) -> str | None:
    rewards = 0.7, 1.9
    agent = make(MDP.from_table([2 * [[(0.5, 0, reward, True) for reward in rewards]]]))
    if not hasattr(agent, "values"):
        return None
    values = np.array([agent.learn(200).values[0] for _ in range(10)])
    if not np.isclose(values[:, None], rewards, rtol=1e-9).any(axis=1).all():
        return None
    return (
        "a state that pays 0.7 or 1.9 at random is worth their mean, but its value is always one "
        "of the two; move only a fraction of the way to each target, as `self.move_toward` does"
    )


def _departs_from(rule: str, make: Make) -> dict[str, str]:
    """What `grade` finds in a short run, with chance, ends, cuts and rewards of both signs."""
    rng, n_states = np.random.default_rng(0), 5
    table = [
        [
            [(1 / 3, int(rng.integers(n_states)), rng.normal(0, 2), ends) for ends in endings]
            for endings in ([False] * 3, [False] * 3, [False, False, True])
        ]
        for _ in range(n_states)
    ]
    env = make_env(MDP.from_table(table), max_episode_steps=6)
    # Constants, in place of schedules and of exploration that the grader cannot follow.
    declared = make(env).settings
    wanted = {"learning_rate": 0.3} | ({"epsilon": 0.4} if rule == "expected-sarsa" else {})
    constants: dict[str, Any] = {n: value for n, value in wanted.items() if n in declared}
    agent = make(env, gamma=0.8, **constants)
    name = "model" if rule == "model-based" else "q" if RULES[rule][2] else "values"
    if not hasattr(agent, name):
        raise TypeError(f"to be like {rule}, {type(agent).__name__} must have `{name}`")
    if name != "model":
        constants["initial_value"] = np.array(getattr(agent, name))
    if RULES[rule][1] is None:
        constants["visits"] = declared.get("visits")
    log = record(agent, episodes=60)
    report = grade(log, getattr(agent, name), rule, env=env, gamma=0.8, **constants)
    return (
        {}
        if report
        else dict.fromkeys([" or ".join(report.mistakes) or "wrong update"], report.diagnosis)
    )


def _favours_an_action(make: Make) -> str | None:
    all_alike = MDP.from_table([2 * [[(1.0, 0, 0.0, True)]]])
    if make(all_alike).predicts:
        return None
    steps, runs = STEPS // 10, 30
    agents = (make(all_alike, seed).learn(steps) for seed in range(runs))
    shares = np.array([agent.visit_counts[0, 0] / steps for agent in agents])
    if abs(shares.mean() - 0.5) <= 0.01 + 4 * shares.std(ddof=1) / np.sqrt(runs):
        return None
    return (
        f"of two equal actions it took the first {shares.mean():.0%} of the time; "
        "`argmax` always picks the first, while `self.greedy` breaks ties at random"
    )


def _ignores_seed(make: Make) -> str | None:
    if _alike(*(make(_world(LEARNS)).learn(1000) for _ in range(2))):
        return None
    return "two runs with one seed differ; draw all random numbers from `self.rng`"


def _depends_on_engine(make: Make) -> str | None:
    plain = make(_world(LEARNS), engine="gymnasium").learn(1000)
    if _alike(plain, make(_world(LEARNS)).learn(1000)):
        return None
    return "the compiled run differs from the plain one; look for state that depends on the engine"


def _changed_by_predicting(make: Make) -> str | None:
    asked, left_alone = (make(_world(LEARNS)).learn(20) for _ in range(2))
    asked.predict(np.repeat([CHOICE, PROBED], 100), deterministic=False)
    if _alike(asked, left_alone) and _alike(asked.learn(980), left_alone.learn(980)):
        return None
    return "calls to `predict` changed what it knows; change tables in `update`, not `act`"


def _alike(one: Agent, other: Agent) -> bool:
    names = ("visit_counts", "policy", "values")
    pairs = ((getattr(one, name, 0), getattr(other, name, 0)) for name in names)
    return all(np.allclose(a, b, rtol=1e-9, atol=1e-9, equal_nan=True) for a, b in pairs)

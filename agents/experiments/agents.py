"""Trains one of our agents, or a user's subclass, through the checkpoints of a run."""

import copy
import math
from typing import Any

from gridworld_env.inspection import Env, why_not_compilable

from ..training.agent import Agent
from ..training.watching import Watcher
from .ledgers import Ledger, tapped
from .runs import Run

STEPS_BETWEEN_BEATS = {True: 200_000, False: 1000}  # Compiled, and not.


def train_agent(run: Run, compiles_first: bool) -> None:
    """Each row is what `learn` up to that checkpoint would leave, whatever the others."""
    problem, plan = run.problem, run.plan
    agent = run.setup.make(run.seed)
    for stage, end in enumerate([*problem.starts[1:], plan.marks[-1]]):
        env, watcher = _environment(run, agent, stage)
        if env is not agent.env:
            agent.env = env
        if compiles_first:
            agent.learn(0, watcher=watcher)
        run.start_clock()
        learn = _learn_at_one_go if why_not_compilable(env) else _learn_from_mark_to_mark
        learn(run, agent, end, watcher)


def _environment(run: Run, agent: Agent, stage: int) -> tuple[Env, Ledger | None]:
    """The environment for a stage, and a ledger to watch the agent if one is needed."""
    problem = run.problem
    env, ledger = problem.envs[stage], None
    if agent.engine == "gymnasium" or why_not_compilable(env):  # Else only its table is read.
        env = problem.fresh(stage)
    if problem.is_exact and not agent.predicts:
        if not problem.shows_states:
            return tapped(env, run.ledger(stage, agent.gamma)), None
        if run.plan.horizon:
            ledger = run.ledger(stage, agent.gamma)
    return env, ledger


def _learn_from_mark_to_mark(run: Run, agent: Agent, end: int, watcher: Watcher | None) -> None:
    pulse = _Pulse(run, agent)
    every = STEPS_BETWEEN_BEATS[agent.engine == "compiled"]
    while True:
        stop = int(min(run.next_mark, end))
        agent.learn(**_left(run, agent, stop), callback=pulse, every=every, watcher=watcher)
        pulse(agent)
        if stop == run.next_mark:
            run.record(agent, agent, agent.gamma)
        if stop == end:
            return


def _learn_at_one_go(run: Run, agent: Agent, end: int, watcher: Watcher | None) -> None:
    """For environments that cannot be put back, where a second `learn` would reset."""
    pulse, unit = _Pulse(run, agent), run.plan.unit

    def pause(agent: Agent) -> None:
        pulse(agent)
        if run.next_mark == getattr(agent, unit) < end:
            shared = {id(agent.env): agent.env, id(watcher or pulse): watcher}
            twin = copy.deepcopy(agent, shared) if agent._counters.episode_steps else agent
            twin.cut_episode()  # As the end of `learn` does.
            run.record(twin, twin, agent.gamma)

    ahead = [mark - agent.steps for mark in run.plan.marks[len(run.rows) :] if mark < end]
    every = math.gcd(STEPS_BETWEEN_BEATS[False], *ahead) if unit == "steps" else 1
    pause(agent)
    agent.learn(**_left(run, agent, end), callback=pause, every=every, watcher=watcher)
    pulse(agent)
    while run.next_mark <= end:
        run.record(agent, agent, agent.gamma)


def _left(run: Run, agent: Agent, stop: int) -> dict[str, Any]:
    """The arguments of `learn` that take the agent to `stop`, within the run's budget."""
    limits = run.plan.budget | {run.plan.unit: stop}
    return {unit: limit - getattr(agent, unit) for unit, limit in limits.items()}


class _Pulse:
    """A callback that passes on the steps taken since its last call."""

    def __init__(self, run: Run, agent: Agent) -> None:
        self.beat, self.steps = run.beat, agent.steps

    def __call__(self, agent: Agent) -> None:
        self.beat(agent.steps - self.steps)
        self.steps = agent.steps

"""What is noted at the checkpoints of one run, whoever's code is training."""

import bisect
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from gridworld_env.inspection import time_limit

from ..scoring import HORIZON_WITHOUT_TIME_LIMIT
from .answers import AnswerReader
from .arguments import Metrics
from .ledgers import Ledger, as_played
from .setups import Setup

Heartbeat = Callable[[int], object]
"""Is told of the steps taken, now and then. It may raise to end the run."""


class Run:
    """One seed of a setup. It holds a row of `plan.measures` for each checkpoint so far."""

    def __init__(self, setup: Setup, seed: int, beat: Heartbeat) -> None:
        self.setup, self.seed, self.beat = setup, seed, beat
        self.problem, self.plan = setup.problem, setup.plan
        self.rows: list[list[float]] = []
        self.ledgers: list[Ledger] = []
        self.seconds, self.resumed = 0.0, time.thread_time()

    @property
    def next_mark(self) -> float:
        marks = self.plan.marks
        return marks[len(self.rows)] if len(self.rows) < len(marks) else math.inf

    def start_clock(self) -> None:
        self.resumed = time.thread_time()

    def ledger(self, stage: int, gamma: float) -> Ledger:
        """A new ledger, whose total counts toward the run's regret."""
        horizon = self.plan.horizon
        scorer = self.problem.scorer(stage, 1.0 if horizon else gamma, horizon)
        costs = scorer.horizon_costs if horizon else scorer.costs[None]
        self.ledgers.append(Ledger(as_played(costs, scorer.mdp.available)))
        return self.ledgers[-1]

    def record(self, subject: Any, counts: Any, gamma: float) -> None:
        """Note the next checkpoint of an agent, or of the policy that outside code last gave.

        `counts` has `steps`, `episodes` and `total_return`.
        """
        self.seconds += time.thread_time() - self.resumed
        row = {"step": counts.steps, "episodes": counts.episodes, "seconds": self.seconds}
        row["episode_return"] = counts.total_return  # The frame takes the differences.
        if self.plan.unit == "steps":
            row["step"] = self.next_mark  # Even if outside code has stopped short of it.
        stage = max(0, bisect.bisect_left(self.problem.starts, self.next_mark) - 1)
        if subject is not None:
            if self.problem.is_exact:
                row |= self._exact(stage, gamma, subject)
            else:
                row["sampled_return"] = self._sampled_return(stage, subject)
            row |= {name: read(subject) for name, read in lenient(self.plan.metrics).items()}
        if self.ledgers:
            row["regret"] = sum(ledger.total for ledger in self.ledgers)
        self.rows.append([row.get(name, math.nan) for name in self.plan.measures])
        self.start_clock()

    def _exact(self, stage: int, gamma: float, subject: Any) -> dict[str, float]:
        scorer = self.problem.scorer(stage, gamma)
        if self.setup.entry.kind == "agent" and (self.problem.shows_states or subject.predicts):
            return scorer.scores(subject)
        gap = scorer.gap(self.problem.reader(stage).read(subject))
        return {"gap": gap, "scaled_gap": scorer.scaled(gap)}

    def _sampled_return(self, stage: int, policy: Any) -> float:
        """The mean undiscounted return of `policy`, in an environment of its own."""
        env, total = self.problem.fresh(stage), 0.0
        act = _actor(policy, env, self.seed)
        for episode in range(self.plan.sampled_episodes):
            observation, _ = env.reset(seed=None if episode else self.seed)
            for _ in range(time_limit(env) or HORIZON_WITHOUT_TIME_LIMIT):
                observation, reward, terminated, truncated, _ = env.step(act(observation))
                total += float(reward)
                if terminated or truncated:
                    break
            self.beat(0)
        return total / self.plan.sampled_episodes


def lenient(metrics: Metrics) -> Metrics:
    """The metrics as numbers, which are NaN for an agent that lacks what one reads."""

    def wrap(name: str, metric: Callable[[Any], float]) -> Callable[[Any], float]:
        def read(agent: Any) -> float:
            try:
                value = metric(agent)
            except AttributeError:
                return math.nan
            if np.ndim(value) or isinstance(value, str):
                raise TypeError(f"the metric {name!r} must give one number, not {value!r}")
            return math.nan if value is None else float(value)

        return read

    return {name: wrap(name, metric) for name, metric in metrics.items()}


def _actor(policy: Any, env: Any, seed: int) -> Callable[[Any], Any]:
    """`policy` as a function from an observation to an action."""
    if hasattr(policy, "predict"):
        greedy = not getattr(policy, "predicts", False)
        return lambda observation: policy.predict(observation, deterministic=greedy)[0]
    if callable(policy):
        return policy  # type: ignore[no-any-return]
    reader, rng = AnswerReader(env), np.random.default_rng(seed)
    table, states, actions = (
        reader.read(policy),
        reader.names.observations,
        reader.names.sent_actions,
    )

    def act(observation: Any) -> Any:
        if np.isnan(entry := table[states.encode(observation)]).any():
            raise ValueError(f"the policy reaches {observation!r}, but has NaN there")
        return actions.decode(int(rng.choice(actions.size, p=entry) if entry.ndim else entry))

    return act

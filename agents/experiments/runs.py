"""One run of a sweep: train an agent, and measure it at each checkpoint."""

import copy
import math
import time
import traceback
from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from gridworld_env.inspection import time_limit, why_not_plannable

from ..planning.arrays import Floats
from ..scoring import HORIZON_WITHOUT_TIME_LIMIT, Scorer
from ..training.agent import Agent
from . import columns
from .pausing import Heartbeat, train
from .setups import Setup


class Job(NamedTuple):
    setup: int  # Its place in the experiment's list.
    seed: int


class Failure(NamedTuple):
    """An exception as text, which any worker can send back."""

    error: str
    traceback: str

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        return cls(f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error)))


Outcome = Floats | Failure  # A row of measures for each checkpoint, or what went wrong.


class Experiment:
    """All that the runs of one sweep share."""

    def __init__(
        self,
        env: gym.Env[Any, Any],
        setups: Sequence[Setup],
        checkpoints: Sequence[int],
        sampled_episodes: int,
        timed: bool,
    ) -> None:
        self.env, self.setups, self.checkpoints = env, setups, checkpoints
        self.sampled_episodes, self.timed = sampled_episodes, timed
        self.is_exact = why_not_plannable(env) is None
        self.columns = [*(columns.EXACT if self.is_exact else columns.SAMPLED), *columns.TRAINING]
        self._scorers: dict[float, Scorer] = {}

    def scorer(self, gamma: float) -> Scorer:
        if gamma not in self._scorers:
            self._scorers[gamma] = Scorer(self.env, gamma)
        return self._scorers[gamma]

    def run(self, job: Job, beat: Heartbeat = lambda steps: None) -> Outcome:
        try:
            return self._measure_training(job, beat)
        except Exception as error:
            return Failure.of(error)

    def _measure_training(self, job: Job, beat: Heartbeat) -> Floats:
        agent = self.setups[job.setup].make(self.env, job.seed)
        if agent.engine != "compiled":  # Only that engine leaves the environment untouched.
            agent.env = copy.deepcopy(self.env)
        elif self.timed:
            agent.learn(0)  # A new worker's compiling is not training.
        rows: list[tuple[float, ...]] = []
        episodes, total_return, seconds, resumed = 0, 0.0, 0.0, time.thread_time()

        def record(agent: Agent) -> None:
            nonlocal episodes, total_return, seconds, resumed
            seconds += time.thread_time() - resumed
            finished = agent.episodes - episodes
            mean_return = (agent.total_return - total_return) / finished if finished else math.nan
            episodes, total_return = agent.episodes, agent.total_return
            scores = self._exact(agent) if self.is_exact else self._sampled(agent, job.seed, beat)
            rows.append((*scores, episodes, mean_return, seconds))
            resumed = time.thread_time()

        train(agent, self.checkpoints, record, beat)
        return np.array(rows)

    def _exact(self, agent: Agent) -> tuple[float, ...]:
        scorer, values = self.scorer(agent.gamma), getattr(agent, "values", None)
        evaluated = agent.policy if agent.predicts else None
        error = math.nan if values is None else scorer.value_error(values, evaluated)
        if agent.predicts:
            return math.nan, math.nan, math.nan, error
        gap = scorer.gap(agent.policy)
        return gap, scorer.scaled(gap), scorer.regret(agent.visit_counts), error

    def _sampled(self, agent: Agent, seed: int, beat: Heartbeat) -> tuple[float]:
        """The mean undiscounted return of the agent's policy, in an environment of its own."""
        env, total = copy.deepcopy(self.env), 0.0
        horizon = time_limit(env) or HORIZON_WITHOUT_TIME_LIMIT
        for episode in range(self.sampled_episodes):
            observation, _ = env.reset(seed=None if episode else seed)
            for _ in range(horizon):
                action, _ = agent.predict(observation, deterministic=not agent.predicts)
                observation, reward, terminated, truncated, _ = env.step(action)
                total += float(reward)
                if terminated or truncated:
                    break
            beat(0)
        return (total / self.sampled_episodes,)

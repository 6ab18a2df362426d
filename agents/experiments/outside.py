"""Trains other people's code: a function, a generator, or a Stable-Baselines3 class.

Such code owns its loop, so the environment that it is given does the counting. A checkpoint is
taken when the code asks for the step after it, by when it has learned from all that came before.
"""

import bisect
import contextlib
import copy
import inspect
import math
from collections.abc import Generator, Iterator
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from gridworld_env.inspection import Env

from ..training.settings import whole_number
from .answers import as_it_is_now
from .arguments import DEFAULT_STEPS
from .ledgers import tapped
from .runs import Run
from .setups import Setup

STEPS_BETWEEN_BEATS = 200
MOST_IDLE_YIELDS = 100_000


class BudgetSpent(BaseException):
    """Ends the code's loop. It is no `Exception`, which the code might catch."""


def train_outside(run: Run) -> None:
    tally = Tally(run)
    env = Metered(tally)
    policies = (_model if run.setup.entry.kind == "model" else _function)(run.setup, env, run.seed)
    run.start_clock()
    with contextlib.suppress(BudgetSpent), contextlib.closing(policies):
        idle, steps = 0, 0
        for policy in policies:
            if tally.is_spent:  # It has caught `BudgetSpent` after all.
                break
            if policy is not None:
                tally.policy = as_it_is_now(policy)
            idle, steps = (idle + 1 if tally.steps == steps else 0), tally.steps
            if idle == MOST_IDLE_YIELDS:
                raise RuntimeError(
                    f"it yielded {idle:,} times without a step, so it would never reach its "
                    "budget; step the environment that it is given, or return the policy"
                )
    if tally.policy is None and not tally.is_spent:
        raise TypeError("it ended without a policy; return one, or yield them as it learns")
    while run.next_mark < math.inf:
        tally.record()


def _arguments(setup: Setup, env: Env, seed: int) -> tuple[list[Any], dict[str, Any]]:
    """What a function is called with. It gets the seed and the budget if it takes them."""
    entry, given = setup.entry, dict(setup.settings)
    args, parameters = [*entry.args, env], dict(list(entry.parameters.items())[1:])
    offered = {"seed": seed, **setup.plan.budget}
    given = {name: value for name, value in offered.items() if name in parameters} | given
    if "gamma" in parameters and parameters["gamma"].default is inspect.Parameter.empty:
        given["gamma"] = setup.gamma
    elif "gamma" not in parameters and not entry.takes_any_keyword:
        given.pop("gamma", None)
    second = next(iter(parameters.values()), None)
    if second and second.name == "seed" and second.kind is second.POSITIONAL_ONLY:
        args.append(given.pop("seed"))
    elif "seed" not in parameters:
        if second and second.default is second.empty and second.name not in given:
            args.append(seed)
        elif entry.takes_any_keyword:
            given["seed"] = seed
    return args, given


def _function(setup: Setup, env: Env, seed: int) -> Generator[Any, None, None]:
    args, keywords = _arguments(setup, env, seed)
    result = setup.entry.call(*args, **keywords)
    if isinstance(result, Iterator):
        result = yield from result  # type: ignore[func-returns-value]
    yield result


def _model(setup: Setup, env: Env, seed: int) -> Generator[Any, None, None]:
    entry, keywords = setup.entry, setup.settings | {"gamma": setup.gamma, "seed": seed}
    if "policy" in entry.parameters:
        keywords.setdefault("policy", "MlpPolicy")
    if not entry.takes_any_keyword:  # Any class with `learn` and `predict` will do.
        for name in {"gamma", "seed"} - entry.parameters.keys():
            del keywords[name]
    envs: Any = env
    if (count := whole_number(1)(keywords.pop("n_envs", 1), "n_envs")) > 1:
        from stable_baselines3.common.vec_env import DummyVecEnv

        envs = DummyVecEnv([lambda: copy.deepcopy(env)] * count)
    model = entry.call(*entry.args, env=envs, **keywords)
    yield model
    # In one call, since its schedules run over one.
    model.learn(setup.plan.steps or DEFAULT_STEPS)
    while setup.plan.steps is None:
        model.learn(DEFAULT_STEPS, reset_num_timesteps=False)


class Tally:
    """What outside code has done so far, in all of its environments, and its last policy."""

    def __init__(self, run: Run) -> None:
        self.run, self.gamma = run, run.setup.gamma
        self.by_steps, self.most_steps = run.plan.unit == "steps", run.plan.steps or math.inf
        self.steps, self.episodes, self.total_return = 0, 0, 0.0
        self.policy: Any = None
        self.stage = 0  # That of the world in which an episode would now start.
        self.due: float = 0  # The count of steps at which `pause` may have work.
        self.is_spent, self._told = False, 0
        self._seeds = np.random.default_rng([run.seed, 1])

    @property
    def count(self) -> int:
        return self.steps if self.by_steps else self.episodes

    def next_seed(self) -> int:
        return int(self._seeds.integers(2**31))

    def environment(self) -> Env:
        run = self.run
        env = run.problem.fresh(self.stage)
        return tapped(env, run.ledger(self.stage, self.gamma)) if run.problem.is_exact else env

    def pause(self) -> None:
        """Before a step: take the checkpoints that are due, and stop the code at its budget."""
        run = self.run
        run.beat(self.steps - self._told)
        self._told = self.steps
        if self.count >= run.plan.marks[-1] or self.steps >= self.most_steps:
            self.is_spent = True
            raise BudgetSpent
        while run.next_mark <= self.count:
            self.record()
        mark = run.next_mark if self.by_steps else math.inf
        self.due = min(self.steps + STEPS_BETWEEN_BEATS, self.most_steps, mark)

    def finish_episode(self, episode_return: float) -> None:
        self.episodes += 1
        self.total_return += episode_return
        if not self.by_steps:
            self.due = 0
            self.note_change()

    def note_change(self) -> None:
        self.stage = bisect.bisect_right(self.run.problem.starts, self.count) - 1

    def record(self) -> None:
        self.run.record(self.policy, self, self.gamma)


class Metered(gym.Wrapper[Any, Any, Any, Any]):
    """The environment that outside code is given. A copy of it draws on the same budget."""

    keeps_dynamics = True

    def __init__(self, tally: Tally) -> None:
        super().__init__(tally.environment())
        self._tally, self._stage = tally, tally.stage
        self._changes = len(tally.run.problem.starts) > 1
        self._is_seeded = self._is_under_way = self._has_ended = False
        self._return = 0.0
        self._action_space = copy.deepcopy(self.env.action_space)
        self._action_space.seed(tally.next_seed())

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        tally = self._tally
        if self._is_under_way:  # The code has a time limit of its own.
            tally.finish_episode(self._return)
        self._is_under_way, self._has_ended, self._return = False, False, 0.0
        if self._stage != tally.stage:
            self.env, self._stage, self._is_seeded = tally.environment(), tally.stage, False
        if seed is None and not self._is_seeded:
            seed = tally.next_seed()
        self._is_seeded = True
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        tally = self._tally
        if tally.steps >= tally.due:
            tally.pause()
        observation, reward, terminated, truncated, info = self.env.step(action)
        tally.steps += 1
        self._return += float(reward)
        if self._changes:
            tally.note_change()
        if not self._has_ended:  # Some code steps on past a time limit.
            if terminated or truncated:
                tally.finish_episode(self._return)
            truncated = truncated or (self._stage != tally.stage and not terminated)
            self._has_ended = terminated or truncated
            self._is_under_way = not self._has_ended
        return observation, reward, terminated, truncated, info

    def close(self) -> None:
        if self._tally.run.problem.can_be_copied:  # Or else it is the caller's, and in use again.
            self.env.close()

    def __deepcopy__(self, memo: dict[int, Any]) -> "Metered":
        return Metered(self._tally)

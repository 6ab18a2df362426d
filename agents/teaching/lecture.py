"""The textbook's tables, worked examples and figures, for any of our worlds."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gridworld_env import make_env
from gridworld_env.sources import Source, as_world

from .. import experiments, planning, plots
from ..files import PathLike
from ..learners.q_learning import QLearning
from ..learners.reinforce import Reinforce
from ..planning import PolicyRange, Solution
from ..planning.arrays import Floats
from ..planning.solution import from_start
from ..policies import Policy
from ..training.settings import one_of
from . import examples

VARIATIONS: dict[str, dict[str, Any]] = {
    "gamma=0.9": {"gamma": 0.9},
    "reward_timing=entry": {"reward_timing": "entry"},
}
COMPARED = {
    "Q-learning": "q-learning",
    "SARSA": "sarsa",
    "Monte Carlo": "monte-carlo",
    "Model-based": "model-based",
    "REINFORCE": "reinforce",
}
STEPS, SEEDS, CHECKPOINTS = 50_000, 20, 14


class Round(NamedTuple):
    """A policy that policy iteration evaluated, and how many actions it then changed."""

    policy: Policy
    values: Floats
    start_value: float
    changed_actions: int


class Lecture:
    """Each part is computed when it is first asked for. `settings` change the world's own."""

    def __init__(self, source: Source = "4x3", **settings: Any) -> None:
        self.env = make_env(source, **settings)
        self.world = as_world(self.env)

    @functools.cached_property
    def solution(self) -> Solution:
        return planning.value_iteration(self.env, tol=0)

    @functools.cached_property
    def start_value_with(self) -> dict[str, float]:
        """What the start would be worth under the other usual conventions."""
        return {
            name: planning.value_iteration(self.world.replace(**changes)).start_value
            for name, changes in VARIATIONS.items()
        }

    @functools.cached_property
    def ranges(self) -> list[PolicyRange]:
        """The optimal policy in each range of the step reward."""
        return planning.thresholds(self.world)

    @functools.cached_property
    def rounds(self) -> list[Round]:
        """Policy iteration, from the first action everywhere."""
        steps = list(planning.policy_steps(self.env))
        return [
            Round(policy, values, from_start(self.world.mdp, values), int((policy != then).sum()))
            for (policy, values), (then, _) in zip(steps, [*steps[1:], steps[-1]], strict=True)
        ]

    @functools.cached_property
    def examples(self) -> dict[str, Any]:
        """The worked examples by name. There are none unless the map is 4x3's."""
        if not examples.suit(self.world):
            return {}
        return examples.worked_examples(self.world, self.solution)

    def figures(self, format: str = "png") -> dict[str, Callable[[], Any]]:
        """A function that draws each figure or animation, under the name of its file."""
        one_of(*(suffix[1:] for suffix in plots.FIGURE_SUFFIXES))(format, "format")
        env = self.env

        @functools.cache
        def learner() -> QLearning:
            return QLearning(env, seed=0).learn(STEPS)

        sweeps = functools.cache(lambda: plots.animate_value_iteration(env))
        rounds = functools.cache(lambda: plots.animate_policy_iteration(env))
        stills: dict[str, Callable[[], Any]] = {
            "world": lambda: plots.world(env),
            "values": lambda: plots.values(self.solution),
            "q": lambda: plots.q_values(self.solution),
            "policy": lambda: plots.policy(self.solution),
            "thresholds": lambda: plots.thresholds(self.world, self.ranges),
            "convergence": lambda: plots.convergence(planning.convergence(env)),
            # The sweep comes first, because the others can then use what it compiled.
            "learning-curves": self._learning_curves,
            "learned-and-exact": lambda: plots.learned_and_exact(learner()),
            "visits": lambda: plots.visits(learner()),
            "stochastic-policy": lambda: plots.policy(Reinforce(env, seed=0).learn(STEPS // 10)),
        }
        return {f"{name}.{format}": draw for name, draw in stills.items()} | {
            "value-iteration.gif": sweeps,
            "value-iteration.html": sweeps,
            "policy-iteration.gif": rounds,
            "policy-iteration.html": rounds,
            "q-learning.gif": lambda: plots.animate_learning(
                QLearning(env, seed=0), STEPS, frames=20
            ),
        }

    def save_figures(self, folder: PathLike, format: str = "png") -> None:
        """Write all of `figures` into `folder`, which is made if need be."""
        from matplotlib import pyplot

        figures, others = self.figures(format), set(pyplot.get_fignums())
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, draw in figures.items():
            plots.save(draw(), Path(folder, name))
            for number in set(pyplot.get_fignums()) - others:
                pyplot.close(number)

    def _learning_curves(self) -> Any:
        # Most happens early, so the checkpoints are evenly spaced on a logarithmic axis.
        marks = np.geomspace(50, STEPS, CHECKPOINTS).round().astype(int).tolist()
        frame = experiments.sweep(self.env, COMPARED, seeds=SEEDS, checkpoints=marks)
        # A mean would show little but the one seed whose policy is lost for the moment.
        return plots.learning_curves(frame, "scaled_gap", statistic="iqm")

"""Many seeds of one of our agents at once: trained in machine code, and scored by the block."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..planning.arrays import Floats
from ..scoring import Scorer
from ..training.batched import Checkpoints, train_seeds
from .runs import Heartbeat
from .setups import Setup


def suits_batches(setup: Setup) -> bool:
    """Whether the runs need no Python at their checkpoints."""
    plan = setup.plan
    return not (plan.metrics or plan.horizon or plan.timed or len(setup.problem.envs) > 1)


def train_batch(setup: Setup, seeds: Sequence[int], beat: Heartbeat) -> Floats:
    """The measures of each seed at each checkpoint, as its own `Run` would note them."""
    plan, example = setup.plan, setup.make(seeds[0])
    scorer = setup.problem.scorer(0, example.gamma)
    costs = None if example.predicts or scorer.solution is None else scorer.costs
    table = np.full((len(plan.measures), len(seeds), len(plan.marks)), np.nan)
    for block in train_seeds(
        setup.make,
        seeds,
        plan.marks,
        by=plan.unit,
        max_steps=plan.steps,
        costs=costs,
        progress=beat,
    ):
        for name, values in _measure(block, scorer).items():
            table[plan.measures.index(name), block.runs, block.marks] = values
    return np.moveaxis(table, 0, -1)


def _measure(block: Checkpoints, scorer: Scorer) -> dict[str, Any]:
    evaluated = block.agent.policy if block.policy is None else None
    errors = scorer.value_error(block.values, evaluated)
    measures = {"step": block.steps, "episodes": block.episodes, "regret": block.regret}
    measures |= {"episode_return": block.total_return, "value_error": errors}
    measures["scaled_value_error"] = errors / scorer.value_scale(evaluated)
    if block.policy is not None:
        gaps = scorer.gaps(block.policy)
        measures |= {"gap": gaps, "scaled_gap": scorer.scaled(gaps)}
    return measures

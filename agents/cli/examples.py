"""The lecture's worked examples on the 4x3 map. Each is run through the real learners."""

from typing import Any

import pandas as pd

from gridworld_env import World

from ..learners.bases.action_values import ActionValueAgent
from ..learners.model_based import ModelBased
from ..learners.q_learning import QLearning
from ..learners.sarsa import Sarsa
from ..learners.td import TDPrediction
from ..planning import Solution
from ..recordings import replay
from ..recordings.names import Names
from ..recordings.notation import read_notation
from .inputs.task import Task
from .outputs import terminal
from .outputs.models import counted_outcomes, show_model
from .outputs.reports import tables_of
from .outputs.tables import fixed, show_table

EPISODES = (
    "(1, 1) -1, (1, 2) -1, (1, 2) -1, (1, 3) -1, (2, 3) -1, (3, 3) -1, (3, 2) -1, (3, 3) -1, "
    "(4, 3) +100",
    "(1, 1) -1, (1, 2) -1, (1, 3) -1, (2, 3) -1, (3, 3) -1, (3, 2) -1, (4, 2) -100",
)
SLIP = (3, 1), "up", (4, 1), "up"  # The step to learn from: s, a, s' and then a'.
STEP_SIZE = 0.5
SAMPLES = 5


def worked_examples(task: Task, world: World, best: Solution) -> dict[str, Any]:
    """The results of all the examples, as plain data."""
    log = read_notation("\n".join(EPISODES), "the example", Names(task.env)).frame()
    setting: dict[str, Any] = {"env": task.env, "gamma": task.gamma}
    every, updates = replay(log, trace=True, **setting)
    first = replay(log, trace=False, visits="first", **setting)
    counting = replay(log, ModelBased, trace=False, policy=best.policy, **setting)
    assert isinstance(counting, ModelBased)
    returns = updates.groupby("cell")["target"].agg(list)
    visited = every.state_counts.nonzero()[0].tolist()
    return {
        "episodes": EPISODES,
        "direct_estimation": [
            {"cell": world.cell(state), "returns": returns[str(world.cell(state))]}
            | {
                "every_visit": tables_of(every)["values"][state],
                "first_visit": tables_of(first)["values"][state],
            }
            for state in visited
        ],
        "model": counted_outcomes(counting),
        "updates": [
            _one_update(cls, task, world, start)
            for start in (None, best)
            for cls in (TDPrediction, QLearning, Sarsa)
        ],
        "td_weights": [_weight(task, world, age) for age in range(SAMPLES)],
    }


def _one_update(cls: Any, task: Task, world: World, start: Solution | None) -> dict[str, Any]:
    """The update after `SLIP`, with tables that start at 0 or at the exact solution."""
    cell, action_name, next_cell, next_action = SLIP
    state, action = world.state(cell), world.action_names.index(action_name)
    reward = world.mdp.outcomes(state, action)[0][2]
    step = {
        "state": state,
        "action": action,
        "reward": reward,
        "next_state": world.state(next_cell),
    }
    log = pd.DataFrame([step | {"terminated": False, "next_action": next_action}])
    following = {} if issubclass(cls, ActionValueAgent) else {"policy": "random"}
    agent = cls(task.env, gamma=task.gamma, learning_rate=STEP_SIZE, **following)
    if start is not None:
        table = "values" if agent.predicts else "q"
        getattr(agent, table)[:] = getattr(start, table)
    update: Any = replay(log, agent, trace=True)[1].iloc[0].to_dict()
    return {"agent": cls.__name__, "from": "exact" if start else "zero", **update}


def _weight(task: Task, world: World, age: int) -> float:
    """The TD estimate after one sample of 1 and then `age` of 0, which is that sample's weight."""
    state = world.state(SLIP[0])
    steps = {"state": state, "reward": [1] + [0] * age, "next_state": state, "terminated": True}
    agent = TDPrediction(task.env, policy="random", learning_rate=STEP_SIZE)
    replay(pd.DataFrame(steps), agent)
    return float(agent.values[state])


def show_examples(examples: dict[str, Any], names: Names) -> None:
    terminal.heading("Two episodes, each item a cell and its reward")
    terminal.show("\n".join(EPISODES))  # Not wrapped, so that `replay` can read a copy.

    terminal.heading("Direct estimation: V is the mean of the returns that followed a cell")
    rows = (
        [str(row["cell"]), ", ".join(f"{total:.4g}" for total in row["returns"])]
        + [fixed(row[kind], 2) for kind in ("every_visit", "first_visit")]
        for row in examples["direct_estimation"]
    )
    show_table(["cell", "returns", "every visit", "first visit"], rows, words=2)

    terminal.heading("The model counted from them, under the optimal policy's actions")
    show_model(examples["model"], names, in_full=True)

    cell, action, next_cell, next_action = SLIP
    terminal.heading(
        f"One update with step size {STEP_SIZE}: {action} from {cell} slips to {next_cell}, where "
        f"{next_action} is chosen next. The target is r + γ V(s') for TD, r + γ max q(s', a) for "
        "Q-learning, and r + γ q(s', a') for SARSA. The tables start from zero, or exact."
    )
    numbers = "reward", "old_value", "target", "td_error", "new_value"
    rows = ([u["agent"], u["from"], *(fixed(u[n]) for n in numbers)] for u in examples["updates"])
    show_table(["agent", "from", "reward", "old", "target", "TD error", "new"], rows, words=2)

    weights = ", ".join(f"{weight:g}" for weight in examples["td_weights"])
    terminal.heading(
        f"With α = {STEP_SIZE}, the sample k = 0, 1, 2... updates ago weighs α(1 - α)^k in a TD "
        f"estimate: {weights}"
    )

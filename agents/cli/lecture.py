"""`gridworld lecture`"""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from gridworld_env import World, load_world
from gridworld_env.render import Renderer

from .. import experiments, planning, plots
from ..catalog import AGENTS
from ..planning import PolicyRange, Solution
from ..recordings.names import Names
from ..training.settings import one_of
from .compare import DEFAULT_AGENTS
from .examples import show_examples, worked_examples
from .inputs.flags import OUTPUT, AsJson, Plot, taking, text
from .inputs.task import DEFAULT_WORLD, Task, read_task
from .outputs import files, terminal
from .outputs.printer import Printer
from .outputs.tables import show_json
from .thresholds import show_changes

VARIATIONS: dict[str, dict[str, Any]] = {
    "gamma=0.9": {"gamma": 0.9},
    "reward_timing=entry": {"reward_timing": "entry"},
}
STEPS, SEEDS = 50_000, 10
MOST_SWEEPS, NEGLIGIBLE = 200, 1e-8


@taking(task=read_task)
def lecture(
    task: Task,
    figures: Annotated[
        Path | None, text("Write every figure into this folder.", "FOLDER", panel=OUTPUT)
    ] = None,
    suffix: Annotated[str, text("png, svg or pdf.", "TYPE", "--format", panel=OUTPUT)] = "png",
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """Compute the textbook's tables and worked examples with the real planners and agents.

    The worked examples are on the 4x3 map; any other world gets the tables and figures.
    """
    world = task.own_world("lecture")
    files.check_plot(plot)
    files.check(task, {"--plot": plot})
    if figures:
        one_of(*(known[1:] for known in plots.FIGURE_SUFFIXES))(suffix, "--format")
        figures.mkdir(parents=True, exist_ok=True)
        files.check_plot(figures / f"values.{suffix}")
    ranges = planning.thresholds(world)
    best = planning.value_iteration(task.env, tol=0)
    varied = {name: _start_value(world, changes) for name, changes in VARIATIONS.items()}
    examples = worked_examples(task, world, best) if _is_textbooks(world) else {}

    if as_json:
        tables = {"values": best.values, "q": best.q, "policy": best.policy}
        starts = {"start_value": best.start_value, "start_value_with": varied}
        points = {"thresholds": [part.low for part in ranges[1:]]}
        show_json(task.as_json() | tables | starts | points | examples)
    else:
        task.show()
        terminal.show("\n" + Renderer(world).text().rstrip())
        printer = Printer(names := Names(task.env))
        printer.values("Utilities: u(s) = max over a of q(s, a)", best.values)
        printer.q("q(s, a) = the expected r + γ u(s')", best.q, best.optimal_actions)
        printer.policy("Optimal policy", best.optimal_actions)
        others = "".join(f"; {value:.6g} with {name}" for name, value in varied.items())
        terminal.heading(f"The start is worth {best.start_value:.12g}{others}.")
        show_changes(ranges, names, in_full=False)
        if examples:
            show_examples(examples, names)
    with files.Outputs() as outputs:
        outputs.draw(plot, lambda: plots.values(best))
        if figures:
            for name, draw in _drawings(task, world, best, ranges).items():
                outputs.draw(figures / (name if "." in name else f"{name}.{suffix}"), draw)


def _start_value(world: World, changes: dict[str, Any]) -> float:
    return planning.value_iteration(world.replace(**changes)).start_value


def _sweep_residuals(world: World) -> list[float]:
    """The largest change in each synchronous sweep from zero, until that is negligible."""
    sweeps = itertools.islice(planning.value_sweeps(world), MOST_SWEEPS)
    pairs = itertools.pairwise(itertools.chain([np.zeros(world.mdp.n_states)], sweeps))
    changes = (float(abs(after - before).max()) for before, after in pairs)
    return list(itertools.takewhile(lambda change: change > NEGLIGIBLE, changes))


def _is_textbooks(world: World) -> bool:
    textbook = load_world(DEFAULT_WORLD)
    same_map = all(
        np.array_equal(getattr(world, kind), getattr(textbook, kind)) for kind in ("floor", "exits")
    )
    return same_map and set(textbook.action_names) <= set(world.action_names)


def _drawings(
    task: Task, world: World, best: Solution, ranges: list[PolicyRange]
) -> dict[str, Callable[[], Any]]:
    """A way to draw each figure, by the name of its file. `learner` learns as it is filmed."""
    env, learner = task.env, AGENTS["q-learning"](task.env, seed=0)
    solvers: dict[str, Solution | list[float]] = {
        "value iteration, the textbook's sweeps": _sweep_residuals(world),
        "value iteration, accelerated": planning.value_iteration(env),
        "policy iteration": planning.policy_iteration(env),
    }
    return {
        "world": lambda: plots.world(env),
        "values": lambda: plots.values(best),
        "q": lambda: plots.q_values(best),
        "policy": lambda: plots.policy(best),
        "thresholds": lambda: plots.thresholds(world, ranges),
        "convergence": lambda: plots.convergence(solvers),
        "value-iteration.gif": lambda: plots.animate_value_iteration(env),
        "value-iteration.html": lambda: plots.animate_value_iteration(env),
        "q-learning.gif": lambda: plots.animate_learning(learner, STEPS, frames=20),
        "learned-and-exact": lambda: plots.learned_and_exact(learner),
        "visits": lambda: plots.visits(learner),
        "stochastic-policy": lambda: plots.policy(
            AGENTS["reinforce"](env, seed=0).learn(STEPS // 10)
        ),
        "learning-curves": lambda: plots.learning_curves(
            experiments.sweep(env, DEFAULT_AGENTS, seeds=SEEDS, steps=STEPS, checkpoints=20)
        ),
    }

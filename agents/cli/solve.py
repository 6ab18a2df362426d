"""`gridworld solve`"""

import dataclasses
import itertools
from typing import Annotated, Any

from gridworld_env import MDP, as_mdp

from .. import planning, plots
from ..planning.arrays import Floats
from ..planning.counting import METHODS, timed_runs
from ..planning.solution import from_start
from ..planning.textbook import first_action
from ..plots.subjects import Known, known_of
from .inputs import figures
from .inputs.flags import AsJson, InFull, PlotOrFilm, count, refuse_with, switch, taking, text
from .inputs.task import POLICY_HELP, Task, read_task
from .outputs import files, plans, terminal
from .outputs.printer import Printer
from .outputs.tables import counted, show_json

FIGURES = "values", "q", "policy", "graph", "convergence"
MOST_SWEEPS_SHOWN = 10
MOST_VALUES_SHOWN = 10_000_000
TOL = 1e-8
PANEL = "The textbook's algorithms"


@taking(task=read_task)
def solve(
    task: Task,
    horizon: Annotated[int | None, count("Solve with this many steps left.")] = None,
    policy: Annotated[str | None, text(f"Evaluate this instead: {POLICY_HELP}.", "POLICY")] = None,
    exits: Annotated[
        bool, switch("Add each exit's chance, and the mean steps.", "--exits")
    ] = False,
    tol: Annotated[
        float | None,
        text("Bounds each value's error, and the last sweep's change; 1e-8 by default.", "X"),
    ] = None,
    method: Annotated[
        str | None, text(f"Count the iterations of {' or '.join(METHODS)}.", "NAME", panel=PANEL)
    ] = None,
    convergence: Annotated[
        bool, switch("Print each iteration of --method, or of both.", "--convergence", PANEL)
    ] = False,
    start_policy: Annotated[
        str | None,
        text("Policy iteration's first, in any form of --policy.", "POLICY", panel=PANEL),
    ] = None,
    sweeps: Annotated[
        int | None, count("Show so many synchronous sweeps from zero.", PANEL)
    ] = None,
    plot: PlotOrFilm = None,
    figure: Annotated[str | None, figures.figure_flag(FIGURES)] = None,
    in_full: InFull = False,
    as_json: AsJson = False,
) -> None:
    """Print the exact values, q and policy of a problem. Tied actions are all shown.

    Given a CSV log, it solves the model counted from it, and shows the steps behind each q.
    """
    if method not in (None, *METHODS):
        raise ValueError(f"--method must be one of {', '.join(METHODS)}, not {method!r}")
    files.check_plot(plot, animated=policy is None)
    files.check(task, {"--plot": plot}, inputs=[policy, start_policy])
    figures.check_figure(plot, figure, FIGURES)
    steps = horizon if sweeps is None else sweeps
    if horizon is not None and sweeps is not None:
        raise ValueError("give --horizon or --sweeps, not both: k sweeps solve the horizon k")
    optimum_only = {"--tol": tol, "--convergence": convergence, "--start-policy": start_policy}
    optimum_only["--figure convergence"] = figure == "convergence"
    if policy is not None:
        refuse_with("--policy, which is evaluated exactly", {"--method": method} | optimum_only)
    if steps is not None:
        unlimited = {"--method policy-iteration": method == METHODS[1], "--exits": exits}
        refuse_with("--horizon or --sweeps, a set number of sweeps", unlimited | optimum_only)
    both = METHODS if convergence or figure == "convergence" else ()
    methods = () if steps is not None else (method,) if method else both
    if start_policy is not None and METHODS[1] not in methods:
        raise ValueError("--start-policy is for --method policy-iteration")
    task.warn_unused("exact values have no time limit; --horizon sets one", "max_episode_steps")
    task.warn_unused("exact values are those of the mean rewards", "reward_noise")

    mdp, tol = as_mdp(task.env), TOL if tol is None else tol
    given, first = (None if p is None else task.policy(p) for p in (policy, start_policy))
    earlier = _sweeps(task, mdp, sweeps or 0, given, in_full)
    when = "" if steps is None else f" with {counted(steps, 'step')} left"
    when = f" after {counted(sweeps, 'sweep')}" if sweeps else when
    about = when if policy is None else f" of the policy {policy}{when}"
    best, values, q = _answer(task, mdp, given, steps, tol)
    known = known_of(best) if best else Known(task.env, values).with_table("q", q)
    chosen = best.policy if best else q.argmax(axis=1) if given is None else given
    if convergence:
        runs = timed_runs(task.env, methods, task.gamma, tol, first)
    else:
        runs = {m: list(planning.iterations(task.env, m, task.gamma, tol, first)) for m in methods}

    facts: dict[str, Any] = {"start_value": from_start(mdp, values)}
    if exits:
        facts["exit_chances"] = planning.exit_chances(mdp, chosen)
        facts["expected_steps"] = from_start(mdp, planning.expected_steps(mdp, chosen))
    if as_json:
        tables = {"values": values, "q": q, "policy": chosen, "optimal_actions": known.best}
        rows = [row._asdict() for run in runs.values() for row in run]
        extras = {"sweeps": earlier, "iterations": {name: len(run) for name, run in runs.items()}}
        extras["convergence"] = rows if convergence else []
        show_json(task.as_json() | tables | facts | {k: v for k, v in extras.items() if v})
    else:
        task.show()
        printer = Printer(task.names, in_full)
        for sweep, table in enumerate(earlier[:-1], 1):
            printer.values(f"Values after {counted(sweep, 'sweep')}", table)
        kind = "Optimal policy" if best else "Greedy policy" if policy else "Best first action"
        plans.show_answer(printer, known, about, kind, best, task.counts)
        if exits:
            plans.show_exits(printer, facts["exit_chances"], facts["expected_steps"])
        if convergence:
            plans.show_iterations(runs, in_full)
        terminal.heading(f"Expected return from the start: {facts['start_value']:z.6g}")
        plans.show_counts(runs, tol, _first_named(task, mdp, start_policy))

    def draw() -> Any:
        if files.is_animation(plot) and method == METHODS[1]:
            return plots.animate_policy_iteration(task.env, task.gamma, policy=first)
        if files.is_animation(plot):
            last = len(runs[method]) if method in runs else steps
            return plots.animate_value_iteration(task.env, task.gamma, sweeps=last)
        if figure == "convergence":
            return plots.convergence([row for run in runs.values() for row in run])
        shown = known if figure == "q" else known.with_policy(given)
        titled = best or dataclasses.replace(shown, title="{}" + about)
        return figures.draw(figure or "values", titled)

    with files.Outputs() as outputs:
        outputs.draw(plot, draw)


def _answer(
    task: Task, mdp: MDP, given: Any, steps: int | None, tol: float
) -> tuple[planning.Solution | None, Floats, Floats]:
    """The optimum, if that was asked for, and the values and q to show."""
    if steps is not None:
        return None, *planning.horizon_values(mdp, steps, task.gamma, given)
    if given is not None:
        values = planning.evaluate_policy(mdp, given, task.gamma)
        return None, values, planning.backup(mdp, values, task.gamma)[0]
    best = planning.value_iteration(task.env, task.gamma, tol)
    return best, best.values, best.q


def _first_named(task: Task, mdp: MDP, typed: str | None) -> str:
    """Where policy iteration starts, in words."""
    if typed is not None:
        return f"the policy {typed}"
    action = first_action(mdp)
    where = "everywhere" if mdp.available[:, action].all() else "wherever it is available"
    return f"the action {task.names.actions[action]} {where}"


def _sweeps(task: Task, mdp: MDP, sweeps: int, given: Any, in_full: bool) -> list[Floats]:
    """The values after each sweep, if they are to be shown."""
    if not sweeps or (sweeps > MOST_SWEEPS_SHOWN and not in_full):
        return []
    if sweeps > MOST_SWEEPS_SHOWN and sweeps * mdp.n_states > MOST_VALUES_SHOWN:
        raise ValueError(
            f"{sweeps:,} sweeps of {mdp.n_states:,} states are past the limit of "
            f"{MOST_VALUES_SHOWN:,} values to print; without --all, only the last is shown"
        )
    return list(itertools.islice(planning.value_sweeps(mdp, task.gamma, given), sweeps))

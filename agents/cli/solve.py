"""`gridworld solve`"""

import itertools
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

import numpy as np

from gridworld_env import MDP, as_mdp

from .. import planning, plots
from ..planning.arrays import Flags, Floats
from ..planning.bellman import backup
from ..planning.policies import follow
from ..plots.subjects import share
from ..recordings.names import Names
from ..training.settings import one_of
from .inputs.flags import OUTPUT, AsJson, InFull, PlotOrFilm, count, switch, taking, text
from .inputs.policies import POLICY_HELP, read_policy
from .inputs.task import Task, read_task
from .outputs import files, terminal
from .outputs.grids import MOST_ROWS, Printer
from .outputs.tables import counted, fixed, show_json, show_table

METHODS = {
    "value-iteration": planning.value_iteration,
    "policy-iteration": planning.policy_iteration,
}
FIGURES = {"values": "values", "q": "q_values", "policy": "policy", "convergence": "convergence"}
MOST_SWEEPS_SHOWN = 10


class Answer(NamedTuple):
    """`best` marks the largest q. With a policy to evaluate, `policy` is that one."""

    values: Floats
    q: Floats
    policy: Any
    best: Flags
    solution: planning.Solution | None = None


@taking(task=read_task)
def solve(
    task: Task,
    method: Annotated[str, text(" or ".join(METHODS) + ".", "NAME")] = "value-iteration",
    tol: Annotated[float, text("A bound on the error of every value.", "X")] = 1e-8,
    horizon: Annotated[int | None, count("Solve with this many steps left.")] = None,
    sweeps: Annotated[int | None, count("Show so many synchronous sweeps from zero.")] = None,
    policy: Annotated[str | None, text(f"Evaluate this instead: {POLICY_HELP}.", "POLICY")] = None,
    exits: Annotated[
        bool, switch("Add each exit's chance, and the mean steps.", "--exits")
    ] = False,
    plot: PlotOrFilm = None,
    figure: Annotated[
        str | None, text(f"What --plot draws: {', '.join(FIGURES)}.", "NAME", panel=OUTPUT)
    ] = None,
    in_full: InFull = False,
    as_json: AsJson = False,
) -> None:
    """Print the exact values, q and policy of a world. Tied actions are all shown."""
    one_of(*METHODS)(method, "--method")
    files.check_plot(plot, animated=policy is None)
    files.check_outputs(task, plot)
    files.check_figure(task, plot, figure, FIGURES)
    steps = horizon if sweeps is None else sweeps
    if horizon is not None and sweeps is not None:
        raise ValueError("give --horizon or --sweeps, not both: k sweeps solve the horizon k")
    if steps is not None and exits:
        raise ValueError("--exits is for episodes of any length; leave out --horizon and --sweeps")
    if figure == "convergence" and (steps is not None or policy is not None):
        raise ValueError("--figure convergence does not go with --horizon, --sweeps or --policy")

    mdp, given = as_mdp(task.env), None if policy is None else read_policy(policy, task)
    earlier: list[Floats] = []
    if sweeps and (in_full or sweeps <= MOST_SWEEPS_SHOWN):
        earlier = list(itertools.islice(_sweeps(mdp, task.gamma, given), sweeps))
    if steps is not None:
        answer = _within(mdp, task.gamma, given, steps)
    elif given is not None:
        values = planning.evaluate_policy(mdp, given, task.gamma)
        answer = _answer(values, backup(mdp, values, task.gamma)[0], given)
    else:
        best = METHODS[method](task.env, task.gamma, tol)
        answer = Answer(best.values, best.q, best.policy, best.optimal_actions, best)

    starts = mdp.scored_start > 0
    data: dict[str, Any] = {"start_value": mdp.scored_start[starts] @ answer.values[starts]}
    if answer.solution:
        data["residuals"] = answer.solution.residuals
    if exits:
        data["exit_chances"] = planning.exit_chances(mdp, answer.policy)
        lengths = planning.expected_steps(mdp, answer.policy)
        data["expected_steps"] = mdp.scored_start[starts] @ lengths[starts]
    when = "" if steps is None else f" with {counted(steps, 'step')} left"
    when = f" after {counted(sweeps, 'sweep')}" if sweeps else when
    about = when if policy is None else f" of the policy {policy}{when}"
    if as_json:
        tables = {"values": answer.values, "q": answer.q, "policy": answer.policy}
        data |= {"optimal_actions": answer.best} | ({"sweeps": earlier} if earlier else {})
        show_json(task.as_json() | tables | data)
    else:
        _show(task, answer, earlier[:-1], about, policy, in_full)
        _show_facts(task, data, method)
    if plot and files.is_animation(plot):
        files.save_figure(plots.animate_value_iteration(task.env, task.gamma, sweeps=steps), plot)
    elif plot:
        files.save_figure(_draw(task, answer, figure or "values", given, about), plot)


def _answer(values: Floats, q: Floats, given: Any) -> Answer:
    best = np.isclose(q, q.max(axis=1, keepdims=True), rtol=1e-12, atol=1e-12)
    return Answer(values, q, q.argmax(axis=1) if given is None else given, best)


def _within(mdp: MDP, gamma: float, given: Any, steps: int) -> Answer:
    """The answer with so many steps left."""
    if steps == 0:
        return _answer(np.zeros(mdp.n_states), np.zeros((mdp.n_states, mdp.n_actions)), given)
    if given is not None:
        before, values = (
            planning.evaluate_policy(mdp, given, gamma, k) for k in (steps - 1, steps)
        )
        return _answer(values, backup(mdp, before, gamma)[0], given)
    before = np.zeros(mdp.n_states)
    for values in itertools.islice(planning.value_sweeps(mdp, gamma), steps - 1):
        if np.array_equal(values, before):
            break
        before = values
    q, values = backup(mdp, before, gamma)
    return _answer(values, q, None)


def _sweeps(mdp: MDP, gamma: float, given: Any) -> Iterator[Floats]:
    """The values after each sweep from zero, of the best actions or of the `given` policy."""
    if given is not None:
        mdp = follow(mdp, planning.policy_probabilities(given, mdp.n_states, mdp.n_actions))
    return planning.value_sweeps(mdp, gamma)


def _show(
    task: Task, answer: Answer, earlier: list[Floats], about: str, policy: str | None, in_full: bool
) -> None:
    task.show()
    printer = Printer(Names(task.env), in_full)
    for sweep, values in enumerate(earlier, 1):
        printer.values(f"Values after {counted(sweep, 'sweep')}", values)
    printer.values(f"Values{about}", answer.values)
    kind = (
        "Optimal policy" if answer.solution else "Greedy policy" if policy else "Best first action"
    )
    printer.policy(kind, answer.best & np.isfinite(answer.q))
    if answer.solution and _may_idle(answer.solution):
        only = np.eye(answer.q.shape[1], dtype=bool)[answer.policy]
        printer.policy(
            "A choice among those ties may circle for ever. This one attains the values", only
        )
    printer.q(f"q{about}", answer.q, answer.best)


def _may_idle(best: planning.Solution) -> bool:
    """Whether some tied actions cost nothing, so that choosing freely among them may never end."""
    mdp, ties = best.mdp, best.optimal_actions
    tied = (ties & (ties.sum(axis=1, keepdims=True) > 1)).ravel().repeat(np.diff(mdp.offsets))
    return best.gamma == 1 and bool((tied & ~mdp.terminated & (mdp.rewards >= 0)).any())


def _show_facts(task: Task, data: dict[str, Any], method: str) -> None:
    if "exit_chances" in data:
        chances, names = data["exit_chances"], Names(task.env)
        ends = np.argsort(-chances, kind="stable")[: min(MOST_ROWS, np.count_nonzero(chances))]
        rows = [[names.state(state), fixed(chances[state])] for state in ends]
        if (never := 1 - chances.sum()) > 1e-9:
            rows.append(["never", fixed(never)])
        mean = data["expected_steps"]
        length = f"takes {mean:.6g} steps on average" if mean < np.inf else "may never end"
        terminal.heading(f"An episode {length}.")
        show_table(["ends in", "chance"], rows)
    work = (
        f" ({method}, {counted(len(data['residuals']), 'iteration')})"
        if "residuals" in data
        else ""
    )
    terminal.heading(f"Expected return from the start: {data['start_value']:z.6g}{work}")


def _draw(task: Task, answer: Answer, figure: str, given: Any, about: str) -> Any:
    if answer.solution:
        return getattr(plots, FIGURES[figure])(answer.solution)
    policy = share(answer.best) if given is None else given
    tables = {"values": (answer.values, policy), "q": (answer.q,), "policy": (policy,)}
    title = {"values": f"Values{about}", "q": f"q{about}", "policy": f"Actions{about}"}
    return getattr(plots, FIGURES[figure])(task.env, *tables[figure], title=title[figure])

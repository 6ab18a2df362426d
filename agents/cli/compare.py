"""`gridworld compare`"""

import dataclasses
import functools
import math
from pathlib import Path
from typing import Annotated, Any

import pandas as pd

from gridworld_env.inspection import why_not_plannable
from gridworld_env.sources import discount

from .. import experiments, plots
from ..training.settings import number, one_of, refuse_unknown
from .inputs import learners
from .inputs.flags import OUTPUT, AsJson, Plot, count, taking, text
from .inputs.policies import read_policy
from .inputs.task import Task, read_task
from .inputs.values import read_values
from .outputs import files, terminal
from .outputs.tables import counted, decimals_for, fixed, setting, show_json, show_table

DEFAULT_AGENTS = ["q-learning", "sarsa", "monte-carlo", "model-based", "reinforce"]
AXES = ("steps", "seconds")
METRICS = {
    "gap": "The gap is the optimal expected return minus the learned policy's; both are exact.",
    "value_error": "The value error is the root mean square distance from the exact values.",
    "sampled_return": "With no table to score by, the return is a mean over sampled episodes.",
}


@taking(task=read_task, settings=learners.read_settings)
def compare(
    task: Task,
    settings: dict[str, str],
    names: Annotated[
        list[str] | None,
        text(f"Any of {learners.NAMES}. The first five by default.", "A,B", "--agents", "--agent"),
    ] = None,
    seeds: Annotated[int, count("Runs of each agent, with seeds from 0.")] = 20,
    steps: Annotated[int, count("Steps in each run.")] = 100_000,
    checkpoints: Annotated[int, count("Times to score each run.")] = 25,
    jobs: Annotated[int, text("Workers; -1 for all cores.", "N", "--jobs", "--n-jobs")] = -1,
    tolerance: Annotated[float, text("The gap up to which a run counts as solved.", "X")] = 0.02,
    out: Annotated[
        Path | None, text("Write every checkpoint as CSV.", "FILE", panel=OUTPUT)
    ] = None,
    plot: Plot = None,
    over: Annotated[str, text("Plot over steps or seconds.", "AXIS", panel=OUTPUT)] = "steps",
    as_json: AsJson = False,
) -> None:
    """Train agents over many seeds, and print how far each ends from the exact optimum.

    An agent setting with several values, as --learning-rate 0.05,0.2, is swept.
    """
    files.check_plot(plot)
    files.check_outputs(task, out, plot)
    number(0)(tolerance, "--tolerance")
    one_of(*AXES)(over, "--over")
    agents = _agents(names or DEFAULT_AGENTS, settings, task)
    values = {name: read_values(typed) for name, typed in settings.items() if name != "policy"}
    grid = {name: options for name, options in values.items() if len(options) > 1}
    shared = {name: options[0] for name, options in values.items() if name not in grid}
    if "gamma" not in grid:
        task = dataclasses.replace(task, gamma=discount(task.gamma, shared.get("gamma")))
        shared["gamma"] = task.gamma

    frame = experiments.sweep(
        task.env,
        agents,
        grid=grid,
        seeds=seeds,
        steps=steps,
        checkpoints=checkpoints,
        n_jobs=jobs,
        timed=over == "seconds",
        **shared,
    )
    if frame.empty:  # Only Ctrl-C leaves nothing.
        raise KeyboardInterrupt
    if out:
        experiments.write_csv(frame, out)
        terminal.note(f"Saved {out}")
    summary = experiments.summarize(frame, tolerance=tolerance)
    if as_json:
        results = {"steps": steps, "seeds": seeds, "summary": summary.to_dict("records")}
        show_json(task.as_json() | results | frame.attrs)
    else:
        task.show()
        if "gamma" not in grid:
            _show_yardsticks(task)
        for metric, rows in summary.groupby("metric", sort=False):
            _show_summary(rows, str(metric), list(grid), tolerance)
    if plot:
        x = "seconds" if over == "seconds" else "step"
        files.save_figure(plots.learning_curves(frame, x=x), plot)
    if frame.attrs["interrupted"]:
        raise KeyboardInterrupt
    if frame.attrs["failures"]:
        raise SystemExit(1)


def _agents(names: list[str], settings: dict[str, str], task: Task) -> list[Any]:
    classes = [learners.agent_class(name) for listed in names for name in listed.split(",")]
    takers = [cls for cls in classes if "policy" in cls.declared_settings()]
    if "policy" in settings and not takers:
        raise ValueError("--policy is for agents that evaluate one, such as --agents td")
    known = dict.fromkeys(name for cls in classes for name in cls.declared_settings())
    refuse_unknown(
        settings, [*known, "gamma", "engine", "sampled_episodes"], "this choice of agents"
    )
    agents = []
    for cls in classes:
        policy = (
            learners.with_default_policy(cls, settings).get("policy") if cls in takers else None
        )
        agents.append(functools.partial(cls, policy=read_policy(policy, task)) if policy else cls)
    return agents


def _show_yardsticks(task: Task) -> None:
    if not why_not_plannable(task.env):
        scorer = experiments.Scorer(task.env, task.gamma)
        terminal.say(
            f"From the start, optimal play returns {scorer.best_return:.4g} "
            f"and random play {scorer.random_return:.4g}."
        )


def _show_summary(summary: pd.DataFrame, metric: str, swept: list[str], tolerance: float) -> None:
    runs = summary.to_dict("records")
    is_distance = metric != "sampled_return"
    decimals = decimals_for([*summary["mean"].round(8), 0.5])
    seeds = " to ".join(f"{n:,}" for n in sorted({summary["seeds"].min(), summary["seeds"].max()}))
    name = metric.replace("_", " ")
    terminal.heading(
        f"{name.capitalize()} after {counted(runs[0]['step'], 'step')}; seeds: {seeds}"
    )

    def row(run: dict[Any, Any]) -> list[str]:
        mean, low, high, iqm = (
            fixed(run[k], decimals) for k in ("mean", "mean_low", "mean_high", "iqm")
        )
        setup = [
            run["agent"],
            *("-" if pd.isna(run[k]) is True else setting(run[k]) for k in swept),
        ]
        figures = [mean, "-" if low == "-" else f"{low} to {high}", iqm]
        by = run["steps_to_solve"]
        solving = [f"{run['solved']:.0%}", f"{by:,.0f}" if math.isfinite(by) else "-"]
        return [*setup, *figures, *(solving if is_distance else [])]

    headings = [
        "agent",
        *swept,
        "mean",
        "95% interval",
        "IQM",
        *["solved", "by step"] * is_distance,
    ]
    show_table(headings, map(row, runs), words=1 + len(swept))
    solved = (
        f" Solved is the share of seeds within {tolerance:g}, and the median seed stays so from "
        "the step shown."
    )
    terminal.heading(f"{METRICS[metric]} IQM is the mean of the middle half.{solved * is_distance}")

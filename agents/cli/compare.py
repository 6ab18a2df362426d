"""`gridworld compare`"""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

from gridworld_env.sources import discount

from .. import experiments, plots
from ..experiments.entries import Entry
from ..experiments.summaries import DISTANCES
from ..learners.presets import tuned
from ..training.agent import Agent
from ..training.settings import number, one_of, refuse_unknown
from .inputs import learners
from .inputs.flags import OUTPUT, AsJson, Plot, count, refuse_with, taking, text
from .inputs.task import Task, read_task
from .inputs.values import read_values
from .outputs import files, summaries, terminal
from .outputs.tables import show_json

DEFAULT_AGENTS = ["q-learning", "sarsa", "monte-carlo", "model-based", "reinforce"]
DEFAULT_STEPS = 100_000
AXES = {"steps": "step", "episodes": "episode", "seconds": "seconds"}
MEASURES = "gap", "scaled_gap", "regret", "value_error", "episode_return", "episode_length"


@taking(task=read_task, settings=learners.read_settings)
def compare(
    task: Task,
    settings: dict[str, str],
    names: Annotated[
        list[str] | None,
        text(
            f"Your own, as file.py:train, or any of {learners.NAMES}. The first five by default.",
            "A,B",
            "--agents",
            "--agent",
        ),
    ] = None,
    is_tuned: learners.Tuned = False,
    seeds: Annotated[int, count("Runs of each agent, with seeds from 0.")] = 20,
    steps: Annotated[int | None, count(f"Steps in each run; {DEFAULT_STEPS:,} by default.")] = None,
    episodes: Annotated[int | None, count("Or episodes, which checkpoints then count.")] = None,
    checkpoints: Annotated[int, count("Times to score each run.")] = 25,
    jobs: Annotated[int, text("Workers; -1 for all cores.", "N", "--jobs", "--n-jobs")] = -1,
    tolerance: Annotated[
        float | None, text("The gap that counts as solved; by default 2% of the scale.", "X")
    ] = None,
    folder: Annotated[
        Path | None,
        text("Keep finished runs here, and go on from them.", "FOLDER", "--resume", "--folder"),
    ] = None,
    metric: Annotated[
        str | None, text(f"What to print and plot: {', '.join(MEASURES)}.", "NAME", panel=OUTPUT)
    ] = None,
    out: Annotated[
        Path | None, text("Write every checkpoint as CSV.", "FILE", panel=OUTPUT)
    ] = None,
    plot: Plot = None,
    over: Annotated[str | None, text(f"Plot over {', '.join(AXES)}.", "AXIS", panel=OUTPUT)] = None,
    as_json: AsJson = False,
    *,
    more: Annotated[
        list[str] | None, typer.Argument(help="Further worlds, with the same flags.")
    ] = None,
) -> None:
    """Train agents over many seeds, and print how far each ends from the exact optimum.

    An agent setting with several values, as --learning-rate 0.05,0.2, is swept.
    """
    listed = [name.strip() for typed in names or DEFAULT_AGENTS for name in typed.split(",")]
    scripts = [name.rpartition(":")[0] for name in listed]
    files.check_plot(plot)
    files.check(
        task,
        {"--out": out, "--plot": plot},
        [*(more or ()), *scripts, *learners.policies(settings).values()],
        folder,
    )
    metric = metric and one_of(*MEASURES)(metric.replace("-", "_"), "--metric")
    if tolerance is not None:
        number(0)(tolerance, "--tolerance")
    if metric not in (None, *DISTANCES):
        refuse_with(f"--metric {metric}, which is no distance", {"--tolerance": tolerance})
    if (
        over is not None
        and one_of(*AXES)(over, "--over")
        and not (plot or (out and over == "seconds"))
    ):
        raise ValueError("--over chooses the axis of --plot FILE; give that too")
    if episodes is None and (over == "episodes" or metric == "episode_length"):
        raise ValueError("--over episodes and --metric episode_length need --episodes N")
    tasks = [task, *map(task.in_world, dict.fromkeys(w for w in more or () if w != task.name))]
    agents = {each.name: _agents(listed, settings, each, is_tuned) for each in tasks}
    values = {
        name: read_values(typed)
        for name, typed in settings.items()
        if name not in learners.policies(settings)
    }
    grid = {name: options for name, options in values.items() if len(options) > 1}
    shared = {name: options[0] for name, options in values.items() if name not in grid}
    if "gamma" in values and "gamma" in task.given:
        raise ValueError("give --gamma or --set gamma=..., not both")
    if "gamma" not in grid:
        gamma = shared.pop("gamma", None)
        tasks = [dataclasses.replace(each, gamma=discount(each.gamma, gamma)) for each in tasks]
    steps = DEFAULT_STEPS if steps is None and episodes is None else steps

    def sweep(task: Task) -> pd.DataFrame:
        own: dict[str, Any] = {} if "gamma" in grid else {"gamma": task.gamma}
        return experiments.sweep(
            task.env,
            agents[task.name],
            grid=grid,
            seeds=seeds,
            steps=steps,
            episodes=episodes,
            checkpoints=checkpoints,
            folder=folder,
            n_jobs=jobs,
            timed=over == "seconds",
            **shared | own,
        )

    frame = sweep(tasks[0]) if len(tasks) == 1 else _world_by_world(sweep, tasks)
    if frame.empty:  # Only Ctrl-C leaves nothing.
        raise KeyboardInterrupt
    with files.Outputs() as outputs:
        outputs.write(out, functools.partial(experiments.write_csv, frame))
        if metric and metric not in frame:
            terminal.warn(f"there is no {metric} without a transition table")
            metric = None
        summary = experiments.summarize(frame, metric, tolerance=tolerance)
        if as_json:
            worlds = [each.as_json() for each in tasks]
            asked = {"steps": steps, "episodes": episodes, "seeds": seeds, "tuned": is_tuned}
            results = asked | frame.attrs
            results["summary"] = summary.to_dict("records")
            show_json((worlds[0] if len(tasks) == 1 else {"worlds": worlds}) | results)
        else:
            _show(tasks, summary, list(grid), tolerance)
            if is_tuned:
                terminal.say(learners.TUNED)
        outputs.draw(plot, lambda: plots.learning_curves(frame, metric, over and AXES[over]))
        if frame.attrs["interrupted"]:
            raise KeyboardInterrupt
    if frame.attrs["failures"]:
        raise SystemExit(1)


def _world_by_world(sweep: Callable[[Task], pd.DataFrame], tasks: list[Task]) -> pd.DataFrame:
    """Each world has its own γ and policies. One that fails does not cost the others' results."""
    frames, failures, interrupted = {}, [], False
    for task in tasks:
        try:
            frames[task.name] = frame = sweep(task)
            failures += [failure | {"world": task.name} for failure in frame.attrs["failures"]]
            interrupted = frame.attrs["interrupted"]
        except terminal.REFUSALS as error:
            terminal.note(f"Error: {task.name}: {terminal.message_of(error)}")
            failures.append({"world": task.name, "error": terminal.message_of(error)})
        except KeyboardInterrupt:
            interrupted = True
        if interrupted:
            break
    if not frames:
        raise KeyboardInterrupt if interrupted else SystemExit(1)
    frame = pd.concat(frames, names=["world"]).reset_index("world").reset_index(drop=True)
    frame.attrs = {"interrupted": interrupted, "failures": failures}
    return frame


def _show(
    tasks: list[Task], summary: pd.DataFrame, swept: list[str], tolerance: float | None
) -> None:
    for task in tasks:
        rows = summary[summary["world"] == task.name] if len(tasks) > 1 else summary
        if task is not tasks[0]:
            terminal.show()
        task.show()
        if "gamma" not in swept:
            summaries.show_yardsticks(task.env, task.gamma)
        for metric, part in rows.groupby("metric", sort=False):
            summaries.show_summary(part, str(metric), swept, tolerance)
    for metric in summary["metric"].unique():
        summaries.explain(metric, tolerance)


def _agents(names: list[str], settings: dict[str, str], task: Task, is_tuned: bool) -> Any:
    """Each entry under its label, with those of the policies given that it takes."""
    entries = {
        name: experiments.load_entry(name) if ".py" in name else learners.agent_class(name)
        for name in names
    }
    taken = {name: experiments.setting_names(entry) for name, entry in entries.items()}
    known = dict.fromkeys(setting for each in taken.values() for setting in each)
    if "policy" in settings and "policy" not in known:
        raise ValueError("--policy is for agents that evaluate one, such as --agents td")
    refuse_unknown(
        settings, [*known, "gamma", "engine", "sampled_episodes"], "this choice of agents"
    )
    agents = []
    for name, entry in entries.items():
        typed = learners.policies(learners.with_default_policy(entry, settings))
        if is_tuned and isinstance(entry, type) and issubclass(entry, Agent):
            entry = tuned(entry)
        if given := {key: task.policy(typed[key]) for key in typed if key in taken[name]}:
            entry = functools.partial(entry, **given)
        agents.append(entry)
    # Students' functions all tend to have one name, and only their files tell them apart.
    labels = [Entry.of(agent).name for agent in agents]
    pairs = zip(entries, labels, agents, strict=True)
    return {name if labels.count(label) > 1 else label: agent for name, label, agent in pairs}

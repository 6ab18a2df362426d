"""`gridworld replay`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from gridworld_env.delimited import find_header
from gridworld_env.mdp.files import head

from .. import recordings
from ..recordings.traces import updates_in
from ..teaching.showing import counted_outcomes
from .inputs import figures, learners
from .inputs.flags import AsJson, InFull, Plot, Seed, switch, taking, text
from .inputs.task import Task, read_task
from .outputs import files, reports, terminal
from .outputs.models import show_model
from .outputs.tables import counted, show_json
from .outputs.traces import TracePrinter

FIGURES = [name for name in figures.FIGURES if name != "graph"]


@taking(task=read_task, settings=learners.read_settings)
def replay(
    file: Annotated[Path, typer.Argument(help="One episode a line, or a CSV transition log.")],
    task: Task,
    settings: dict[str, str],
    name: Annotated[
        str, text(f"One of {learners.NAMES}.", "NAME", "--agent")
    ] = "monte-carlo-prediction",
    seed: Seed = None,
    trace: Annotated[bool, switch("Print each update.", "--trace")] = False,
    save: Annotated[Path | None, text("Save the agent, for train --resume.", "FILE")] = None,
    plot: Plot = None,
    figure: Annotated[str | None, figures.figure_flag(FIGURES)] = None,
    in_full: InFull = False,
    as_json: AsJson = False,
) -> None:
    """Learn from recorded episodes; by default, by every-visit direct estimation.

    An episode is a line such as (1, 1) -1, (1, 2) -1, (4, 3) +100. A CSV log has the columns \
episode, state, action, reward, next_state and terminated. --policy supplies missing actions. \
Without WORLD, a log that does not fit 4x3 is read in its own states and actions.
    """
    files.check_plot(plot)
    files.check(
        task, {"--save": save, "--plot": plot}, inputs=[file, *learners.policies(settings).values()]
    )
    figures.check_figure(plot, figure, FIGURES)
    cls = learners.agent_class(name)

    def replayed_in(task: Task) -> recordings.Replayed:
        keywords = {"seed": seed or 0, "gamma": task.gamma} | learners.keywords(settings, task)
        return recordings.replayed(file, cls, env=task.env, trace=trace, **keywords)

    try:
        replayed = replayed_in(task)
    except ValueError:
        if "world" in task.given or not (misfit := _misfit(file, task)):
            raise
        terminal.note(f"The log is read in its own states, since it does not fit 4x3: {misfit}")
        task = task.in_world(str(file))
        replayed = replayed_in(task)
    if figure != "exact" and settings.get("policy") != "optimal":
        task.warn_unused("the recording says what happened", *learners.DYNAMICS)
    learners.warn_of_unused_exploring(settings)
    agent, frame = replayed.agent, replayed.updates
    updates = [] if frame is None else list(updates_in(frame))
    outcomes = [] if agent.makes_updates else counted_outcomes(agent)

    def draw() -> Any:
        figures.check_agent_figure(agent, plot, figure)
        if figure in ("policy", "exact") and not replayed.shows_policy:
            raise ValueError(f"--figure {figure} needs the policy that was followed; give --policy")
        return figures.draw(figure or "values", replayed)

    with files.Outputs() as outputs:
        outputs.write(save, agent.save)
        if as_json:
            extras = {"trace": [update._asdict() for update in updates], "model": outcomes}
            data = reports.agent_json(agent) | {key: rows for key, rows in extras.items() if rows}
            unknown = () if replayed.shows_policy else ("policy", "probabilities")
            show_json(task.as_json() | {key: data[key] for key in data if key not in unknown})
        else:
            task.show()
            reports.show_settings(agent, learners.policies(settings))
            done = f"{counted(agent.episodes, 'episode')}, {counted(agent.steps, 'step')}"
            terminal.say(f"Replayed {done}.")
            print_update = TracePrinter(agent, None if frame is None else frame.attrs.get("note"))
            for update in updates:
                print_update(update)
            if outcomes:
                terminal.heading("The counted model")
                show_model(outcomes, task.names, in_full)
            reports.show_learned(agent, in_full)
        outputs.draw(plot, draw)


def _misfit(file: Path, task: Task) -> ValueError | None:
    """Why a CSV log cannot have been recorded in this world, if it cannot."""
    try:
        recordings.read_episodes(file, task.env)
    except ValueError as error:
        return error if file.is_file() and find_header(head(file)) else None
    return None

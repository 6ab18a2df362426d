"""`gridworld replay`"""

from pathlib import Path
from typing import Annotated

import typer

from .. import recordings
from ..learners.model_based import ModelBased
from ..recordings.names import Names
from ..recordings.watchers import Update
from .inputs import learners
from .inputs.flags import AsJson, InFull, Plot, Seed, switch, taking, text
from .inputs.task import Task, read_task
from .outputs import files, reports, terminal
from .outputs.models import counted_outcomes, show_model
from .outputs.tables import counted, show_json
from .outputs.traces import TracePrinter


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
    figure: files.AgentFigure = None,
    in_full: InFull = False,
    as_json: AsJson = False,
) -> None:
    """Learn from recorded episodes; by default, by every-visit direct estimation.

    An episode is a line such as (1, 1) -1, (1, 2) -1, (4, 3) +100. A CSV log has the columns \
episode, state, action, reward, next_state and terminated. --policy supplies missing actions.
    """
    files.check_plot(plot)
    files.check_outputs(task, save, plot, keep=file)
    files.check_figure(task, plot, figure, files.AGENT_FIGURES)
    cls = learners.agent_class(name)
    keywords = {"env": task.env, "seed": seed or 0, "gamma": task.gamma}
    keywords |= learners.keywords(settings, task)
    updates: list[Update] = []
    if trace:
        agent, frame = recordings.replay(file, cls, trace=True, **keywords)
        updates = list(map(Update._make, frame.itertuples(index=False)))
    else:
        agent = recordings.replay(file, cls, trace=False, **keywords)
    files.save_agent(agent, save)

    outcomes = counted_outcomes(agent) if isinstance(agent, ModelBased) else []
    if as_json:
        extras = {"trace": [update._asdict() for update in updates], "model": outcomes}
        found = {key: rows for key, rows in extras.items() if rows}
        show_json(task.as_json() | reports.agent_json(agent) | found)
    else:
        task.show()
        reports.show_settings(agent, settings.get("policy"))
        terminal.say(
            f"Replayed {counted(agent.episodes, 'episode')}, {counted(agent.steps, 'step')}."
        )
        print_update = TracePrinter()
        for update in updates:
            print_update(update)
        if outcomes:
            terminal.heading("The counted model")
            show_model(outcomes, Names(task.env), in_full)
        reports.show_learned(agent, in_full)
    if plot:
        files.check_agent_figure(agent, figure)
        files.save_figure(files.draw_agent(agent, figure or "values"), plot)

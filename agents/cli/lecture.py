"""`gridworld lecture`"""

from pathlib import Path
from typing import Annotated

from gridworld_env.render import Renderer

from .. import plots
from ..teaching import Lecture
from ..training.settings import one_of
from .inputs.flags import OUTPUT, AsJson, Plot, taking, text
from .inputs.task import Task, read_task
from .outputs import files, terminal
from .outputs.lessons import show_examples, show_rounds
from .outputs.printer import Printer
from .outputs.tables import show_json
from .thresholds import show_changes


@taking(task=read_task)
def lecture(
    task: Task,
    figures: Annotated[
        Path | None, text("Write every figure into this folder.", "FOLDER", panel=OUTPUT)
    ] = None,
    suffix: Annotated[
        str | None, text("For --figures: png, svg or pdf.", "TYPE", "--format", panel=OUTPUT)
    ] = None,
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """Compute the textbook's tables and worked examples with the real planners and agents.

    The worked examples are on the 4x3 map; any other world gets the tables and figures.
    """
    task.own_world("lecture")
    talk = Lecture(task.env)
    files.check_plot(plot)
    if suffix is not None:
        one_of(*(known[1:] for known in plots.FIGURE_SUFFIXES))(suffix, "--format")
        if figures is None:
            raise ValueError("--format chooses what --figures FOLDER writes; give that too")
    drawings = {}
    if figures:
        figures.mkdir(parents=True, exist_ok=True)
        drawings = {figures / name: draw for name, draw in talk.figures(suffix or "png").items()}
    files.check(task, {f"--figures ({path.name})": path for path in drawings} | {"--plot": plot})
    # All is computed first, so that a refusal is not preceded by half a lecture.
    ranges, best, varied = talk.ranges, talk.solution, talk.start_value_with
    rounds, examples = talk.rounds, talk.examples

    if as_json:
        tables = {"values": best.values, "q": best.q, "policy": best.policy}
        starts = {"start_value": best.start_value, "start_value_with": varied}
        points = {"thresholds": [part.low for part in ranges[1:]]}
        steps = {"policy_iteration": [each._asdict() for each in rounds]}
        show_json(task.as_json() | tables | starts | points | steps | examples)
    else:
        task.show()
        terminal.show("\n" + Renderer(talk.world).text().rstrip())
        printer = Printer(task.names)
        printer.values("Utilities: u(s) = max over a of q(s, a)", best.values)
        printer.q("q(s, a) = the expected r + γ u(s')", best.q, best.optimal_actions)
        printer.policy("Optimal policy", best.optimal_actions)
        others = "".join(f"; {value:.6g} with {name}" for name, value in varied.items())
        terminal.heading(f"The start is worth {best.start_value:.12g}{others}.")
        show_changes(ranges, task.names, in_full=False)
        show_rounds(rounds, task.names)
        if examples:
            show_examples(examples, task.names)
    with files.Outputs() as outputs:
        outputs.draw(plot, lambda: plots.values(best))
        for path, draw in drawings.items():
            outputs.draw(path, draw)

"""The files that a command writes. They are checked before any long work."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any

from ... import plots
from ...layout import grid_layout
from ...plots.subjects import layout_of
from ...training.agent import Agent
from ...training.settings import one_of
from ..inputs.flags import OUTPUT, text
from ..inputs.task import Task
from . import terminal

AGENT_FIGURES = {
    "exact": "learned_and_exact",
    "values": "values",
    "q": "q_values",
    "policy": "policy",
    "visits": "visits",
}
AgentFigure = Annotated[
    str | None, text(f"What --plot draws: {', '.join(AGENT_FIGURES)}.", "NAME", panel=OUTPUT)
]


def check_outputs(task: Task, *outputs: Path | None, keep: Path | None = None) -> None:
    """Refuse a path that cannot be written, or that would overwrite an input or another output."""
    taken = {Path(path).resolve() for path in (task.name, keep) if path and Path(path).is_file()}
    for path in filter(None, outputs):
        plots.check_path(path, [path.suffix.lower()])
        if path.resolve() in taken:
            raise ValueError(f"cannot write {str(path)!r}: this command already uses that file")
        taken.add(path.resolve())


def check_plot(path: Path | None, *, animated: bool = False) -> None:
    if path:
        films = plots.ANIMATION_SUFFIXES if animated else ()
        plots.check_path(path, (*plots.FIGURE_SUFFIXES, *films))


def is_animation(path: Path) -> bool:
    return path.suffix.lower() in plots.ANIMATION_SUFFIXES


def check_figure(
    task: Task, path: Path | None, figure: str | None, choices: Collection[str]
) -> None:
    """Refuse a figure that is unknown, has no file, or needs a map that the world lacks."""
    if figure is not None:
        one_of(*choices)(figure, "--figure")
        if path is None:
            raise ValueError("--figure chooses what --plot FILE draws; give that too")
        if is_animation(path) and figure != "values":
            raise ValueError(f"an animation shows values; save --figure {figure} as .png")
    if path and figure != "convergence" and grid_layout(task.env) is None:
        raise ValueError(f"{task.name} has no map for --plot to draw")


def check_agent_figure(agent: Agent, figure: str | None) -> None:
    if figure == "q" and not hasattr(agent, "q"):
        raise ValueError(f"{type(agent).__name__} learns no q to draw; try --figure values")


def draw_agent(agent: Agent, figure: str) -> Any:
    return getattr(plots, AGENT_FIGURES[figure])(agent)


def draw_world(task: Task) -> Any:
    """The map alone."""
    from ...plots.scenery import draw_map

    board = draw_map(layout_of(task.env), None)
    board.finish(None, task.name)
    return board.ax


def save_agent(agent: Agent, path: Path | None) -> None:
    if path:
        agent.save(path)
        terminal.note(f"Saved {path}")


def save_figure(drawing: Any, path: Path) -> None:
    """Write axes or an animation, and say so."""
    import matplotlib.pyplot as plt

    if is_animation(path):
        drawing.save(path)
    else:
        plots.save(drawing, path)
    plt.close("all")
    terminal.note(f"Saved {path}")

"""The flags that choose a figure."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from gridworld_env.inspection import why_not_plannable

from ... import plots
from ...plots.subjects import has_tables
from .flags import OUTPUT, text

FIGURES = {
    "exact": "learned_and_exact",
    "values": "values",
    "q": "q_values",
    "policy": "policy",
    "visits": "visits",
    "graph": "graph",
}


def figure_flag(choices: Collection[str]) -> Any:
    return text(f"What --plot draws: {', '.join(choices)}.", "NAME", panel=OUTPUT)


def check_figure(path: Path | None, figure: str | None, choices: Collection[str]) -> None:
    """Refuse a figure that is unknown, or that the file would not show."""
    if figure is None:
        return
    if figure not in choices:
        raise ValueError(f"--figure must be one of {', '.join(choices)}, not {figure!r}")
    if path is None:
        raise ValueError("--figure chooses what --plot FILE draws; give that too")
    if path.suffix.lower() in plots.ANIMATION_SUFFIXES and figure != "values":
        raise ValueError(f"an animation shows values; save --figure {figure} as .png")


def check_agent_figure(agent: Any, path: Path | None, figure: str | None) -> None:
    """Refuse, before it is trained, a figure of what the agent will not have."""
    if path and not has_tables(agent):
        raise ValueError("--plot draws tables, and these observations are not finite")
    if figure in ("exact", "graph") and (reason := why_not_plannable(agent.env)):
        raise ValueError(f"--figure {figure} needs the true model, but {reason}")
    if figure == "q" and getattr(agent, "q", None) is None:
        raise ValueError(f"{type(agent).__name__} learns no q to draw; try --figure values")


def draw(figure: str, subject: Any) -> Any:
    return getattr(plots, FIGURES[figure])(subject)

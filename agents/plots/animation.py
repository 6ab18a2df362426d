"""Animations of value iteration and of an agent learning."""

import os
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.animation import FuncAnimation, PillowWriter
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from gridworld_env import checks
from gridworld_env.sources import Source, as_mdp, discount

from ..layout import Layout
from ..planning.arrays import Floats
from ..planning.bellman import backup
from ..training.agent import Agent
from . import player, style
from .board import Board, figure_inches
from .files import ANIMATION_SUFFIXES, check_path
from .overlays import ValueScale, draw_values
from .scenery import draw_map
from .subjects import best_of, choices_of, layout_of, share, table_of

MOST_FRAMES = 500
MOST_SWEEPS = 1000  # Unless more are asked for.
SETTLED = 1e-4  # The change, as a share of the largest value, that no label would show.
DPI = 100


class Frame(NamedTuple):
    """A moment, with a row for each floor cell."""

    title: str
    values: Floats
    choices: Floats | None


class Animation:
    """Frames of values and arrows on one colour scale. It plays in a notebook."""

    def __init__(self, board: Board, frames: list[Frame], name: str) -> None:
        self.ax, self.frames, self.name = board.ax, frames, name
        self._board = board
        self._scale = ValueScale(*(frame.values for frame in frames))
        self._scale.add_to(board, "value")
        board.finish(None, name)
        self._scenery = {*self.ax.collections, *self.ax.texts}
        self.show(-1)

    def show(self, index: int) -> list[Artist]:
        """Draw one frame on `ax`."""
        for artist in {*self.ax.collections, *self.ax.texts} - self._scenery:
            artist.remove()
        frame = self.frames[index]
        draw_values(self._board, frame.values, frame.choices, self._scale)
        self.ax.title.set_text(frame.title)
        return []

    def save(self, path: str | os.PathLike[str], fps: int = 4) -> None:
        """Write a GIF, or an HTML page with a slider that needs no other file and no network."""
        file = check_path(path, ANIMATION_SUFFIXES)
        if not 1 <= checks.whole_number("fps", fps) <= 50:
            raise ValueError(f"fps must be from 1 to 50, not {fps}")
        if file.suffix.lower() == ".gif":
            # For frames that are not quite opaque, Pillow's palette keeps rare colours too.
            paper = {"facecolor": "#fffffffe"}
            self._film(hold=5).save(file, PillowWriter(fps), dpi=DPI, savefig_kwargs=paper)
        else:
            file.write_text(player.page(self.name, self._repr_html_(fps)), encoding="utf-8")

    def _repr_html_(self, fps: int = 4) -> str:
        # Past its embed limit, Matplotlib would drop frames.
        settings: Any = {
            "animation.embed_limit": np.inf,
            "animation.frame_format": "png",
            "savefig.dpi": DPI,
        }
        with matplotlib.rc_context(settings):
            return player.offline(self._film(hold=0).to_jshtml(fps, default_mode="once"))

    def _film(self, hold: int) -> FuncAnimation:
        """The frames, and the last one `hold` more times."""
        figure = self.ax.figure.figure
        figure.draw_without_rendering()
        figure.set_layout_engine("none")  # Or the map would shift as its title changes.
        return FuncAnimation(
            figure, self.show, [*range(len(self.frames)), *[-1] * hold], init_func=list
        )


def animate_value_iteration(
    source: Source,
    gamma: float | None = None,
    *,
    sweeps: int | None = None,
    frames: int = 40,
    ax: Axes | None = None,
) -> Animation:
    """The textbook's synchronous sweeps from zero: `sweeps` of them, or until they settle.

    If there are more than `frames`, it shows every second one, or every fourth, and so on.
    """
    frames = _checked_frames(frames)
    last = MOST_SWEEPS if sweeps is None else checks.whole_number("sweeps", sweeps, least=1)
    layout, mdp = layout_of(source), as_mdp(source)
    gamma = discount(mdp.gamma, gamma)
    board = _board(layout, ax)

    def frame(sweep: int, values: Floats, q: Floats) -> Frame:
        choices = share(best_of(q)) if board.roomy else None
        title = f"Value iteration after {sweep:,} sweep{'s' * (sweep != 1)}"
        return _frame(board, title, values, choices)

    values = np.zeros(mdp.n_states)
    nothing_best = np.full((mdp.n_states, 1), -np.inf)
    kept, stride = [frame(0, values, nothing_best)], 1
    for sweep in range(1, last + 1):
        before, (q, values) = values, backup(mdp, values, gamma)
        if (sweep - 1) % stride:
            kept.pop()  # The latest sweep is always kept, until the next one comes.
        elif len(kept) > frames:
            kept, stride = kept[::2], 2 * stride
        kept.append(frame(sweep, values, q))
        if sweeps is None and abs(values - before).max() <= SETTLED * abs(values).max():
            break
    return Animation(board, kept, "Value iteration")


def animate_learning(
    agent: Agent, steps: int, *, frames: int = 40, ax: Axes | None = None
) -> Animation:
    """Train `agent` for `steps` more steps, and show its values and policy along the way.

    The frames are closest together at first, when most changes.
    """
    if not isinstance(agent, Agent):
        raise TypeError(f"expected an agent, not {agent!r}")
    steps, frames = checks.whole_number("steps", steps, least=1), _checked_frames(frames)
    layout, name = layout_of(agent), type(agent).__name__
    board = _board(layout, ax)

    def frame() -> Frame:
        values = table_of(agent, "values", None, (layout.walls.size,))
        choices = choices_of(agent, layout) if board.roomy else None
        return _frame(board, f"{name} after {agent.steps:,} steps", values, choices)

    kept = [frame()]
    for stretch in np.diff(np.unique(np.ceil(steps * np.linspace(0, 1, frames + 1) ** 3))):
        agent.learn(int(stretch))
        kept.append(frame())
    return Animation(board, kept, name)


def _checked_frames(frames: int) -> int:
    if not 2 <= checks.whole_number("frames", frames) <= MOST_FRAMES:
        raise ValueError(f"frames must be from 2 to {MOST_FRAMES}, not {frames}")
    return int(frames)


def _board(layout: Layout, ax: Axes | None) -> Board:
    return draw_map(layout, ax or style.unlisted_figure(*figure_inches(layout)).add_subplot())


def _frame(board: Board, title: str, values: Floats, choices: Floats | None) -> Frame:
    return Frame(title, values[board.floor], None if choices is None else choices[board.floor])

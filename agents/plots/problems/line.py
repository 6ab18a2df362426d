"""States along one axis, as the gambler's capital."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...planning.arrays import Flags, Floats
from .. import style
from ..scales import CountScale, Scale, ValueScale, add_colour_bar
from .states import States
from .ticks import label

MOST_Q_LINES = 6
MOST_MARKERS = 2000  # More are drawn as an image, which keeps an SVG or a PDF small.
FAINTEST = 0.02


class LineView:
    def __init__(self, states: States) -> None:
        self.states, self.shown, self.axis = states, states.shown, states.line()
        # Only neighbours on a real axis are joined by a line.
        self.is_ordered = self.axis.are_numbers and states.titles is not None
        self.dot = float(np.clip(500 / max(len(self.shown), 1), 3.5, 9))

    def inches(self, figure: str) -> tuple[float, float]:
        return 9.6, 5.4 if figure == "both" else 4.8

    def numbers(
        self, place: style.Place, numbers: Floats, choices: Floats | None, scale: Scale, bar: bool
    ) -> Axes:
        axes = style.split(place, 1 if choices is None else 2, 1)
        ax = self._chart(axes[0], scale.label)
        self._plot(ax, numbers[self.shown], style.ACCENT)
        if isinstance(scale, CountScale):
            ax.set_yscale("symlog", linthresh=1, linscale=0.5)
            ax.set_ylim(0, 2 * scale.get_clim()[1])
        else:
            low, high = scale.get_clim()
            ax.set_ylim(low - 0.05 * (high - low), high + 0.05 * (high - low))
        if choices is not None:
            self.policy(axes[1], choices, stochastic=False)
            ax.set(xlabel="", xlim=axes[1].get_xlim())
            ax.tick_params(labelbottom=False)
        return ax

    def policy(self, place: style.Place, chances: Floats, stochastic: bool) -> Axes:
        """A dot for each action. Where actions are amounts, a bar is the least that ties."""
        actions, x = self.states.actions, self.axis.places
        ax, chances = self._chart(style.split(place, 1, 1)[0], ""), chances[self.shown]
        taken = chances >= (FAINTEST if stochastic else 1e-9)
        rows, columns = np.nonzero(taken)
        areas = self.dot**2 * (2 * chances[rows, columns] if stochastic else 1)
        look: Any = {"linewidths": 0, "rasterized": len(rows) > MOST_MARKERS, "zorder": 3}
        dots = ax.scatter(x[rows], actions.places[columns], areas, style.INK, gid="actions", **look)
        if self.states.has_amounts and not stochastic and len(x) <= MOST_MARKERS:
            acting = taken.any(axis=1)
            least = actions.places[taken.argmax(axis=1)][acting]
            bars = ax.vlines(x[acting], 0, least, color=style.SERIES[5], linewidth=0.8 * self.dot)
            if len(rows) > acting.sum():
                style.add_legend(ax, [dots, bars], ["all that tie", "the least"], loc="upper left")
        if not self.states.has_amounts:
            ax.set_ylim(actions.places.min() - 0.6, actions.places.max() + 0.6)
        label(ax.yaxis, actions, most=12)
        return ax

    def q(self, place: style.Place, q: Floats, best: Flags, bar: bool) -> Axes:
        """A line for each action, or for many a cell for each state and action."""
        ax, actions = style.split(place, 1, 1)[0], self.states.actions
        q = np.where(self.states.available, q, np.nan)[self.shown]
        if len(actions) <= MOST_Q_LINES:
            self._chart(ax, "q-value")
            lines = [
                self._plot(ax, q[:, a], style.SERIES[a], style.MARKERS[a])
                for a in range(len(actions))
            ]
            style.add_legend(ax, lines, actions.texts, **style.BESIDE)
            return ax
        scale = ValueScale(q, label="q-value")
        ax.imshow(scale.colours(q.T), origin="lower", aspect="auto", interpolation="nearest")
        rows, columns = np.nonzero(best[self.shown])
        look: Any = {"linewidths": 0, "rasterized": len(rows) > MOST_MARKERS}
        dots = ax.scatter(rows, columns, self.dot**2 / 2, style.INK, **look)
        style.add_legend(ax, [dots], ["best action"], loc="lower right", bbox_to_anchor=(1, 0.98))
        label(ax.xaxis, self.axis, by_position=True, most=15)
        label(ax.yaxis, actions, by_position=True, most=12)
        ax.tick_params(labelsize=style.SMALL)
        if bar:
            add_colour_bar(scale, ax.inset_axes((1.02, 0, 0.02, 1)))
        return ax

    def _chart(self, ax: Axes, name: str) -> Axes:
        style.chart(ax)
        ax.set_ylabel(name, size=style.TEXT, color=style.INK)
        label(ax.xaxis, self.axis)
        if len(x := self.axis.places):
            margin = max(0.02 * np.ptp(x), 0.5 * np.ptp(x) / len(x)) or 1
            ax.set_xlim(x.min() - margin, x.max() + margin)
        return ax

    def _plot(self, ax: Axes, y: Floats, colour: str, marker: str = "o") -> object:
        (line,) = ax.plot(self.axis.places, y, color=colour, marker=marker, gid="numbers")
        line.set(markersize=self.dot, markeredgewidth=0, linewidth=2 * self.is_ordered)
        line.set_rasterized(len(y) > MOST_MARKERS)
        return line

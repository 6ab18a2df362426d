"""States on two axes, as the cars at two lots. A third part of their names gets a panel each."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch

from ...planning.arrays import Flags, Floats
from .. import style
from ..marks import CellText, Letters, fitting_share
from ..scales import Scale, ValueScale, add_colour_bar
from .line import LineView
from .states import MOST_PANELS, Plane, States
from .ticks import label


class PlaneView:
    is_filmed = False  # An animation's labels are shapes, which are quicker to draw than text.

    def __init__(self, states: States, plane: Plane) -> None:
        self.states, self.plane = states, plane
        self.shown, self.headings = states.shown, plane.headings

    def inches(self, figure: str) -> tuple[float, float]:
        kinds = {"both": 2, "q": min(len(self.states.actions), MOST_PANELS)}.get(figure, 1)
        rows, columns = self._arrangement(kinds)
        return min(5.4 * columns, 13) + 0.6, min(4.6 * rows, 8) + 0.4

    def numbers(
        self, place: style.Place, numbers: Floats, choices: Floats | None, scale: Scale, bar: bool
    ) -> Axes:
        first, *second = self._panels(place, 1 if choices is None else 2)
        self._numbers(first, numbers[self.shown], scale, bar)
        if choices is not None:
            self._policy(second[0], choices[self.shown], stochastic=False)
        return first[0]

    def policy(self, place: style.Place, chances: Floats, stochastic: bool) -> Axes:
        (axes,) = self._panels(place, 1)
        self._policy(axes, chances[self.shown], stochastic)
        return axes[0]

    def q(self, place: style.Place, q: Floats, best: Flags, bar: bool) -> Axes:
        """Tables for each action, or for many actions a column for each state."""
        actions = self.states.actions
        if len(actions) > MOST_PANELS:
            return LineView(self.states).q(place, q, best, bar)
        q = np.where(self.states.available, q, np.nan)[self.shown]
        scale, kinds = ValueScale(q, label="q-value"), self._panels(place, len(actions))
        for action, axes in enumerate(kinds):
            self._numbers(
                axes, q[:, action], scale, bar and axes is kinds[-1], best[self.shown, action]
            )
            for ax, heading in zip(axes, self.headings, strict=True):
                style.set_heading(ax, ", ".join(filter(None, [actions.texts[action], heading])))
        return kinds[0][0]

    def _arrangement(self, kinds: int) -> tuple[int, int]:
        if len(self.headings) > 1:
            return kinds, len(self.headings)
        return (2, 2) if kinds == 4 else (1, kinds)

    def _panels(self, place: style.Place, kinds: int) -> list[list[Axes]]:
        axes, each = style.split(place, *self._arrangement(kinds)), len(self.headings)
        return [axes[kind * each : (kind + 1) * each] for kind in range(kinds)]

    def _numbers(
        self, axes: list[Axes], numbers: Floats, scale: Scale, bar: bool, bold: Flags | None = None
    ) -> None:
        digits = 2 if np.abs(scale.get_clim()).max() < 1 else 3
        self._fill(axes, scale.colours(numbers), scale.texts(numbers, digits), "value", bold)
        if bar:
            add_colour_bar(scale, axes[-1].inset_axes((1.03, 0, 0.035, 1)))

    def _policy(self, axes: list[Axes], chances: Floats, stochastic: bool) -> None:
        """Each state has the colour of its likeliest action, and names it, and any that tie."""
        actions, first, acting = self.states.actions, chances.argmax(axis=1), chances.any(axis=1)
        if self.states.has_amounts or len(actions) > len(style.ACTIONS):
            amounts = actions.places[first]
            scale = ValueScale(amounts[acting], label=actions.title)
            if amounts.min() < 0 < amounts.max():
                scale.set_clim(-scale.size, scale.size)
                scale.set_cmap(style.SIGNED)
            colours = scale.colours(amounts)
            add_colour_bar(scale, axes[-1].inset_axes((1.03, 0, 0.035, 1)))
        else:
            colours, used = to_rgba_array(style.ACTIONS)[first], np.unique(first[acting]).tolist()
            patches = [Patch(color=style.ACTIONS[action]) for action in used]
            style.add_legend(axes[-1], patches, [actions.texts[a] for a in used], **style.BESIDE)
        colours[~acting] = to_rgba_array(style.NOTHING)
        names = actions.texts
        if stochastic:
            texts = [f"{100 * chance:.0f}" * bool(chance) for chance in chances.max(axis=1)]
        else:
            taken = [[names[action] for action in np.flatnonzero(row)] for row in chances]
            texts = ["/".join(row) if len(row) < 3 else f"{row[0]}…" for row in taken]
        self._fill(axes, colours, texts, "chance" if stochastic else "action")

    def _fill(
        self,
        axes: list[Axes],
        colours: Floats,
        texts: list[str],
        gid: str,
        bold: Flags | None = None,
    ) -> None:
        share = fitting_share(texts, 0.84, 0.5)
        for panel, (ax, heading) in enumerate(zip(axes, self.headings, strict=True)):
            here = np.flatnonzero(self.plane.panel == panel)
            pixels = np.zeros((len(self.plane.up), len(self.plane.across), 4))
            pixels[self.plane.row[here], self.plane.column[here]] = colours[here]
            ax.imshow(pixels, origin="lower", aspect="auto", interpolation="nearest")
            label(ax.yaxis, self.plane.up, by_position=True, most=10)
            label(ax.xaxis, self.plane.across, by_position=True, most=10)
            ax.tick_params(length=0, labelsize=style.SMALL, labelcolor=style.FAINT)
            ax.spines[:].set_color(style.FAINT)
            style.set_heading(ax, heading)
            width, height = style.points_of(ax)
            cell = width / len(self.plane.across)
            size = min(share, 0.6 * height / len(self.plane.up) / cell, style.TITLE / cell)
            if size * cell < style.SMALLEST:
                continue
            places = self.plane.column[here] + 1j * self.plane.row[here]
            if self.is_filmed:
                ax.add_collection(
                    Letters(ax, places, [texts[s] for s in here], size), autolim=False
                )
                continue
            for state, at in zip(here, places, strict=True):
                text = texts[state].replace("-", "−") if gid == "value" else texts[state]
                weight = "bold" if bold is not None and bold[state] else "normal"
                ax.add_artist(CellText(at, text, size, gid=gid, weight=weight))

"""Learning curves and the convergence of solvers."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, StrMethodFormatter
from numpy.typing import ArrayLike

from ..planning import Solution
from ..planning.arrays import Floats
from ..training.settings import one_of
from . import style

if TYPE_CHECKING:
    from pandas import DataFrame

AXIS_NAMES = {
    "step": "steps",
    "gap": "gap to the optimal return",
    "seconds": "seconds of training",
}
STATISTICS = {"mean": "Mean", "iqm": "Interquartile mean"}
DASHES = ("-", "--", ":", "-.")
MARKERS = "os^DvPX*"
MOST_INSIDE = 6  # A legend of more lines stands beside the axes.
LEGEND_ROWS = 20


def learning_curves(
    frame: "DataFrame",
    y: str | None = None,
    x: str = "step",
    ax: Axes | None = None,
    *,
    by: str | Sequence[str] | None = None,
    statistic: str = "mean",
    confidence: float = 0.95,
    title: str | None = None,
) -> Axes:
    """A line for each agent and setting of a sweep, in a band that is its bootstrap interval.

    An axis is logarithmic where a linear one would crush the curves against it.

    Args:
        y: a column; by default `gap`, or without one `value_error` or `sampled_return`.
        x: "step", or a column such as "seconds", which is averaged over seeds at each checkpoint.
        by: the columns that tell lines apart; by default `agent` and the swept settings.
        statistic: "mean", or "iqm" for the mean of the middle half of the seeds.
    """
    from ..experiments.columns import RESERVED
    from ..experiments.summaries import DISTANCES, MAIN_METRICS, group_keys, summarize

    if frame.empty:
        raise ValueError("the frame has no rows to draw")
    one_of(*STATISTICS)(statistic, "statistic")
    y = y or next((name for name in MAIN_METRICS if _has(frame, name)), "gap")
    for name in x, y:
        if not _has(frame, name):
            columns = ", ".join(str(column) for column in frame if _has(frame, column))
            hint = " Sweep with timed=True." if name == "seconds" else ""
            raise ValueError(f"the frame has no {name!r} to draw; it has: {columns}.{hint}")
    keys = group_keys(frame, by, x, y)
    summary = summarize(frame, y, by=[*keys, "step"], confidence=confidence)
    places = summary["step"] if x == "step" else summarize(frame, x, by=[*keys, "step"])["mean"]
    summary = summary.assign(metric=places)[summary["seeds"] > 0]

    groups = summary.groupby(keys, sort=False, dropna=False) if keys else [((), summary)]
    ax, lines, labels = _chart(ax, len(groups)), list[Line2D](), []
    for _, rows in groups:
        at, centre, low, high = (
            rows[name].to_numpy(float)
            for name in ("metric", statistic, f"{statistic}_low", f"{statistic}_high")
        )
        lines.append(_line(ax, at, centre, len(lines)))
        ax.fill_between(at, low, high, color=lines[-1].get_color(), alpha=0.16, linewidth=0)
        labels.append(_name(rows[keys].head(1).dropna(axis=1)) or y)

    if places.min() > 0 and places.max() > 3 * summary["step"].nunique() * places.min():
        ax.set_xscale("log")
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}" if x == "seconds" else "{x:,.10g}"))
    if x == "step":
        ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    heights = summary[statistic].to_numpy(float)
    heights = heights[np.isfinite(heights)]
    if y in DISTANCES and heights.size and heights.max() > 20 * np.quantile(heights, 0.25):
        _use_log_scale(ax, heights, decades=4)
    ax.set_xlabel(AXIS_NAMES.get(x, x), **style.VERBATIM)
    ax.set_ylabel(AXIS_NAMES.get(y, y.replace("_", " ") if y in RESERVED else y), **style.VERBATIM)
    _add_legend(ax, lines, labels)
    style.set_title(ax, title, _method(summary["seeds"].tolist(), statistic, confidence))
    return ax


def convergence(
    solutions: Solution | Mapping[str, Solution | ArrayLike],
    *,
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """The residual at each iteration of a solver, or of several under their labels.

    Under a label, the residuals themselves can stand for a solution.
    """
    named = solutions if isinstance(solutions, Mapping) else {"": solutions}
    given = [run.residuals if isinstance(run, Solution) else run for run in named.values()]
    if not (given and isinstance(solutions, Solution | Mapping) and {*map(np.ndim, given)} == {1}):
        raise TypeError(f"expected a Solution, or a dict from labels to them, not {solutions!r}")
    ax = _chart(ax, len(named))
    series = [np.asarray(residuals, np.float64) for residuals in given]
    lines = [_line(ax, np.arange(1.0, len(row) + 1), row, n) for n, row in enumerate(series)]
    _use_log_scale(ax, np.concatenate(series), decades=20)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    ax.set(xlabel="iteration", ylabel="largest change in a value")
    if named is solutions:
        _add_legend(ax, lines, list(map(str, named)))
    style.set_title(ax, title, "Convergence")
    return ax


def _has(frame: "DataFrame", column: Any) -> bool:
    return column in frame and bool(frame[column].notna().any())


def _name(setup: "DataFrame") -> str:
    """The label of a line, from the one row that holds its agent and settings."""
    parts = []
    for column in setup:
        value = setup[column].iloc[0]
        text = f"{value:g}" if isinstance(value, float) else str(value)
        parts.append(text if column == "agent" else f"{column}={text}")
    return ", ".join(parts)


def _method(seeds: list[int], statistic: str, confidence: float) -> str:
    if max(seeds) == 1:
        return "One seed"
    count = max(seeds) if min(seeds) == max(seeds) else f"{min(seeds)} to {max(seeds)}"
    return f"{STATISTICS[statistic]} of {count} seeds, with {100 * confidence:g}% intervals"


def _chart(ax: Axes | None, n_lines: int) -> Axes:
    legend_inches = 0 if n_lines <= MOST_INSIDE else 2.4 * math.ceil(n_lines / LEGEND_ROWS)
    ax = ax or style.new_figure(7.2 + legend_inches, 4.4).add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_color(style.FAINT)
    ax.tick_params(which="both", color=style.FAINT, labelcolor=style.INK)
    ax.grid(color=style.RULES, linewidth=0.8)
    ax.set_axisbelow(True)
    return ax


def _line(ax: Axes, x: Floats, y: Floats, number: int) -> Line2D:
    """A line whose colour, marker and dashes together tell it from 31 others."""
    turn, place = divmod(number, len(style.SERIES))
    (line,) = ax.plot(x, y, color=style.SERIES[place], linestyle=DASHES[turn % len(DASHES)])
    line.set(linewidth=1.8, marker=MARKERS[place], markersize=4.5, markevery=len(x) // 25 + 1)
    return line


def _use_log_scale(ax: Axes, heights: Floats, decades: int) -> None:
    """Show up to so many powers of ten, and below them a linear stretch that has room for 0."""
    positive = heights[(heights > 0) & np.isfinite(heights)]
    if not positive.size:
        return
    least = max(positive.min(), positive.max() / 10.0**decades)
    if heights.min() >= least:
        ax.set_yscale("log")
    else:
        ax.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(least)), linscale=0.6)
        ax.autoscale_view()


def _add_legend(ax: Axes, lines: list[Line2D], labels: list[str]) -> None:
    if len(lines) <= MOST_INSIDE:
        style.add_legend(ax, lines, labels, loc="best")
    else:
        beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
        columns = math.ceil(len(lines) / LEGEND_ROWS)
        style.add_legend(ax, lines, labels, fontsize="small", ncols=columns, **beside)

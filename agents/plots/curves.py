"""Learning curves and the convergence of planners."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, StrMethodFormatter
from numpy.typing import ArrayLike

from ..planning import Iteration, Solution
from ..planning.arrays import Floats
from . import style

if TYPE_CHECKING:
    from pandas import DataFrame

AXIS_NAMES = {
    "step": "steps",
    "episode": "episodes",
    "gap": "gap to the optimal return",
    "scaled_gap": "gap to the optimal return, scaled",
    "episode_return": "return of an episode",
    "episode_length": "steps in an episode",
    "seconds": "seconds of training",
}
STATISTICS = {"mean": "Mean", "iqm": "Interquartile mean"}
PROGRESS = {
    "residual": "largest change in a value",
    "error": "largest error of a value",
    "changed_actions": "actions that changed",
}
DASHES = ("-", "--", ":", "-.")
LEGEND_ROWS = 16
MOST_WORLDS = 16


def learning_curves(
    frame: "DataFrame",
    y: str | None = None,
    x: str | None = None,
    ax: Axes | None = None,
    *,
    by: str | Sequence[str] | None = None,
    statistic: str = "mean",
    confidence: float = 0.95,
    title: str | None = None,
) -> Axes:
    """A line for each agent and setting of a sweep, in a band that is its bootstrap interval.

    On a new figure, each world has a panel. An axis is logarithmic where a linear one would crush
    the curves against it.

    Args:
        y: a column; by default `gap`, or without one `value_error` or `sampled_return`.
        x: the sweep's checkpoints, "step" or "episode", or another column such as "seconds",
            which is averaged over seeds at each checkpoint.
        by: the columns that tell lines apart; by default `agent` and the swept settings.
        statistic: "mean", or "iqm" for the mean of the middle half of the seeds.
    """
    from ..experiments.summaries import MAIN_METRICS, clock_of, group_keys, summarize

    if frame.empty:
        raise ValueError("the frame has no rows to draw")
    if statistic not in STATISTICS:
        raise ValueError(f"statistic must be one of {', '.join(STATISTICS)}, not {statistic!r}")
    clock = clock_of(frame)
    x, y = x or clock, y or next((name for name in MAIN_METRICS if _has(frame, name)), "gap")
    for name in x, y:
        if not _has(frame, name):
            columns = ", ".join(str(column) for column in frame if _has(frame, column))
            hint = " Sweep with timed=True." if name == "seconds" else ""
            raise ValueError(f"the frame has no {name!r} to draw; it has: {columns}.{hint}")
    keys = group_keys(frame, by, x, y)
    keys = ["world", *keys] if "world" in frame and "world" not in keys else keys
    summary = summarize(frame, y, by=[*keys, clock], confidence=confidence)
    at = summary[clock] if x == clock else summarize(frame, x, by=[*keys, clock])["mean"]
    summary = summary.assign(metric=at)[summary["seeds"] > 0]

    has_panels = ax is None and "world" in keys and 1 < frame["world"].nunique() <= MOST_WORLDS
    panels = dict(list(summary.groupby("world", sort=False))) if has_panels else {"": summary}
    keys = [key for key in keys if key != "world" or not has_panels]
    labels = list(dict.fromkeys(_name(rows[keys]) or y for rows in _groups(summary, keys)))
    place, axes = _charts(ax, len(panels), labels)
    lines = {}
    for panel, (world, part) in zip(axes, panels.items(), strict=True):
        for rows in _groups(part, keys):
            label = _name(rows[keys]) or y
            lines[label] = _curve(panel, rows, statistic, labels.index(label), len(labels))
        _scale_axes(panel, part, x, y, statistic, part[clock].nunique())
        style.set_heading(panel, str(world))
    _add_legend(
        axes[min(len(axes), _columns(len(axes))) - 1], [lines[name] for name in labels], labels, ax
    )
    return style.entitle(place, axes[0], title, _method(summary["seeds"], statistic, confidence))


def convergence(
    solutions: "DataFrame | list[Iteration] | Solution | Mapping[str, Solution | ArrayLike]",
    y: str = "residual",
    *,
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """The column `y` at each iteration of each method, from the frame of `planning.convergence`.

    It also draws the accelerated solver's residuals from a `Solution`, or from a dict of labelled
    solutions or residuals.
    """
    named: Any = solutions if isinstance(solutions, Mapping) else {"accelerated solver": solutions}
    if y not in PROGRESS:
        raise ValueError(f"y must be one of {', '.join(PROGRESS)}, not {y!r}")
    if hasattr(solutions, "itertuples") or isinstance(solutions, list):
        methods: dict[str, list[float]] = {}
        for row in solutions if isinstance(solutions, list) else solutions.itertuples():
            methods.setdefault(str(row.method).replace("-", " "), []).append(getattr(row, y))
        named = {f"{method}, {len(rows):,} in all": rows for method, rows in methods.items()}
    elif y != "residual":
        raise ValueError(f"only the frame of `convergence` has {y}")
    given = [run.residuals if isinstance(run, Solution) else run for run in named.values()]
    if {*map(np.ndim, given)} != {1}:
        raise TypeError(
            f"expected a Solution, a dict of them, or a frame of iterations, not {solutions!r}"
        )
    place, (ax,) = _charts(ax, 1, [])
    series = [np.asarray(numbers, np.float64) for numbers in given]
    lines = [_line(ax, np.arange(1.0, len(row) + 1), row, n) for n, row in enumerate(series)]
    if y != "changed_actions":
        _use_log_scale(ax, np.concatenate(series), decades=10)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5]))
    _label(ax, "iteration", PROGRESS[y])
    style.add_legend(ax, lines, list(map(str, named)), loc="upper right", fontsize=style.TEXT)
    return style.entitle(place, ax, title, "Convergence")


def _has(frame: "DataFrame", column: Any) -> bool:
    return column in frame and bool(frame[column].notna().any())


def _groups(summary: "DataFrame", keys: list[str]) -> list["DataFrame"]:
    return (
        [rows for _, rows in summary.groupby(keys, sort=False, dropna=False)] if keys else [summary]
    )


def _name(setup: "DataFrame") -> str:
    """The label of a line, from the rows that hold its agent and settings."""
    parts = []
    for column in setup.head(1).dropna(axis=1):
        value = setup[column].iloc[0]
        text = f"{value:.10g}" if isinstance(value, float) else str(value)
        parts.append(text if column in ("agent", "world") else f"{column}={text}")
    return ", ".join(parts)


def _method(seeds: Any, statistic: str, confidence: float) -> str:
    if max(seeds) == 1:
        return "One seed"
    count = max(seeds) if min(seeds) == max(seeds) else f"{min(seeds)} to {max(seeds)}"
    return f"{STATISTICS[statistic]} of {count} seeds, with {100 * confidence:g}% intervals"


def _columns(panels: int) -> int:
    return panels if panels <= 3 else math.ceil(math.sqrt(panels))


def _charts(ax: Axes | None, count: int, labels: list[str]) -> tuple[style.Place, list[Axes]]:
    """Axes for so many panels, on a figure that has room for a legend of these labels."""
    if ax is not None:
        return ax, [style.chart(ax)]
    columns, legend = _columns(count), 0.7 + 0.1 * max(map(len, labels), default=0)
    rows, (width, height) = math.ceil(count / columns), (7.0, 5.0) if count == 1 else (4.4, 3.8)
    legend *= math.ceil(len(labels) / LEGEND_ROWS) or 2
    figure = style.new_figure(columns * width + legend, rows * height + 0.5 * (count > 1))
    return figure, [style.chart(figure.add_subplot(rows, columns, n + 1)) for n in range(count)]


def _curve(ax: Axes, rows: "DataFrame", statistic: str, number: int, among: int) -> Line2D:
    names = "metric", statistic, f"{statistic}_low", f"{statistic}_high"
    at, centre, low, high = (rows[name].to_numpy(float) for name in names)
    line = _line(ax, at, centre, number)
    shade = 0.2 if among <= 3 and len(at) <= 100 else 0.11
    ax.fill_between(at, low, high, color=line.get_color(), alpha=shade, linewidth=0)
    return line


def _line(ax: Axes, x: Floats, y: Floats, number: int) -> Line2D:
    """A line whose colour, marker and dashes together tell it from 31 others."""
    turn, place = divmod(number, len(style.SERIES))
    (line,) = ax.plot(x, y, color=style.SERIES[place], linestyle=DASHES[turn % len(DASHES)])
    every = 1 if len(x) <= 12 else (number % (len(x) // 6), len(x) // 6)
    line.set(marker=style.MARKERS[place], markersize=7, markevery=every, markeredgewidth=0)
    line.set_linewidth(2.6 if len(x) <= 100 else 1.5)
    return line


def _scale_axes(ax: Axes, rows: "DataFrame", x: str, y: str, statistic: str, points: int) -> None:
    from ..experiments.columns import RESERVED
    from ..experiments.summaries import DISTANCES

    at, heights = rows["metric"].to_numpy(float), rows[statistic].to_numpy(float)
    if at.min() > 0 and at.max() > 3 * points * at.min():
        ax.set_xscale("log")
    else:
        ax.xaxis.set_major_locator(
            MaxNLocator(7, integer=x in ("step", "episode"), min_n_ticks=1, steps=[1, 2, 5])
        )
    ax.xaxis.set_major_formatter(
        EngFormatter(sep="") if x == "step" else StrMethodFormatter("{x:,g}")
    )
    _label(ax, AXIS_NAMES.get(x, x), AXIS_NAMES.get(y, y.replace("_", " ") if y in RESERVED else y))
    late, heights = (
        heights[np.isfinite(heights) & (at > np.quantile(at, 0.05))],
        heights[np.isfinite(heights)],
    )
    if not late.size:
        return
    if y in (*DISTANCES, "episode_length") and heights.max() > 20 * np.quantile(heights, 0.25):
        _use_log_scale(ax, heights, decades=2)
        ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    elif points >= 50 and 0 < 4 * np.ptp(late) < np.ptp(heights):
        # The first few episodes would leave no room for the rest, so they run off the edge.
        ax.set_ylim(late.min() - 0.3 * np.ptp(late), late.max() + 0.3 * np.ptp(late))


def _label(ax: Axes, x: str, y: str) -> None:
    for axis, text in (ax.xaxis, x), (ax.yaxis, y):
        axis.set_label_text(text, size=style.TEXT, color=style.INK, **style.VERBATIM)


def _use_log_scale(ax: Axes, heights: Floats, decades: int) -> None:
    """Show up to so many powers of ten, and below them a linear stretch that has room for 0."""
    positive = heights[(heights > 0) & np.isfinite(heights)]
    if not positive.size:
        return
    least = positive.max() / 10.0**decades
    if np.nanmin(heights) >= least:
        ax.set_yscale("log")
    else:
        linear = 10 ** np.round(np.log10(least))
        ax.set_yscale("symlog", linthresh=linear, linscale=0.7)
        ax.autoscale_view()
        ax.set_ylim(bottom=min(np.nanmin(heights), 0) - 0.04 * linear * decades)


def _add_legend(ax: Axes, lines: list[Line2D], labels: list[str], given: Axes | None) -> None:
    """Beside the curves, where it hides none; on the user's own axes, a short one is inside."""
    placing = {"loc": "best"} if given and len(lines) <= 6 else style.BESIDE
    size = style.TEXT if len(lines) <= 8 and not given else style.SMALL
    columns = math.ceil(len(lines) / LEGEND_ROWS)
    style.add_legend(ax, lines, labels, fontsize=size, ncols=columns, **placing)

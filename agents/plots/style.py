"""The look that all figures share."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

# The hues are Okabe and Ito's, which colour-blind readers tell apart.
SERIES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#343a46", "#b8ae2a")
INK = "#1f2633"
FAINT = "#667080"
RULES = "#e3e5e9"
FLOOR = "#efece1"
WALL = "#484f5e"
CLIFF = "#703422"
GOOD = "#009e73"
BAD = "#d55e00"
NEUTRAL = "#8c929c"
START = "#f2b01e"
JUMP = "#8a4fa0"
ACCENT = "#0072b2"
OFF_SCALE = "#f8cfb0"
CHANGED = "#bfdff2"
NOTHING = "#ffffff"
# From Paul Tol's schemes, which are also safe, and lighter than the walls.
ACTIONS = (
    *("#77aadd", "#eedd88", "#ee8866", "#aa4499"),
    *("#44bb99", "#ffaabb", "#99ddff", "#aaaa00", "#dddddd"),
)

# Both darken steadily, so they survive printing in grey, and stay light enough to write on.
VALUES = LinearSegmentedColormap.from_list(
    "values", ["#faf1cf", "#d7e9ea", "#9ccbea", "#4f9bd6"]
).with_extremes(under=OFF_SCALE, bad=NOTHING)
COUNTS = LinearSegmentedColormap.from_list(
    "counts", ["#f1e6f3", "#d3b3de", "#a073c0"]
).with_extremes(bad=NOTHING)

PAPER: dict[str, Any] = {"layout": "constrained", "facecolor": "white"}
VERBATIM: dict[str, Any] = {"parse_math": False, "usetex": False}  # Text is never a formula.


def new_figure(width: float, height: float) -> Figure:
    """A figure of this many inches that notebooks and `pyplot.show` know of."""
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), **PAPER)


def unlisted_figure(width: float, height: float) -> Figure:
    """A figure for what displays itself, and would otherwise appear twice in a notebook."""
    return Figure((width, height), **PAPER)


def dot(colour: str) -> Line2D:
    return Line2D([], [], linestyle="", marker="o", markersize=4, color=colour)


def set_title(ax: Axes, title: str | None, default: str) -> None:
    ax.set_title(default if title is None else title, color=INK, pad=9, **VERBATIM)


def add_legend(ax: Axes, handles: list[Any], labels: list[str], **placing: Any) -> None:
    # The labels are set afterwards, as some Matplotlib versions skip any that begin with "_".
    legend = ax.legend(handles, ["x"] * len(labels), frameon=False, labelcolor=INK, **placing)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **VERBATIM)

"""The look that all figures share."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

Place = Axes | Figure | SubFigure

# Sizes of text, in points.
TITLE, TEXT, SMALL, SMALLEST = 15.0, 13.0, 11.5, 6.0

# The hues are Okabe and Ito's, which colour-blind readers tell apart.
SERIES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#343a46", "#b8ae2a")
DARK_SERIES = ("#0072b2", "#b35400", "#007a59", "#a4437b", "#343a46", "#7a7000")  # For text.
MARKERS = "os^DvPX*"
INK = "#1f2633"
FAINT = "#566070"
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
NOTHING = "#e9eaee"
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
SIGNED = LinearSegmentedColormap.from_list("signed", ["#ee8866", "#f7f5ee", "#5fa3d8"])

BLANK = Patch(facecolor=NOTHING, edgecolor=FAINT)
BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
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


def split(place: Place, rows: int, columns: int) -> list[Axes]:
    """So many axes, row by row, in a figure or inside the axes that the user gave."""
    if not isinstance(place, Axes):
        return list(place.subplots(rows, columns, squeeze=False).flat)
    if rows * columns == 1:
        return [place]
    place.set_axis_off()
    width, height = 1 / (columns - 0.25 * (columns > 1)), 1 / (rows - 0.25 * (rows > 1))
    shrink = [0.75 if count > 1 else 1 for count in (columns, rows)]
    return [
        place.inset_axes((column * width, row * height, shrink[0] * width, shrink[1] * height))
        for row in reversed(range(rows))
        for column in range(columns)
    ]


def points_of(ax: Axes) -> tuple[float, float]:
    """About how wide and how high the axes will be, once the figure has been laid out."""
    box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    return box.width * 72 / ax.figure.dpi, box.height * 72 / ax.figure.dpi


def chart(ax: Axes) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_color(FAINT)
    ax.tick_params(which="both", color=FAINT, labelcolor=INK, labelsize=SMALL)
    ax.grid(color=RULES, linewidth=0.8)
    ax.set_axisbelow(True)
    return ax


def entitle(place: Place, first: Axes, title: str | None, default: str) -> Axes:
    """Put the title over all that was drawn in `place`. Returns the axes given, or the first."""
    text, look = default if title is None else title, {"color": INK, "size": TITLE, **VERBATIM}
    if isinstance(place, Axes) or (len(place.axes) == 1 and not first.get_title()):
        ax = place if isinstance(place, Axes) else first
        # Some axes are too narrow for the full size.
        look["size"] = max(SMALL - 2, min(TITLE, 1.2 * points_of(ax)[0] / (0.55 * len(text) + 1)))
        ax.set_title(text, pad=9 if ax is first else 26, **look)
        return ax
    place.suptitle(text, **look)
    return first


def set_heading(ax: Axes, text: str) -> None:
    """The title of one panel among several."""
    ax.set_title(text, color=INK, size=TEXT, **VERBATIM)


def add_legend(ax: Axes, handles: list[Any], labels: list[str], **placing: Any) -> None:
    # The labels are set afterwards, as some Matplotlib versions skip any that begin with "_".
    placing = {"frameon": False, "labelcolor": INK, "fontsize": SMALL, **placing}
    legend = ax.legend(handles, ["x"] * len(labels), **placing)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **VERBATIM)

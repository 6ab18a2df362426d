"""From numbers to colours."""

from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.ticker import EngFormatter, LogLocator

from ..planning.arrays import Floats
from . import style
from .marks import number_labels


class Scale(ScalarMappable):
    """Colours for numbers of one kind, with the `options` of their colour bar."""

    label: str
    options: dict[str, Any]
    gid = "value"
    blank = "no estimate"  # What a number with no colour stands for.
    off_scale: str | None = None

    def colours(self, numbers: Floats) -> Floats:
        return np.asarray(self.to_rgba(numbers))

    def texts(self, numbers: Floats, digits: int = 3) -> list[str]:
        raise NotImplementedError


class ValueScale(Scale):
    """Spans the finite numbers of these arrays, or only those from `least` up."""

    def __init__(self, *tables: Floats, least: float = -np.inf, label: str = "value") -> None:
        finite = [table[np.isfinite(table)] for table in tables]
        ends = [float(end(part)) for part in finite if part.size for end in (np.min, np.max)]
        lowest, high = min(ends, default=0.0), max(ends, default=0.0)
        low = max(lowest, least)
        self.size = max(abs(low), abs(high))
        self.label, self.options = label, {"extend": "min" if low > lowest else "neither"}
        if any(np.isneginf(table).any() for table in tables):
            self.off_scale = "off the scale" if low > lowest else "−∞"
        if high - low <= 1e-6 * self.size:  # Do not paint rounding errors.
            pad = min((self.size or 1.0) / 2, (low - lowest) / 2 or np.inf)
            low, high = low - pad, high + pad
        super().__init__(Normalize(low, high), style.VALUES)

    def texts(self, numbers: Floats, digits: int = 3) -> list[str]:
        return number_labels(numbers, digits, self.size)


class CountScale(Scale):
    """Logarithmic, from the smallest count that is not 0, and over a factor of 5 at least."""

    label, gid, blank = "visits", "count", "never visited"

    def __init__(self, counts: Floats) -> None:
        most = counts.max(initial=10)
        least = counts.min(where=counts > 0, initial=most / 5)
        ticks = LogLocator(subs=(1, 2, 5) if most < 1000 * least else (1,))
        self.options = {"ticks": ticks, "format": EngFormatter(sep="")}
        super().__init__(LogNorm(least, most), style.COUNTS)

    def texts(self, numbers: Floats, digits: int = 3) -> list[str]:
        return [f"{count:,.0f}" if count >= 100 else f"{count:.3g}" for count in numbers]


def add_colour_bar(scale: Scale, place: Any) -> None:
    """Draw the scale in the axes `place`."""
    bar = place.figure.colorbar(scale, cax=place, **scale.options)
    bar.set_label(scale.label, color=style.FAINT, size=style.TEXT, **style.VERBATIM)
    bar.outline.set_visible(False)
    bar.minorticks_off()
    place.tick_params(length=0, labelcolor=style.FAINT, labelsize=style.SMALL)

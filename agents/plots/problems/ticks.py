"""Names along an axis."""

from typing import Any

from matplotlib.axis import Axis, XAxis
from matplotlib.ticker import MaxNLocator

from .. import style
from .states import Labels


def label(axis: Axis, names: Labels, *, by_position: bool = False, most: int = 25) -> None:
    """Title an axis and give it up to `most` names. `by_position` is for cells, at 0, 1, 2..."""
    axis.set_label_text(names.title, color=style.INK, size=style.TEXT, **style.VERBATIM)
    if names.are_numbers and not by_position:
        whole = bool((names.places % 1 == 0).all())
        axis.set_major_locator(MaxNLocator("auto", integer=whole, min_n_ticks=1, steps=[1, 2, 5]))
        return
    strides = (base * 10**power for power in range(10) for base in (1, 2, 5))
    stride = next(step for step in strides if step * most >= len(names))
    first = int(-names.places[0] % stride) if len(names) else 0  # So that numbers are round.
    ticks = range(first, len(names), stride)
    texts = [names.texts[tick] for tick in ticks]
    is_crowded = isinstance(axis, XAxis) and len(texts) * max(map(len, texts), default=0) > 3 * most
    slant: Any = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    axis.set_ticks(ticks, texts, **slant, **style.VERBATIM)

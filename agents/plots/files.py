"""Writing a figure to a file. Checking the path needs no Matplotlib."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np

from ..files import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from numpy.typing import NDArray

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
ANIMATION_SUFFIXES = (".gif", ".html")
DPI = 240  # The smallest figures are then as high as a screen of 1920 by 1080.


@runtime_checkable
class SavesItself(Protocol):
    """An animation."""

    def save(self, path: str | os.PathLike[str]) -> None: ...


def check_path(path: str | os.PathLike[str], suffixes: Collection[str] = FIGURE_SUFFIXES) -> Path:
    """`path`, if a figure could be written there. Call this before long work."""
    file = Path(path)
    refusal = f"cannot write {str(file)!r}"
    if file.suffix.lower() not in suffixes:
        raise ValueError(f"{refusal}: the name must end in one of {', '.join(suffixes)}")
    if not file.parent.is_dir():
        raise FileNotFoundError(f"{refusal}: there is no folder {str(file.parent)!r}")
    if file.is_dir():
        raise IsADirectoryError(f"{refusal}: it is a folder")
    if not os.access(file if file.exists() else file.parent, os.W_OK):
        raise PermissionError(f"{refusal}: permission denied")
    return file


def save(
    drawing: "Axes | NDArray[Any] | Figure | SavesItself", path: str | os.PathLike[str]
) -> None:
    """Write a figure, or the one that these axes are in, as PNG, SVG or PDF; or an animation."""
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    if isinstance(drawing, SavesItself):
        drawing.save(path)
        return
    file = check_path(path)
    first = next(np.array(drawing, object).flat, None)
    if not isinstance(first, Axes | Figure):
        raise TypeError(f"expected Matplotlib axes or a figure, not {drawing!r}")
    # A figure's `figure` is itself, and a subfigure's is the whole one.
    with replacing(file, binary=True) as out:
        first.figure.figure.savefig(out, format=file.suffix[1:], dpi=DPI, bbox_inches="tight")

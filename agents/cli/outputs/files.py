"""The files that a command writes: checked before any long work, and each tried after it."""

import contextlib
import os
import stat
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol, Self

from ... import plots
from . import terminal


class _Named(Protocol):
    @property
    def name(self) -> str: ...


def check(
    task: _Named,
    outputs: Mapping[str, Path | None],
    inputs: Iterable[Path | str | None] = (),
    folder: Path | None = None,
) -> None:
    """Refuse an output, given under its flag, that cannot be written or would replace another file.

    Those are the world's file, the `inputs`, the other outputs, where the results are printed, and
    whatever the command keeps in `folder`.
    """
    sources = (Path(path) for path in (task.name, *inputs) if path and os.path.isfile(path))
    taken = {_identity(path): "it reads" for path in sources}
    for stream in sys.stdout, sys.stderr:
        with contextlib.suppress(OSError, ValueError):  # Not every stream is a file.
            taken[_identity(stream.fileno())] = "it prints to"
    for flag, path in outputs.items():
        if path is None:
            continue
        if folder and folder.resolve() in (path.resolve(), *path.resolve().parents):
            raise ValueError(f"{flag} cannot write in {str(folder)!r}, which keeps the runs")
        plots.check_path(path, [path.suffix.lower()])
        if (identity := _identity(path)) and identity in taken:
            raise ValueError(
                f"{flag} cannot write {str(path)!r}: this command already uses that file, "
                f"which {taken[identity]}"
            )
        taken[identity] = f"{flag} writes"


def _identity(file: Path | int) -> object:
    """What all names of a file have in common. None for a device or a pipe, which may be shared."""
    if isinstance(file, Path) and not file.exists():
        return os.path.normcase(file.resolve())
    found = os.stat(file)
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None


def check_plot(path: Path | None, *, animated: bool = False) -> None:
    if path:
        films = plots.ANIMATION_SUFFIXES if animated else ()
        plots.check_path(path, (*plots.FIGURE_SUFFIXES, *films))


def is_animation(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() in plots.ANIMATION_SUFFIXES


class Outputs:
    """Writes files. One that fails is reported and stops nothing, but the status will be 1."""

    def __init__(self) -> None:
        self.failed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if self.failed and kind is None:
            raise SystemExit(1)

    def write(self, path: Path | None, write: Callable[[Path], object]) -> None:
        """Call `write(path)`, if a path was given."""
        if path is None:
            return
        try:
            write(path)
        except terminal.REFUSALS as error:
            self.failed = True
            cause = getattr(error, "strerror", None) or terminal.message_of(error)
            terminal.note(f"Error: {path} was not written: {cause}")
        else:
            terminal.note(f"Saved {path}")

    def draw(self, path: Path | None, draw: Callable[[], Any]) -> None:
        """Write the axes or the animation that `draw` returns, if a path was given."""
        self.write(path, lambda path: _save_drawing(draw(), path))


def _save_drawing(drawing: Any, path: Path) -> None:
    from matplotlib import pyplot  # Slow to load.

    plots.save(drawing, path)
    pyplot.close("all")

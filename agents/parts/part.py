"""The base of all parts, and how each declares what is saved of it."""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from typing import ClassVar

from ..compiling import Compilable

RESUME = "resume."


class Part(Compilable):
    """An object that runs on both engines, and declares what a saved file holds of it."""

    _counts_from_zero = True  # Machine code takes `x[i]` as it stands, even for an i below 0.
    _saved: ClassVar[Mapping[str, str]] = {}  # It adds to that of the base classes.
    _grows: ClassVar[bool] = False  # Whether saved arrays may be longer than new ones.

    def _restored(self) -> None:
        """Work out what follows from the attributes that have just been loaded."""


def saved(*attributes: str, **renamed: str) -> dict[str, str]:
    """For each attribute, its name in a saved file. A part's name leads those of its attributes."""
    return {name: name for name in attributes} | renamed


def saved_to_resume(*attributes: str, **renamed: str) -> dict[str, str]:
    """The same for work in progress, which a later release may begin afresh."""
    return {key: RESUME + name for key, name in saved(*attributes, **renamed).items()}


def saved_attributes(cls: type) -> dict[str, str]:
    """All that a class and its bases declare."""
    return dict(ChainMap(*(vars(base).get("_saved", {}) for base in cls.__mro__)))


def saved_places(
    part: Compilable, prefix: str = ""
) -> Iterator[tuple[str, tuple[Compilable, str]]]:
    """Each name in the file, with the part and the attribute that it stands for."""
    for attribute, name in saved_attributes(part.__class__).items():
        value, path = vars(part).get(attribute), prefix + name
        if isinstance(value, Part):
            yield from saved_places(value, f"{path}." if name else prefix)
        elif value is not None:
            yield (RESUME + path.replace(RESUME, "") if RESUME in path else path), (part, attribute)

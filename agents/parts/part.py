"""The base of all parts, and how each declares what is saved of it."""

import functools
from collections.abc import Mapping
from typing import ClassVar

from ..compiling import Compilable


def declare(*names: str, **attributes: str) -> dict[str, str]:
    """For each name in a saved file, the attribute that it holds; by default, of the same name.

    So an attribute can be renamed without changing the format: `declare(old="new")`.
    """
    return {name: name for name in names} | attributes


class Part(Compilable):
    """An object that runs on both engines, and says what it has learned."""

    counts_from_zero = True  # Machine code takes `x[i]` as it stands, even for an i below 0.
    stored: ClassVar[Mapping[str, str]] = {}  # It adds to that of the base classes.
    grows: ClassVar[bool] = False  # Whether saved arrays may be longer than new ones.

    @classmethod
    @functools.cache
    def all_stored(cls) -> dict[str, str]:
        bases = (vars(base).get("stored", {}) for base in cls.__mro__[::-1])
        return {name: attribute for stored in bases for name, attribute in stored.items()}

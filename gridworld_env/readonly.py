"""Objects that cannot change, so environments, planners and threads can share them."""

from typing import Any, NoReturn, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

Scalar = TypeVar("Scalar", bound=np.generic)


def freeze(array: NDArray[Scalar]) -> NDArray[Scalar]:
    """Make `array` read-only, in place, and return it."""
    array.setflags(write=False)
    return array


class ReadOnly:
    """Neither the attributes nor the arrays among them can be changed, even after pickling."""

    def _store(self, **attributes: Any) -> None:
        for value in attributes.values():
            if isinstance(value, np.ndarray):
                freeze(value)
        vars(self).update(attributes)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._store(**state)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        kind = type(self).__name__
        raise AttributeError(f"cannot set {name!r}: this {kind} is read-only; build a new one")

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # Gymnasium deep-copies an environment's arguments for each wrapper.
        return self

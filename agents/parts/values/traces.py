"""Eligibility traces (Sutton and Barto, chapter 12), for any representation."""

from ..arrays import Flags, Floats, Integers
from ..part import Part, saved
from .gradient import Gradient
from .inlining import small_kernel
from .tables import Values

NEGLIGIBLE = 1e-8


class Traces(Part):
    """z ← γλ z + α ∇v(s, a), then w ← w + δ z. So each visit keeps its own step size α.

    A replacing trace forgets its earlier visits to the same weights.
    """

    _saved = saved("z")

    def __init__(self, values: Values, replacing: bool) -> None:
        self.values, self.z, self.replacing = values, Gradient(values.weights), replacing

    def correct(self, state: int, action: int, size: float, error: float, fade: float) -> None:
        """Mark this visit, apply its error along all the traces, and let them fade."""
        values = self.values
        if self.replacing:
            values.unmark(self.z, state, action)
        values.mark(self.z, state, action, size, error)
        self._spread(error / values.scale if values.scale > 0 else 0.0, fade)

    def clear(self) -> None:
        self._spread(0.0, 0.0)

    def _spread(self, error: float, fade: float) -> None:
        z, weights = self.z, self.values.weights
        z.count = _spread(weights, error, fade, z.sums, z.rows, z.count, z.sizes, z.is_listed)


@small_kernel
def _spread(
    weights: Floats,
    error: float,
    fade: float,
    z: Floats,
    rows: Integers,
    count: int,
    freshness: Floats,
    is_listed: Flags,
) -> int:
    """Returns how many rows still have a trace."""
    kept = 0
    for i in range(count):
        row = rows[i]
        freshness[row] = left = freshness[row] * fade
        is_listed[row] = lasts = left > NEGLIGIBLE
        factor = fade if lasts else 0.0
        for j in range(z.shape[1]):
            trace = z[row, j]
            weights[row, j] += error * trace
            z[row, j] = trace * factor
        rows[kept] = row
        kept += 1 if lasts else 0
    return kept

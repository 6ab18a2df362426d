"""The exact scores, under the names that `experiments` offers."""

from ..scoring import Scorer, gap, regret

__all__ = ["Scorer", "gap", "regret"]

"""Why an undiscounted problem can have no answer."""

REMEDY = "Use a gamma below 1, or a horizon"


class NoFiniteValueError(ValueError):
    """At γ = 1, the expected total reward from some state neither settles nor falls to -inf."""


class GainingLoopError(NoFiniteValueError):
    """At γ = 1, some loop gains reward forever, or for so long that rounding hides the end."""

    @classmethod
    def forever(cls, place: str) -> "GainingLoopError":
        return cls(
            f"the total reward is infinite: a loop through {place} gains reward forever. {REMEDY}"
        )

    @classmethod
    def too_long(cls, place: str) -> "GainingLoopError":
        return cls(
            f"the total reward is too large to compute: a loop through {place} gains reward for "
            f"over a trillion steps, if not forever. {REMEDY}"
        )

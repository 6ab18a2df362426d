"""Why an undiscounted problem can have no answer."""


class NoFiniteValueError(ValueError):
    """At γ = 1, the expected total reward from some state neither settles nor falls to -inf."""


class GainingLoopError(NoFiniteValueError):
    """At γ = 1, some loop gains reward forever."""

"""What the speed benchmarks share: one way to time, and one kind of result."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Comparison:
    """The seconds that we and a peer need for the same work."""

    work: str
    peer: str
    our_seconds: float
    peer_seconds: float
    steps: int | None = None  # When given, the times are shown as rates.
    must_reach: float | None = None

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.our_seconds

    def row(self) -> str:
        """One line of a Markdown table with the columns of `HEADER`."""
        target = ""
        if self.must_reach is not None:
            target = f"{self.must_reach:g}x" + (" MISSED" if self.ratio < self.must_reach else "")
        ours, peer = self._show(self.our_seconds), self._show(self.peer_seconds)
        return f"| {self.work} | {ours} | {self.peer} | {peer} | {self.ratio:,.1f}x | {target} |"

    def _show(self, seconds: float) -> str:
        return f"{self.steps / seconds / 1e6:.3g} M/s" if self.steps else f"{seconds:.3g} s"


HEADER = "| work | ours | peer | its figure | ratio | target |\n|---|---|---|---|---|---|"


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall-clock time of `work`, which leaves out compiling on the first call."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)

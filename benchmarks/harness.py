"""What the speed benchmarks share: one way to time, and one kind of result."""

import atexit
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
RELEASE = "58df586"  # The commit of the last release.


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

    def cells(self) -> tuple[str, ...]:
        """One entry for each of `COLUMNS`."""
        target = ""
        if self.must_reach is not None:
            target = f"{self.must_reach:g}x" + (" MISSED" if self.ratio < self.must_reach else "")
        ours, peer = self._show(self.our_seconds), self._show(self.peer_seconds)
        return self.work, ours, self.peer, peer, f"{self.ratio:,.1f}x", target

    def _show(self, seconds: float) -> str:
        return f"{self.steps / seconds / 1e6:.3g} M/s" if self.steps else f"{seconds:.3g} s"


COLUMNS = ("work", "ours", "peer", "its figure", "ratio", "target")


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall-clock time of `work`, which leaves out compiling on the first call."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


@functools.cache
def release_variables() -> dict[str, str]:
    """Environment variables with which `python -P` imports the release. It needs Git's history."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    command = ["git", "archive", "-o", folder / "all.tar", RELEASE, "agents", "gridworld_env"]
    subprocess.run(command, cwd=ROOT, check=True)
    shutil.unpack_archive(folder / "all.tar", folder, filter="data")
    (folder / "agents").rename(folder / "gridworld_agents")
    return {"PYTHONPATH": os.pathsep.join(map(str, (folder, ROOT)))}


def now_and_released(function: Callable[..., Any], *args: Any) -> list[Any]:
    """What a benchmark's `function` returns today and in the release, each in a new process.

    Its module must import in both, and its arguments and result must be JSON.
    """
    module = function.__globals__["__spec__"].name
    call = f"import json, {module} as it; print(json.dumps(it.{function.__name__}(*{args!r})))"
    today = os.pathsep.join([*filter(None, [os.environ.get("PYTHONPATH")]), str(ROOT)])
    return [
        json.loads(subprocess.check_output([sys.executable, "-P", "-c", call], env=os.environ | v))
        for v in ({"PYTHONPATH": today}, release_variables())
    ]


def print_row(*cells: object) -> None:
    """Print one line of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*names: str) -> None:
    """Start a Markdown table."""
    print()
    print_row(*names)
    print_row(*["---"] * len(names))

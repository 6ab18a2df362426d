"""Compiles several objects at once. Numba compiles one thing at a time, so this takes processes."""

import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import IO, cast

from gridworld_env import jit

from .call import program_for, program_of
from .objects import Compilable, CompileError
from .reach import Reach
from .records import Record

LEAST_SHARE = 2  # Starting a process takes as long as compiling one or two objects.


def compile_side_by_side(
    things: Iterable[Compilable],
    done: Callable[[], object] = lambda: None,
    cores: int | None = None,
) -> None:
    """Get the machine code for all `things`, and call `done` after each. Failures are kept quiet.

    Other processes hand theirs over through the disk cache. What they fail to is compiled here.
    """
    records = [] if jit.DISABLED else list(map(Record, things))
    programs = list(map(program_for, records))
    missing = {
        program: record
        for program, record in zip(programs, records, strict=True)
        if program.kernel.keep and not program.checks_all  # Others cannot import users' classes.
        if not (program.loaded or program.kernel.is_cached)
    }
    if cores is None:
        from joblib import cpu_count

        cores = cpu_count() if len(missing) >= 2 * LEAST_SHARE else 1
    count = max(1, min(cores, len(missing) // LEAST_SHARE))
    shares = [list(missing)[first::count] for first in range(count - 1)]
    with contextlib.ExitStack() as stack:
        helpers = [stack.enter_context(_helper([missing[p] for p in share])) for share in shares]
        helper_of = {
            p: helper for share, helper in zip(shares, helpers, strict=True) for p in share
        }
        for program in sorted(programs, key=helper_of.__contains__):
            while program in helper_of and not program.kernel.is_cached:
                if not helper_of[program].readline():
                    break
            with contextlib.suppress(CompileError):
                program.load()
            done()


@contextlib.contextmanager
def _helper(records: list[Record]) -> Iterator[IO[bytes]]:
    """A process that compiles these, and writes a line after each."""
    with tempfile.TemporaryFile() as orders:
        pickle.dump([(r.reach.classes, r.reach.held, r.layouts) for r in records], orders)
        orders.seek(0)
        command = [sys.executable, "-P", "-c", f"import {__name__} as it; it._serve()"]
        paths = {"PYTHONPATH": os.pathsep.join(os.path.abspath(path) for path in sys.path)}
        with subprocess.Popen(
            command,
            stdin=orders,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | paths,
        ) as process:
            try:
                yield cast(IO[bytes], process.stdout)
            finally:
                process.kill()


def _serve() -> None:
    for classes, held, layouts in pickle.load(sys.stdin.buffer):
        program_of(Reach(classes, held), layouts).load()
        print(flush=True)

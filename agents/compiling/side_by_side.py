"""Compiles several objects at once. Numba compiles one thing at a time, so this takes processes."""

import contextlib
import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from subprocess import DEVNULL, PIPE
from typing import Any

from gridworld_env.jit import CompileError, why_no_compiler

from .call import Program, program_for
from .call_graph import CallGraph
from .objects import Compilable
from .records import Record

LEAST_SHARE = 2  # Starting a process takes as long as compiling one or two objects.


def compile_side_by_side(
    now: Sequence[Compilable],
    later: Sequence[Compilable] = (),
    done: Callable[[], object] = lambda: None,
    cores: int | None = None,
) -> bool:
    """Get the machine code for `now`, and call `done` after each. Failures are kept quiet.

    Other processes begin with the last of `later`, and hand over through the disk cache. Returns
    whether they are still at work. Without any, `later` is compiled now.
    """
    programs = [] if why_no_compiler() else [program_for(Record(each)) for each in (*now, *later)]
    missing = [
        program
        for program in dict.fromkeys(programs)
        if program.kernel.keep and not program.checks_all  # Others cannot import users' classes.
        if not (program.loaded or program.kernel.is_cached)
    ]
    if cores is None:
        from joblib import cpu_count

        cores = cpu_count() if len(missing) >= 2 * LEAST_SHARE else 1
    orders = reversed(missing)  # Shared, so each is taken once.
    helpers = [
        threading.Thread(target=_help, args=(orders,), daemon=True)
        for _ in range(min(cores, len(missing) // LEAST_SHARE) - 1)
    ]
    for helper in helpers:
        helper.start()
    for program in programs[: len(now)] if helpers else programs:
        with contextlib.suppress(CompileError):
            program.load()
        done()
    return any(helper.is_alive() for helper in helpers)


def _help(orders: Iterator[Program]) -> None:
    """Have a process compile what nobody has begun. What it fails at is left to `load`."""
    command = [sys.executable, "-P", "-c", f"import {__name__} as it; it._serve()"]
    paths = {"PYTHONPATH": os.pathsep.join(os.path.abspath(path) for path in sys.path)}
    pipes: dict[str, Any] = {"stdin": PIPE, "stdout": PIPE, "stderr": DEVNULL}
    with (
        contextlib.suppress(Exception),
        subprocess.Popen(command, env=os.environ | paths, bufsize=0, **pipes) as process,
    ):
        helper: Any = process
        for program in orders:
            if not program.loaded and program.claim.acquire(blocking=False):
                try:
                    order = program.graph.classes, program.graph.held, program.plan.layouts
                    helper.stdin.write(pickle.dumps(order))
                    helper.stdout.readline()
                finally:
                    program.claim.release()
                if not program.kernel.is_cached:  # There may be no cache that can be written to.
                    break


def _serve() -> None:
    """The helper process, which compiles each order, and ends with an error when its input does."""
    gc.disable()  # It is short-lived, and collecting would take a good share of its time.
    while True:
        classes, held, layouts = pickle.load(sys.stdin.buffer)
        Program(CallGraph(classes, held), layouts).load()
        print(flush=True)

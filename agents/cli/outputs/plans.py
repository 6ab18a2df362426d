"""What the planners found, as text."""

from typing import Any

import numpy as np

from ...planning import Iteration, Solution
from ...planning.arrays import Floats
from ...plots.subjects import Known
from . import terminal
from .printer import MOST_ROWS, Printer
from .tables import ELSEWHERE, counted, fixed, say_left_out, show_table

FEW_STEPS = 10


def show_answer(
    printer: Printer, known: Known, about: str, kind: str, best: Solution | None, counts: Any
) -> None:
    """The values, the best actions under the heading `kind`, and q with any `counts` behind it."""
    assert known.values is not None
    assert known.q is not None
    assert known.best is not None
    printer.values_and_policy(f"Values{about}", known.values, kind, known.best)
    if best and best.ties_may_idle:
        only = np.eye(known.q.shape[1], dtype=bool)[best.policy] & best.mdp.available
        title = "A choice among those ties may circle for ever. This one attains the values"
        printer.policy(title, only)
    printer.q(f"q{about}", known.q, known.best, counts=counts)
    if counts is not None:
        acting = counts.any(axis=1)
        behind, options = (counts * known.best).max(axis=1)[acting], (counts > 0).sum(axis=1)
        terminal.heading(
            f"Of {counted(len(behind), 'choice')}, {(behind < FEW_STEPS).sum():,} rest on fewer "
            f"than {FEW_STEPS} steps, and in {(options == 1).sum():,} the log has no other action."
        )


def show_exits(printer: Printer, chances: Floats, mean_steps: float) -> None:
    ends = np.argsort(-chances, kind="stable")[: np.count_nonzero(chances)]
    shown = ends if printer.in_full else ends[:MOST_ROWS]
    rows = [[printer.names.state(state), fixed(chances[state])] for state in shown]
    if (never := 1 - chances.sum()) > 1e-9:
        rows.append(["never", fixed(never)])
    length = f"takes {mean_steps:.6g} steps on average" if mean_steps < np.inf else "may never end"
    terminal.heading(f"An episode {length}.")
    show_table(["ends in", "chance"], rows)
    say_left_out(len(ends) - len(shown))


def show_iterations(runs: dict[str, list[Iteration]], in_full: bool) -> None:
    for method, run in runs.items():
        shown = run if in_full or len(run) <= MOST_ROWS else [*run[:20], *run[-5:]]
        rows = (
            [f"{n:,}", f"{residual:.3e}", f"{error:.3e}", f"{changed:,}", f"{seconds:.4f}"]
            for _, n, residual, error, changed, seconds in shown
        )
        terminal.heading(method.replace("-", " ").capitalize())
        headings = ["iteration", "largest change", "largest error", "actions changed", "seconds"]
        show_table(headings, rows, words=0)
        if len(shown) < len(run):
            terminal.say(f"Those between are left out: {ELSEWHERE}.")


def show_counts(runs: dict[str, list[Iteration]], tol: float, start: str) -> None:
    if run := runs.get("value-iteration"):
        terminal.say(
            f"Value iteration takes {counted(len(run), 'sweep')} from zero, until the largest "
            f"change is under {tol:g}."
        )
    if run := runs.get("policy-iteration"):
        terminal.say(
            f"Policy iteration takes {counted(len(run), 'iteration')}, each evaluating a policy, "
            f"from {start}."
        )

"""`gridworld thresholds`"""

from itertools import pairwise

import numpy as np

from .. import planning, plots
from ..names import Names
from ..planning import PolicyRange
from .inputs.flags import AsJson, InFull, Plot, taking
from .inputs.task import Task, read_task
from .outputs import files, terminal
from .outputs.grids import grid_lines, policy_label
from .outputs.printer import MOST_ROWS
from .outputs.tables import ELSEWHERE, counted, fixed, say_left_out, show_json, show_table

MOST_CHANGES_NAMED = 3
MOST_MAP_LINES = 60


@taking(task=read_task)
def thresholds(
    task: Task, plot: Plot = None, in_full: InFull = False, as_json: AsJson = False
) -> None:
    """Print the step rewards at which the optimal policy changes, and the policies between."""
    world = task.own_world("thresholds")
    files.check_plot(plot)
    files.check(task, {"--plot": plot})
    task.warn_unused("every step reward is tried", "step_reward")
    task.warn_unused("the optimal policy is the same", "max_episode_steps", "reward_noise")
    ranges = planning.thresholds(world)
    if as_json:
        points, parts = [part.low for part in ranges[1:]], [part._asdict() for part in ranges]
        show_json(task.as_json() | {"thresholds": points, "ranges": parts})
    else:
        task.show()
        show_changes(ranges, task.names, in_full)
        _show_policies(ranges, task.names, in_full)
    with files.Outputs() as outputs:
        outputs.draw(plot, lambda: plots.thresholds(world, ranges))


def show_changes(ranges: list[PolicyRange], names: Names, in_full: bool) -> None:
    """A row for each threshold, with the cells whose action changes there."""
    grid = names.grid
    assert grid is not None

    def row(below: PolicyRange, above: PolicyRange) -> list[str]:
        old, new = (policy_label(grid, part.optimal_actions) for part in (below, above))
        differs = (below.optimal_actions != above.optimal_actions).any(axis=1)
        states = np.flatnonzero(differs & grid.floor.ravel()).tolist()
        named = [f"{names.state(s)} {old(s)} to {new(s)}" for s in states[:MOST_CHANGES_NAMED]]
        more = [f"{len(states) - len(named)} more"] * (len(states) > len(named))
        return [_point(above.low).rjust(11), "; ".join(named + more)]

    changes = list(pairwise(ranges))
    terminal.heading(
        f"As the step reward rises, the optimal policy changes {counted(len(changes), 'time')}"
    )
    shown = changes if in_full else changes[:MOST_ROWS]
    if shown:
        show_table(["step reward", "what changes"], (row(*pair) for pair in shown), words=2)
    say_left_out(len(changes) - len(shown))
    if np.isfinite(top := ranges[-1].high):
        terminal.say(f"Above {top:z.6g} some loop gains forever, so there is no optimum.")


def _show_policies(ranges: list[PolicyRange], names: Names, in_full: bool) -> None:
    """The map of each range, as many to a row as fit."""
    grid = names.grid
    assert grid is not None
    maps = [
        [
            f"{_point(part.low)} to {_point(part.high)}",
            *grid_lines(grid, policy_label(grid, part.optimal_actions)),
        ]
        for part in ranges
    ]
    width = 4 + max(len(line) for lines in maps for line in lines)
    across = max(1, (terminal.width() + 4) // width)
    fits = width - 4 <= terminal.width() and len(maps) * len(maps[0]) <= MOST_MAP_LINES * across
    if not (fits or in_full):
        terminal.heading(f"There are too many maps to print: --plot draws them, {ELSEWHERE}.")
        return
    for first in range(0, len(maps), across):
        terminal.show()
        for lines in zip(*maps[first : first + across], strict=True):
            terminal.show("".join(line.ljust(width) for line in lines).rstrip())


def _point(step_reward: float) -> str:
    return f"{step_reward:.3e}" if 0 < abs(step_reward) < 1e-4 else fixed(step_reward, 6)

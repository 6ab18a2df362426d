"""The lecture's rounds of policy iteration and its worked examples, as text."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ...names import Names
from ...teaching.examples import SLIP, STEP_SIZE
from ...teaching.lecture import Round
from . import terminal
from .grids import grid_lines
from .models import show_model
from .printer import MOST_ROWS
from .tables import counted, decimals_for, fixed, show_table

MOST_MAP_LINES = 80
WEIGHT_SOURCES = ("x", "y", "1"), ("h1", "h2")


def show_rounds(rounds: list[Round], names: Names) -> None:
    """Each policy with its values on the map, or a line for each if the maps would not fit."""
    grid = names.grid
    assert grid is not None

    def on_map(each: Round) -> list[str]:
        decimals = decimals_for(each.values)

        def label(state: int) -> str:
            arrow = "" if names.is_exit(state) else grid.actions[each.policy[state]].arrow + " "
            return arrow + fixed(each.values[state], decimals)

        return grid_lines(grid, label)

    terminal.heading(
        f"Policy iteration, from {names.actions[0]} everywhere: evaluate the policy exactly, then "
        "take the action with the best q in each cell, and keep an action that ties."
    )
    if len(rounds) * (grid.shape[0] + 3) <= MOST_MAP_LINES:
        maps = list(map(on_map, rounds))
        if all(len(lines[-1]) <= terminal.width() for lines in maps):
            for n, (each, lines) in enumerate(zip(rounds, maps, strict=True), 1):
                changes = counted(each.changed_actions, "action")
                verdict = f"changes {changes}" if each.changed_actions else "changes nothing"
                terminal.heading(f"Policy {n} and its values. Improving it {verdict}.")
                terminal.show("\n".join(lines))
            return
    rows = [
        [f"{n:,}", fixed(each.start_value), f"{each.changed_actions:,}"]
        for n, each in enumerate(rounds, 1)
    ]
    shown = rows if len(rows) <= MOST_ROWS else [*rows[:20], ["..."] * 3, *rows[-5:]]
    show_table(["policy", "value of the start", "actions then changed"], shown, words=0)


def show_examples(examples: dict[str, Any], names: Names) -> None:
    terminal.heading("Two episodes, each item a cell and its reward")
    terminal.show("\n".join(examples["episodes"]))  # Not wrapped, so that `replay` can read a copy.

    terminal.heading("Direct estimation: V is the mean of the returns that followed a cell")
    rows = (
        [str(row["cell"]), ", ".join(f"{total:.4g}" for total in row["returns"])]
        + [fixed(row[kind], 2) for kind in ("every_visit", "first_visit")]
        for row in examples["direct_estimation"]
    )
    show_table(["cell", "returns", "every visit", "first visit"], rows, words=2)

    terminal.heading("The model counted from them, under the optimal policy's actions")
    show_model(examples["model"], names, in_full=True)

    cell, action, next_cell, next_action = SLIP
    terminal.heading(
        f"One update with step size {STEP_SIZE}: {action} from {cell} slips to {next_cell}, where "
        f"{next_action} is chosen next. The target is r + γ V(s') for TD, r + γ max q(s', a) for "
        "Q-learning, and r + γ q(s', a') for SARSA. The tables start from zero, or exact."
    )
    numbers = "reward", "old_value", "target", "td_error", "new_value"
    rows = ([u["agent"], u["from"], *(fixed(u[n]) for n in numbers)] for u in examples["updates"])
    show_table(["agent", "from", "reward", "old", "target", "TD error", "new"], rows, words=2)

    weights = ", ".join(f"{weight:g}" for weight in examples["td_weights"])
    terminal.heading(
        f"With α = {STEP_SIZE}, the sample k = 0, 1, 2... updates ago weighs α(1 - α)^k in a TD "
        f"estimate: {weights}"
    )
    _show_network(examples["network"], names)
    _show_minibatch(examples["reinforce"], names)


def _show_network(update: dict[str, Any], names: Names) -> None:
    cell, action, next_cell, _ = SLIP
    terminal.heading(
        "The same step for Q-learning with a network. Each of two hidden units takes a weighted "
        "sum z of x, y and 1, and each q is a weighted sum of their outputs h. The loss holds the "
        "target constant."
    )
    terminal.show("  h = z / sqrt(1 + z^2)\n  loss = (target - q)^2 / 2\n")

    def show_passes(heading: str, passes: dict[object, Any]) -> None:
        rows = (
            [str(name), *_short([*each["sums"], *each["hidden"], *each["q"]])]
            for name, each in passes.items()
        )
        show_table([heading, "z1", "z2", "h1", "h2", *names.actions], rows)

    show_passes("forward", {cell: update["forward"], next_cell: update["next_forward"]})
    old, target, new = (fixed(update[name]) for name in ("old_value", "target", "new_value"))
    terminal.heading(
        f"q({cell}, {action}) is {old}, its target r + γ max q({next_cell}, a) is {target}, and "
        f"the loss is {fixed(update['old_loss'], 6)}. Each weight moves by "
        f"-{update['step_size']} times the loss's gradient:"
    )
    layers = zip(WEIGHT_SOURCES, [("z1", "z2"), names.actions], strict=True)
    stages = "old_weights", "gradient", "new_weights"
    rows = (
        [source, into, *(fixed(update[stage][layer][i, j]) for stage in stages)]
        for layer, (sources, units) in enumerate(layers)
        for j, into in enumerate(units)
        for i, source in enumerate(sources)
    )
    show_table(["from", "to", "weight", "gradient", "new weight"], rows, words=2)
    terminal.heading(
        f"Now q({cell}, {action}) is {new}, and the loss is {fixed(update['new_loss'], 6)}. The "
        "other q moved too, since they share the hidden units."
    )
    show_passes("forward", {cell: update["new_forward"]})


def _show_minibatch(batch: dict[str, Any], names: Names) -> None:
    terminal.heading(
        "One minibatch of REINFORCE, with π the softmax of θ. The gradient of ln P for a "
        "trajectory is the sum over its steps of 1 - π(a) for the action taken, and -π(a) for each "
        "other. Exits are left out of the tables, since no choice is made there."
    )
    visited = set()
    for n, path in enumerate(batch["trajectories"], 1):
        steps = zip(path["states"], path["actions"], path["rewards"], strict=True)
        items = (
            f"{names.state(s)} {'exit' if names.is_exit(s) else names.actions[a]} {r:g}"
            for s, a, r in steps
        )
        terminal.heading(f"Trajectory {n} returns {path['return']:.6g}")
        terminal.show(", ".join(items))
        states = [state for state in dict.fromkeys(path["states"]) if not names.is_exit(state)]
        rows = ([names.state(state), *_short(path["gradient"][state])] for state in states)
        show_table(["grad ln P", *names.actions], rows)
        visited.update(states)
    terminal.heading(
        f"θ then moves by {batch['step_size']} times the mean of return × grad ln P. Before, each "
        f"θ was {np.mean(batch['old_theta']):g} and each π {np.mean(batch['old_chances']):.4g}."
    )
    for heading, table in ("new θ", batch["new_theta"]), ("new π", batch["new_chances"]):
        rows = ([names.state(state), *map(fixed, table[state])] for state in sorted(visited))
        terminal.show()
        show_table([heading, *names.actions], rows)


def _short(numbers: Iterable[float]) -> list[str]:
    return [f"{round(number, 3):zg}" for number in numbers]

"""`gridworld worlds`"""

import itertools
from typing import Any

import numpy as np

from gridworld_env import BUILT_INS, MDP, PROBLEMS, as_mdp, load_world
from gridworld_env.render import Renderer

from .. import plots
from .inputs.flags import AsJson, InFull, Plot, taking
from .inputs.task import Task, read_task
from .outputs import files, terminal
from .outputs.printer import MOST_ROWS, TOO_LARGE
from .outputs.tables import say_left_out, show_json, show_table


@taking(task=read_task)
def worlds(task: Task, plot: Plot = None, in_full: InFull = False, as_json: AsJson = False) -> None:
    """List the built-in problems. Given one, show its map or its transitions as they were read."""
    if not (task.given or plot):
        _list(as_json)
        return
    files.check_plot(plot)
    files.check(task, {"--plot": plot})
    if (world := task.world) is None:
        _show_transitions(task, as_mdp(task.env), in_full, as_json)
    elif as_json:
        show_json(task.as_json() | {"width": world.width, "height": world.height, "map": world.map})
    else:
        task.show()
        terminal.show()
        if in_full or (world.height <= MOST_ROWS and 3 * world.width < terminal.width()):
            terminal.show(Renderer(world).text().rstrip())
        else:
            terminal.say(TOO_LARGE)
    with files.Outputs() as outputs:
        outputs.draw(plot, lambda: plots.world(task.env, title=task.name))


def _show_transitions(task: Task, mdp: MDP, in_full: bool, as_json: bool) -> None:
    outcomes = (
        (state, action, next_state, chance, reward, ended)
        for state, action in np.argwhere(mdp.available).tolist()
        for chance, next_state, reward, ended in mdp.outcomes(state, action)
    )
    if as_json:
        keys = "state", "action", "next_state", "probability", "reward", "terminated"
        show_json(
            task.as_json() | {"transitions": [dict(zip(keys, o, strict=True)) for o in outcomes]}
        )
        return
    state_name, actions = task.names.state, task.names.actions
    rows = [
        [state_name(s), actions[a], state_name(to) + ", end" * ended, f"{p:.6g}", f"{r:z.6g}"]
        for s, a, to, p, r, ended in itertools.islice(outcomes, None if in_full else MOST_ROWS)
    ]
    task.show()
    terminal.show()
    show_table(["from", "action", "to", "chance", "reward"], rows, words=3)
    say_left_out(len(mdp.next_states) - len(rows))


def _list(as_json: bool) -> None:
    listed: list[dict[str, Any]] = []
    entries: list[Any] = [*BUILT_INS.values(), *PROBLEMS.values()]
    for entry in entries:
        listed.append({"name": entry.name, "id": entry.env_id, "description": entry.description})
        if entry.name in BUILT_INS:
            world = load_world(entry.name)
            listed[-1] |= {"width": world.width, "height": world.height}
    if as_json:
        show_json(listed)
        return
    rows = (
        [
            e["name"],
            e["id"],
            f"{e['width']}x{e['height']}" if "width" in e else "",
            e["description"],
        ]
        for e in listed
    )
    show_table(["name", "Gymnasium id", "size", "about"], rows, words=4)

"""`gridworld worlds`"""

from gridworld_env import BUILT_INS, load_world
from gridworld_env.render import Renderer

from .inputs.flags import AsJson, InFull, Plot, taking
from .inputs.task import Task, read_task
from .outputs import files, terminal
from .outputs.grids import MOST_ROWS, TOO_LARGE
from .outputs.tables import show_json, show_table


@taking(task=read_task)
def worlds(task: Task, plot: Plot = None, in_full: InFull = False, as_json: AsJson = False) -> None:
    """List the built-in worlds. Given a world, show its map as it was read, and its settings."""
    if not (task.given or plot):
        _list(as_json)
        return
    world = task.own_world("worlds")
    files.check_plot(plot)
    files.check_outputs(task, plot)
    if as_json:
        show_json(task.as_json() | {"width": world.width, "height": world.height, "map": world.map})
    else:
        task.show()
        terminal.show()
        if in_full or (world.height <= MOST_ROWS and 3 * world.width < terminal.width()):
            terminal.show(Renderer(world).text().rstrip())
        else:
            terminal.say(TOO_LARGE)
    if plot:
        files.save_figure(files.draw_world(task), plot)


def _list(as_json: bool) -> None:
    listed = [(entry, load_world(entry.name)) for entry in BUILT_INS.values()]
    if as_json:
        show_json(
            [
                {"name": entry.name, "id": entry.env_id, "description": entry.description}
                | {"width": world.width, "height": world.height}
                for entry, world in listed
            ]
        )
        return
    rows = ([e.name, e.env_id, f"{w.width}x{w.height}", e.description] for e, w in listed)
    show_table(["name", "Gymnasium id", "size", "about"], rows, words=4)

"""`gridworld lab`"""

import contextlib
import threading
import webbrowser
from pathlib import Path
from typing import Annotated

from gridworld_env.inspection import time_limit

from .inputs.flags import count, switch, taking
from .inputs.task import Task, read_task
from .outputs import terminal


@taking(task=read_task)
def lab(
    task: Task,
    port: Annotated[int | None, count("The port to listen on; any free one by default.")] = None,
    no_browser: Annotated[bool, switch("Only print the address.", "--no-browser")] = False,
) -> None:
    """Draw a world in the browser, and watch it be solved and learned. Ctrl-C stops it."""
    world = task.own_world("lab")
    if time_limit(task.env) != world.time_limit:
        raise ValueError("the lab takes no --max-episode-steps: the limit follows the map's size")
    try:
        from ..lab.server import serve
    except ModuleNotFoundError as error:
        raise ValueError(str(error)) from None

    def ready(address: str) -> None:
        terminal.show(f"The lab is at {address}")
        terminal.note("Ctrl-C stops it.")
        if not no_browser:  # A browser in the terminal would not return until it was closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    with contextlib.suppress(KeyboardInterrupt):
        serve(world, Path(task.name).name, port or 0, ready)

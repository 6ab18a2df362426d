"""`gridworld play`"""

import contextlib
import os
from typing import Annotated, Any

import gymnasium as gym

from gridworld_env.envs.window import Window, import_pygame

from .. import plots
from ..catalog import AGENTS
from ..training.agent import Agent
from .inputs import learners
from .inputs.flags import AsJson, Plot, count, refuse_with, taking, text
from .inputs.task import Task, read_task
from .outputs import files, reports, terminal
from .outputs.game import Game
from .outputs.tables import counted, show_json

KEYS = {
    "up": "up",
    "right": "right",
    "down": "down",
    "left": "left",
    "e": "up-right",
    "c": "down-right",
    "z": "down-left",
    "q": "up-left",
    "space": "stay",
}
PAUSE_AT_EXIT = 900  # Milliseconds.
WATCHERS = [name for name, cls in AGENTS.items() if cls.makes_updates and hasattr(cls, "q")]


@taking(task=read_task, settings=learners.read_settings)
def play(
    task: Task,
    settings: dict[str, str],
    name: Annotated[
        str | None,
        text(
            f"Show the q that this learns from your moves: {', '.join(WATCHERS)}.",
            "NAME",
            "--agent",
        ),
    ] = None,
    seed: Annotated[int | None, count("Fixes the slips.")] = None,
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """Move with the arrow keys. Slips show in orange, and the exit's own step is taken for you."""
    world = task.own_world("play")
    files.check_plot(plot)
    files.check(task, {"--plot": plot}, inputs=[*learners.policies(settings).values()])
    task.warn_unused("you may take as long as you like", "max_episode_steps")
    refuse_with("play, where you take the steps", {"--engine": settings.get("engine")})
    learners.warn_of_unused_exploring(settings if name else {})
    if name is None and (settings or plot):
        raise ValueError("agent settings and --plot are for a learner: add --agent q-learning")
    learner = None if name is None else _learner(name, task, settings, seed)
    game = Game(world, seed, learner)
    pygame = _display()
    if not as_json:
        task.show()
    window = Window(60, f"gridworld: {task.name}")
    with contextlib.closing(window), contextlib.suppress(KeyboardInterrupt):
        _run(game, window, pygame)

    if as_json:
        learned = reports.agent_json(learner) if learner else {}
        show_json(task.as_json() | {"returns": game.returns} | learned)
    else:
        returns = "".join(f" {total:z.6g}" for total in game.returns)
        terminal.heading(
            f"Finished {counted(len(game.returns), 'episode')}{returns and ':'}{returns}"
        )
        if learner:
            reports.show_learned(learner, in_full=False)
    if learner:
        with files.Outputs() as outputs:
            outputs.draw(plot, lambda: plots.q_values(learner))


def _learner(name: str, task: Task, settings: dict[str, str], seed: int | None) -> Agent:
    cls = learners.agent_class(name)
    if cls not in map(AGENTS.get, WATCHERS):
        raise ValueError(f"{name} cannot learn q from your moves; choose {', '.join(WATCHERS)}")
    return cls(task.env, seed=seed, **learners.keywords(settings, task))


def _display() -> Any:
    """pygame, with a screen to show a window on."""
    try:
        pygame = import_pygame()
    except gym.error.DependencyNotInstalled as error:
        raise ValueError(str(error)) from None
    try:
        pygame.display.init()
    except pygame.error as error:
        raise ValueError(f"play needs a display: {error}") from None
    # With no screen, SDL falls back to a window that nobody can see or close.
    if pygame.display.get_driver() in ("offscreen", "dummy") and not os.getenv("SDL_VIDEODRIVER"):
        raise ValueError("play needs a display, and there is none")
    return pygame


def _run(game: Game, window: Window, pygame: Any) -> None:
    names = game.world.action_names
    actions = {pygame.key.key_code(key): names.index(n) for key, n in KEYS.items() if n in names}
    extras = ", Q E Z C diagonally" * ("up-left" in names) + ", space stays" * ("stay" in names)
    keys = f"Arrows move{extras}; R restarts; Esc quits"
    window.show(picture := game.picture(keys))
    while True:
        event = pygame.event.wait(200)  # Not for ever, or Ctrl-C would go unnoticed.
        key = event.key if event.type == pygame.KEYDOWN else None
        if event.type == pygame.QUIT or key == pygame.K_ESCAPE:
            return
        if key in actions:
            game.move(actions[key])
        if game.is_over:
            window.show(game.picture(keys))
            pygame.time.wait(PAUSE_AT_EXIT)
        if game.is_over or key == pygame.K_r:
            game.restart()
        if key is not None:
            picture = game.picture(keys)
        if key is not None or event.type == pygame.WINDOWEXPOSED:
            window.show(picture)

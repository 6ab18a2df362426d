"""The lab as a notebook widget."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from gridworld_env import World
from gridworld_env.sources import Source, as_world

from ..training.agent import Agent
from .extra import needing_extra
from .session import Session, Version

with needing_extra():
    import anywidget
    import traitlets
    from IPython.core.getipython import get_ipython

STATIC = Path(__file__).with_name("static")


class Lab(anywidget.AnyWidget):
    """The lab in Jupyter, Colab or marimo. Make it the last line of a cell.

    Args:
        world: a `World`, a built-in name, a path, or an environment that has a map.
        agents: classes of your own, to list before the built-in ones. The first is chosen.
    """

    _esm = (STATIC / "widget.js").read_text(encoding="utf-8")
    _files = traitlets.Dict().tag(sync=True)
    _shell: Any = None

    def __init__(self, world: Source = "4x3", agents: Iterable[type[Agent]] = ()) -> None:
        classes: Iterable[Any] = [agents] if isinstance(agents, type) else agents
        own = {_checked(cls).__name__: cls for cls in classes}
        self._session = Session(as_world(world), _name(world, "My world"), own)
        files = [path for path in STATIC.iterdir() if path.suffix in (".js", ".css")]
        super().__init__(_files={path.name: path.read_text(encoding="utf-8") for path in files})
        self.on_msg(lambda _, intent, __: self.send({"reply": self._session.answer(intent)}))
        self._shell = get_ipython()
        if self._shell:
            self._shell.events.register("post_run_cell", self.refresh)

    @property
    def world(self) -> World:
        """The world on screen. Assigning another is an edit, which can be undone."""
        return self._session.world

    @world.setter
    def world(self, source: Source) -> None:
        session = self._session
        before = Version(session.world, session.name)
        session.change(as_world(source), _name(source, session.name))
        session.remember(before)
        self.refresh()

    @property
    def agent(self) -> Agent:
        """The agent on screen, itself. Reset, or a world of another size, replaces it."""
        return self._session.runs[0].agent

    @property
    def rival(self) -> Agent | None:
        """The second agent of a race."""
        return next((run.agent for run in self._session.runs[1:]), None)

    def choose(self, cls: type[Agent], **settings: Any) -> None:
        """Put a new agent of this class on screen."""
        if "gamma" in settings:
            raise TypeError(
                "in the lab gamma is the world's: lab.world = lab.world.replace(gamma=...)"
            )
        self._session.enter(0, _checked(cls), **settings)
        self._session.show("learn")
        self.refresh()

    def refresh(self, *_: object) -> None:
        """Show what Python has changed. Jupyter and Colab do this after each cell."""
        self.send({"reply": None})

    def close(self) -> None:
        if self._shell:
            self._shell.events.unregister("post_run_cell", self.refresh)
            self._shell = None
        super().close()

    def __repr__(self) -> str:
        return f"<Lab: {self.world!r}, {self.agent!r}>"


def _name(source: Source, otherwise: str) -> str:
    return Path(source).name if isinstance(source, str | PathLike) else otherwise


def _checked(cls: type[Agent]) -> type[Agent]:
    if not (isinstance(cls, type) and issubclass(cls, Agent)):
        raise TypeError(f"expected a class of agent, such as ga.Sarsa, not {cls!r}")
    return cls

"""Lets an onlooker see each step and each update."""

from ..compiling import Compilable
from .step import Step


class Watcher(Compilable):
    """Is told what an agent does. This one ignores it, and compiles to nothing."""

    def stepped(self, step: Step) -> None:
        """The agent is about to learn from `step`."""

    def updated(self, step: Step, old: float, target: float, step_size: float, new: float) -> None:
        """The estimate for `step` moved from `old` toward `target`, and is now `new`."""

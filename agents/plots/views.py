"""Chooses how to lay out the states of a problem."""

from typing import Protocol

from matplotlib.axes import Axes

from ..planning.arrays import Flags, Floats, Integers
from .maps.view import MapView
from .problems.graph import GraphView, suits_a_graph
from .problems.line import LineView
from .problems.plane import PlaneView
from .problems.states import States
from .scales import Scale
from .style import Place
from .subjects import Known


class View(Protocol):
    """Draws tables that are indexed by state, and returns the first axes that it drew on."""

    @property
    def shown(self) -> Integers:
        """The states that it shows."""

    def inches(self, figure: str) -> tuple[float, float]:
        """A size for the figure "values", "both" (with a policy), "policy" or "q"."""

    def numbers(
        self, place: Place, numbers: Floats, choices: Floats | None, scale: Scale, bar: bool
    ) -> Axes: ...

    def policy(self, place: Place, chances: Floats, stochastic: bool) -> Axes: ...

    def q(self, place: Place, q: Floats, best: Flags, bar: bool) -> Axes: ...


def view_of(known: Known) -> View:
    """The map if there is one, and otherwise the clearest of a plane, a graph and a line."""
    if known.layout:
        return MapView(known.layout, known.exit_rewards)
    states = States(known)
    if plane := states.plane():
        return PlaneView(states, plane)
    return GraphView(states) if suits_a_graph(states) else LineView(states)

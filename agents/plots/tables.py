"""Values, q, policies and visits, on the map or on whatever else suits the problem.

Each figure takes a `Solution` or an agent, or else a source followed by arrays.
"""

import io
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from gridworld_env.sources import Source

from ..layout import grid_layout
from ..planning import Solution
from . import style
from .maps.rules import draw_world
from .problems.graph import GraphView
from .problems.states import States
from .scales import CountScale, Scale, ValueScale
from .subjects import Known, Subject, best_of, known_of
from .views import View, view_of


def values(
    subject: Subject,
    values: ArrayLike | None = None,
    policy: Any = None,
    *,
    ax: Axes | None = None,
    title: str | None = None,
    colorbar: bool = True,
) -> Axes:
    """The value of each state, and its best actions."""
    known = known_of(subject).with_table("values", values).with_policy(policy)
    view = view_of(known)
    return draw_values(
        known, view, ax or style.new_figure(*inches_for(known, view)), title, colorbar
    )


def q_values(
    subject: Subject,
    q: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    title: str | None = None,
    colorbar: bool = True,
) -> Axes:
    """q(s, a) for each action, with the best marked."""
    known = known_of(subject).with_table("q", q)
    assert known.q is not None
    view = view_of(known)
    place = ax or style.new_figure(*view.inches("q"))
    first = view.q(place, known.q, best_of(known.q) if known.best is None else known.best, colorbar)
    return style.entitle(place, first, title, known.titled("q-values"))


def policy(
    subject: Subject, policy: Any = None, *, ax: Axes | None = None, title: str | None = None
) -> Axes:
    """The actions taken in each state, and for a stochastic policy their chances."""
    known = known_of(subject).with_policy(policy)
    chances = known.choices if known.chances is None else known.chances
    if chances is None:
        raise TypeError("there is no `policy` to draw; pass one as well")
    stochastic = known.chances is not None and not np.isin(chances, (0, 1)).all()
    view = view_of(known)
    place = ax or style.new_figure(*view.inches("policy"))
    first = view.policy(place, chances, stochastic)
    what = "policy" + ", in percent" * any(text.get_gid() == "chance" for text in first.texts)
    default = known.titled(what) if policy is None else what.capitalize()
    return style.entitle(place, first, title, default)


def visits(
    subject: Subject,
    counts: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    title: str | None = None,
    colorbar: bool = True,
) -> Axes:
    """How many steps were taken from each state, on a logarithmic scale."""
    given = np.asarray(0 if counts is None else counts, np.float64)
    if not (valid := np.isfinite(given) & (given >= 0)).all():
        raise ValueError(f"visit counts must be finite and 0 or more, not {given[~valid][0]}")
    known = known_of(subject).with_table("counts", counts)
    view, totals = view_of(known), np.asarray(known.counts, np.float64)
    place = ax or style.new_figure(*view.inches("values"))
    first = view.numbers(place, totals, None, CountScale(totals[view.shown]), colorbar)
    return style.entitle(place, first, title, known.titled("visits"))


def graph(subject: Subject, *, ax: Axes | None = None, title: str | None = None) -> Axes:
    """The states and outcomes of a small MDP, with any values and policy of the subject."""
    known = known_of(subject)
    view = GraphView(States(known))
    place = ax or style.new_figure(*view.inches("both"))
    if known.values is not None:
        return draw_values(known, view, place, title, colorbar=False)
    return style.entitle(place, view.model(place), title, "States and outcomes")


def world(source: Source, *, ax: Axes | None = None, title: str | None = None) -> Axes:
    """The problem itself: a map with its rewards and rules, or a small MDP's graph."""
    layout = grid_layout(source)
    if layout is None:
        return graph(source, ax=ax, title=title)
    first = draw_world(layout, ax)
    height, width = layout.shape
    return style.entitle(first, first, title, f"A world of {width} by {height} cells")


def solution_png(solution: Solution) -> bytes | None:
    """The picture that a notebook shows for a solution, or None without a map or names."""
    known = known_of(solution)
    if known.layout is None and not isinstance(solution.mdp.state_names, tuple):
        return None
    view = view_of(known)
    figure = style.unlisted_figure(*inches_for(known, view))
    draw_values(known, view, figure, None, colorbar=True)
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=90, bbox_inches="tight")
    return file.getvalue()


def inches_for(known: Known, view: View) -> tuple[float, float]:
    return view.inches("values" if known.choices is None else "both")


def draw_values(
    known: Known,
    view: View,
    place: style.Place,
    title: str | None,
    colorbar: bool,
    scale: Scale | None = None,
) -> Axes:
    assert known.values is not None
    scale = scale or ValueScale(known.values[view.shown])
    first = view.numbers(place, known.values, known.choices, scale, colorbar)
    is_named = known.choices is None or known.title.startswith("{} ")
    what = "values" if is_named else "values and policy"
    return style.entitle(place, first, title, known.titled(what))

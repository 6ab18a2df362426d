"""A small MDP as a graph: a disc for each state, and an arrow for each outcome."""

import textwrap
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from gridworld_env import MDP

from ...planning.arrays import Flags, Floats
from .. import style
from ..marks import CellText, Points, fitting_share
from ..scales import Scale
from .line import LineView
from .states import States, short

CLEAR = 10, 36  # The states and the outcomes up to which a graph is the clearest picture.
LIMIT = 30, 150
RADIUS, SPACING = 0.5, 2.8
END = -1  # Where an episode ends in a state that otherwise goes on.
HEAD = np.array([0, -1 + 0.4j, -1 - 0.4j])
ALONG = np.linspace(0, 1, 121)


class Edge(NamedTuple):
    state: int
    action: int
    target: int
    chance: float
    reward: float


def suits_a_graph(states: States) -> bool:
    return states.mdp is not None and _fits(states.mdp, *CLEAR)


class GraphView:
    def __init__(self, states: States) -> None:
        if states.mdp is None:
            raise ValueError("a graph shows a transition table, and this environment has none")
        if not _fits(mdp := states.mdp, *LIMIT):
            raise ValueError(
                f"a graph can show {LIMIT[0]} states and {LIMIT[1]} outcomes, and this problem "
                f"has {mdp.n_states:,} and {len(mdp.next_states):,}"
            )
        self.states, self.shown, self.mdp, self.edges = states, states.shown, mdp, _edges(mdp)
        self.places = _places(self.edges, [*range(mdp.n_states)])
        self.curves = _curves(self.edges, self.places)
        points = np.concatenate([*self.curves, np.array(list(self.places.values()))])
        self.low = complex(points.real.min(), points.imag.min()) - (0.9 + 0.75j)
        self.size = complex(points.real.max(), points.imag.max()) + (0.9 + 0.75j) - self.low

    def inches(self, figure: str) -> tuple[float, float]:
        if figure == "q":
            return LineView(self.states).inches(figure)
        unit = min(1.1, 13 / self.size.real, 7.5 / self.size.imag)
        return max(unit * self.size.real, 6.5), unit * self.size.imag + 0.9

    def model(self, place: style.Place) -> Axes:
        return self._draw(place, {}, None, None)

    def numbers(
        self, place: style.Place, numbers: Floats, choices: Floats | None, scale: Scale, bar: bool
    ) -> Axes:
        texts = dict(zip(self.shown.tolist(), scale.texts(numbers[self.shown]), strict=True))
        return self._draw(place, texts, scale.colours(numbers), choices)

    def policy(self, place: style.Place, chances: Floats, stochastic: bool) -> Axes:
        if stochastic:
            return LineView(self.states).policy(place, chances, stochastic)
        return self._draw(place, {}, None, chances)

    def q(self, place: style.Place, q: Floats, best: Flags, bar: bool) -> Axes:
        return LineView(self.states).q(place, q, best, bar)

    def _draw(
        self,
        place: style.Place,
        texts: dict[int, str],
        fills: Floats | None,
        choices: Floats | None,
    ) -> Axes:
        (ax,), high = style.split(place, 1, 1), self.low + self.size
        ax.set(xlim=(self.low.real, high.real), ylim=(self.low.imag, high.imag), aspect="equal")
        ax.set(xticks=[], yticks=[], frame_on=False)
        key = "Arrows: action, chance, reward." + " Bold: the policy." * (choices is not None)
        ax.set_xlabel(key, color=style.FAINT, size=style.SMALL)
        for state, at in self.places.items():
            acts = state in self.shown
            fill = (
                style.RULES if not acts else style.FLOOR if fills is None else tuple(fills[state])
            )
            self._draw_state(ax, state, at, fill, texts.get(state, ""))
        taken = list(self.places.values())
        for edge, curve in zip(self.edges, self.curves, strict=True):
            is_bold = choices is not None and choices[edge.state, edge.action] > 0
            taken.append(self._draw_edge(ax, edge, curve, is_bold, np.array(taken)))
        return ax

    def _draw_state(self, ax: Axes, state: int, at: complex, fill: object, number: str) -> None:
        starts = self.mdp.start > 0
        is_start = state != END and starts[state] and starts.sum() < len(self.shown)
        rim = {
            "edgecolor": style.START if is_start else style.WALL,
            "linewidth": 1.3 + 2 * is_start,
        }
        ax.add_patch(Circle((at.real, at.imag), RADIUS, facecolor=fill, zorder=3, **rim))
        name = "end" if state == END else short(self.mdp.state_name(state))
        lines = textwrap.wrap(name, max(8, len(name) // 2 + 3), break_on_hyphens=False) or [""]
        share = fitting_share(lines, 1.45 * RADIUS, 0.24 if len(lines) == 1 else 0.15)
        look = {"gid": "state", "weight": "bold", "zorder": 4, "va": "center"}
        ax.add_artist(CellText(at + 0.14j * bool(number), "\n".join(lines), share, **look))
        if number:
            share = fitting_share([number], 1.4 * RADIUS, 0.22)
            number = number.replace("-", "−")
            ax.add_artist(CellText(at - 0.2j, number, share, gid="value", zorder=4))

    def _draw_edge(
        self, ax: Axes, edge: Edge, curve: Points, is_bold: bool, taken: Points
    ) -> complex:
        """Returns the place of its label, which keeps clear of the places `taken`."""
        colour = style.DARK_SERIES[edge.action % len(style.DARK_SERIES)]
        shaft = curve[(abs(curve - curve[-1]) > 0.15) | (np.arange(len(curve)) < len(curve) / 2)]
        look: Any = {"color": colour, "gid": "best outcome" if is_bold else "outcome"}
        ax.plot(shaft.real, shaft.imag, linewidth=2.8 if is_bold else 1.1, **look)
        head = curve[-1] + (0.24 if is_bold else 0.19) * np.sign(curve[-1] - shaft[-1]) * HEAD
        ax.fill(head.real, head.imag, color=colour, linewidth=0)
        middle = len(curve) // 2
        options = curve[
            np.argsort(abs(np.arange(len(curve)) - middle), kind="stable")[: middle + middle // 3]
        ]
        apart = options[:, None] - taken
        room = np.maximum(abs(apart.real) / 1.1, abs(apart.imag) / 0.55).min(axis=1)
        at = complex(options[np.minimum(room, 1).argmax()])
        reward = f"{edge.reward:+.3g}".replace("-", "−") if edge.reward else "0"
        text = f"{self.states.actions.texts[edge.action]}\n{edge.chance:.3g}, {reward}"
        paper = {"boxstyle": "round,pad=0.1", "color": "white", "alpha": 0.9}
        look = {"color": colour, "bbox": paper, "weight": "bold" if is_bold else "normal"}
        ax.add_artist(CellText(at, text, 0.18, gid="outcome", va="center", zorder=2.5, **look))
        return at


def _fits(mdp: MDP, states: int, outcomes: int) -> bool:
    return mdp.n_states <= states and len(mdp.next_states) <= outcomes


def _edges(mdp: MDP) -> list[Edge]:
    acts = np.asarray(mdp.available.any(axis=1))
    return [
        Edge(state, action, END if ended and acts[target] else target, chance, reward)
        for state, action in np.argwhere(mdp.available).tolist()
        for chance, target, reward, ended in mdp.outcomes(state, action)
    ]


def _places(edges: list[Edge], states: list[int]) -> dict[int, complex]:
    """A chain lies in a row, and any other graph on a ring."""
    states = states + [END] * any(edge.target == END for edge in edges)
    count = len(states)
    if all(abs(states.index(edge.target) - edge.state) <= 1 for edge in edges):
        return {state: complex(SPACING * place) for place, state in enumerate(states)}
    ring = -np.exp(-2j * np.pi * np.arange(count) / count) * SPACING / (2 * np.sin(np.pi / count))
    return dict(zip(states, (1.7 * ring.real + 1.1j * ring.imag).tolist(), strict=True))


def _curves(edges: list[Edge], places: dict[int, complex]) -> list[Points]:
    """The points of each arrow. Those between the same two states bend ever further out."""
    centre, is_row = np.mean(list(places.values())), not any(at.imag for at in places.values())
    totals, drawn = Counter((edge.state, edge.target) for edge in edges), Counter[object]()
    curves = []
    for edge in edges:
        pair, tail, tip = (edge.state, edge.target), places[edge.state], places[edge.target]
        rank = drawn[pair]
        drawn[pair] += 1
        if tail == tip:
            outward = 1j if is_row else (tail - centre) / abs(tail - centre)
            turn = np.pi if is_row and totals[pair] == 2 else min(1.3, 5 / totals[pair])
            way = outward * np.exp(1j * turn * (rank - (totals[pair] - 1) / 2 * (turn < np.pi)))
            curve = tail + 2.7 * way * np.sin(np.pi * ALONG) * np.exp(1.3j * (ALONG - 0.5)) / 2
        else:
            is_alone = totals[pair] == 1 and not totals[edge.target, edge.state]
            bulge = 0.0 if is_alone else 0.36 + 0.6 * rank
            aside = 1j * (tip - tail) / abs(tip - tail) * bulge
            curve = tail + (tip - tail) * ALONG + 4 * aside * ALONG * (1 - ALONG)
        curves.append(curve[np.minimum(abs(curve - tail), abs(curve - tip)) > RADIUS])
    return curves

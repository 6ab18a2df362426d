"""The states and actions of a problem without a map, by name. This loads no Matplotlib."""

import math
from collections.abc import Sequence
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from gridworld_env import MDP

from ...planning.arrays import Floats, Integers
from ..subjects import Known

LONGEST_NAME = 24
MOST_PANELS = 4
EMPTIEST = 20  # The cells of a plane for each state on it.
ORDINALS = "first", "second", "third"


class States:
    """Those in which one can act or, where no table says which they are, in which an agent has."""

    def __init__(self, known: Known) -> None:
        self.mdp = mdp = known.mdp
        if mdp:
            self.available, self.shown = mdp.available, np.flatnonzero(mdp.available.any(axis=1))
            self.names: list[Any] = [mdp.state_names[state] for state in self.shown.tolist()]
            self.actions = Labels(mdp.action_names, mdp.action_axis or "action")
        else:
            self.available = np.ones(known.shape, bool)
            seen = known.counts if known.counts is not None and known.counts.any() else None
            self.shown = np.arange(known.shape[0]) if seen is None else np.flatnonzero(seen)
            self.names = [_plain(known.names.observation(state)) for state in self.shown.tolist()]
            self.actions = Labels(range(known.shape[1]), "action")
        self.titles = mdp.state_axes if mdp else None
        if mdp and mdp.grid_shape:
            self.names, self.titles = [(y, x) for x, y in self.names], ("y", "x")
        self.has_amounts = bool(mdp and mdp.action_axis) and self.actions.are_numbers

    def line(self) -> "Labels":
        """All the states along one axis."""
        is_titled = self.titles and len(self.titles) == 1
        return Labels(self.names, self.titles[0] if self.titles and is_titled else "state")

    def plane(self) -> "Plane | None":
        """The states on two axes, if their names fill a fair share of a few tables."""
        if {len(name) if isinstance(name, tuple) else 0 for name in self.names} not in ({2}, {3}):
            return None
        sizes = [len(set(part)) for part in zip(*self.names, strict=True)]
        fits = math.prod(sizes[2:]) <= MOST_PANELS and math.prod(sizes) <= EMPTIEST * len(
            self.names
        )
        return Plane(self.shown, self.names, self.titles) if fits else None


class Labels:
    """Names along an axis. Numbers lie at their values, and others at 0, 1, 2..."""

    def __init__(self, names: Sequence[Any], title: str) -> None:
        self.names, self.title = names, title
        self.are_numbers = all(isinstance(n, Real) and not isinstance(n, bool) for n in names)
        self.places: Floats = np.array(names if self.are_numbers else range(len(names)), np.float64)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def texts(self) -> list[str]:
        return [short(f"{name:g}" if isinstance(name, float) else str(name)) for name in self.names]


class Plane:
    """States whose names are pairs or triples: the first part runs up, the second across, and the
    third chooses a panel. `row`, `column` and `panel` hold the place of each state that is `shown`.
    """

    def __init__(self, shown: Integers, names: list[Any], titles: Sequence[str] | None) -> None:
        titles = titles or [f"{ordinal} part of the state" for ordinal in ORDINALS]
        parts = list(zip(*names, strict=True))
        axes = [Labels(_in_order(part), title) for part, title in zip(parts, titles, strict=False)]
        numbers = [{name: place for place, name in enumerate(axis.names)} for axis in axes]
        self.shown, (self.up, self.across, *third) = shown, axes
        self.row, self.column, *panel = (
            np.array([number[name] for name in part])
            for number, part in zip(numbers, parts, strict=True)
        )
        self.panel = panel[0] if panel else np.zeros_like(self.row)
        self.shape = len(self.up), len(self.across)
        self.headings = [
            f"{axis.title}: {('no', 'yes')[name] if isinstance(name, bool) else text}"
            for axis in third
            for name, text in zip(axis.names, axis.texts, strict=True)
        ] or [""]


def plane_of(mdp: MDP) -> Plane | None:
    return States(Known(mdp)).plane() if mdp.state_names != range(mdp.n_states) else None


def _in_order(part: tuple[Any, ...]) -> list[Any]:
    names = list(dict.fromkeys(part))
    return sorted(names) if all(isinstance(name, Real) for name in names) else names


def short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= LONGEST_NAME else text[: LONGEST_NAME - 1] + "…"


def _plain(observation: Any) -> Any:
    parts = list(observation.values()) if isinstance(observation, dict) else observation
    flat = np.hstack([np.ravel(part) for part in parts]) if np.iterable(parts) else np.ravel(parts)
    return flat.item() if flat.size == 1 else tuple(flat.tolist())

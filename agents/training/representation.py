"""Reads the settings `features` and `hidden`, and makes values to suit."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from ..layout import grid_layout
from ..parts.acting.mask import ActionMask
from ..parts.arrays import Floats, refuse_too_many
from ..parts.values.network import Network, PairNetwork
from ..parts.values.tables import Table, Values
from .settings import Kind, whole_number
from .spaces import (
    Encoded,
    Numbering,
    Observations,
    Vectors,
    finite_observations,
    is_encoded,
    is_finite,
)

KINDS_OF_FEATURES = 'an (S, d) or (S, A, d) array, a function of the observation, or "coordinates"'


def widths(value: ArrayLike, name: str) -> list[int]:
    """A check for the width of one layer, or for several widths."""
    listed: list[object] = (
        list(value) if isinstance(value, Iterable) and np.ndim(value) == 1 else []
    )
    # A list, because a tuple would be compiled in, and each new one would compile again.
    return [whole_number(1)(width, f"each width in {name}") for width in listed or [value]]


class Representation:
    """A table, or a network over `features`, which is linear unless it has `hidden` layers.

    Attributes:
        features: (S, d) or (S, A, d); with d = 0 for one-hot inputs; None for a table.
        kind: which defaults suit it.
    """

    def __init__(self, env: gym.Env[Any, Any], features: Any, hidden: ArrayLike | None) -> None:
        self.hidden = [] if hidden is None else widths(hidden, "hidden")
        self.features: Floats | None = None
        if callable(features) and _needs_two(features):
            raise TypeError(
                "features takes only the observation, and may give a row for each action"
            )
        space, n_actions = env.observation_space, Numbering(env.action_space, "action").size
        computed = bool(self.hidden) or features is not None
        self.observations: Observations
        is_listed = not (features is None or callable(features))  # As a row for each state.
        is_numbered = not computed or is_encoded(env) or (is_listed and is_finite(space))
        if isinstance(space, gym.spaces.Box) and not is_numbered:
            if is_listed:
                raise ValueError(
                    f"the states of {space} cannot be listed: features must be a function"
                )
            self.observations = Vectors(space, n_actions, features)
            if features and np.shape(features(self.observations.origin))[:-1] == (n_actions,):
                raise ValueError(
                    "features for each action need a list of the states: for a Box give one flat "
                    "vector, for which each action has its own weights"
                )
            self.features = np.zeros((0, self.observations.n_features))
        else:
            self.observations = finite_observations(env)
            if computed:
                self.features = _listed(features, env, self.observations, n_actions)
        self.kind: Kind = "network" if self.hidden else "linear" if computed else "table"
        if self.features is not None:
            self.features.flags.writeable = False
            overlap = (np.count_nonzero(self.features, axis=-1) > 1).any()
            if overlap or (self.hidden and self.features.size) or not self.observations.is_finite:
                self.kind = "shared"

    @property
    def is_binary(self) -> bool:
        """Whether each weight is either wholly in use or not, as replacing traces need."""
        if self.hidden or not self.observations.is_finite:
            return False
        return self.features is None or bool(np.isin(self.features, (0, 1)).all())

    def make(
        self,
        mask: ActionMask | None,
        start: float,
        normalize: bool,
        rng: Callable[[], np.random.Generator],
    ) -> Values:
        """Values for each action of the `mask`, or without one for each state."""
        features, of_states = self.features, mask is None
        mask = mask or ActionMask(self.observations.size, 1)
        values: Values
        if features is None:
            values = Table(mask, start)
        else:
            kind = PairNetwork if features.ndim == 3 and not of_states else Network
            if features.ndim == 3:
                features = (
                    features.mean(1) if of_states else features.reshape(-1, features.shape[2])
                )
                features.flags.writeable = False
            values = kind(mask, features, self.hidden, start, normalize)
            if self.hidden:
                values.randomize(rng())
        values.of_states, values.encode = of_states, self.observations.as_state
        return values


def _needs_two(function: object) -> bool:
    return inspect.isfunction(function) and (
        function.__code__.co_argcount - len(function.__defaults__ or ()) == 2
    )


def _listed(given: object, env: gym.Env[Any, Any], states: Numbering, n_actions: int) -> Floats:
    """The features of each state."""
    if given is None:
        if not isinstance(states, Encoded) or states.encoding.kind == "one_hot":
            return np.zeros((states.size, 0))
        states.vectors = Vectors(states.box, n_actions)  # type: ignore[arg-type]
        return np.asarray(states.decode(np.arange(states.size)) / states.vectors.bounds)
    if isinstance(given, str):
        if given != "coordinates":
            raise ValueError(f"features must be {KINDS_OF_FEATURES}, not {given!r}")
        return _coordinates(env, states)
    if callable(given):
        refuse_too_many(states.size * np.size(given(states.decode(0))), "a table of these features")
        given = [np.atleast_1d(given(states.decode(state))) for state in range(states.size)]
    try:
        table = np.array(given, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"features must be {KINDS_OF_FEATURES}: {error}") from None
    if table.shape[:-1] not in ((states.size,), (states.size, n_actions)) or not table.size:
        raise ValueError(
            f"features must have the shape ({states.size}, d) or ({states.size}, {n_actions}, d), "
            f"not {table.shape}"
        )
    if not np.isfinite(table).all():
        raise ValueError(
            f"the features of state {np.argwhere(~np.isfinite(table))[0, 0]} are not finite"
        )
    return table


def _coordinates(env: gym.Env[Any, Any], states: Numbering) -> Floats:
    """Each state's place along each axis, from 0 to 1, and then a constant 1."""
    index, mdp = np.arange(states.size), getattr(env.unwrapped, "mdp", None)
    if layout := grid_layout(env):
        row, column = np.divmod(index, layout.shape[1])
        places = np.stack([column, -row], axis=1)
    elif mdp is not None:
        places = mdp.coordinates()
    elif len(states.sizes) > 1:
        places = np.stack(np.unravel_index(index, states.sizes), axis=1)
    else:
        raise ValueError('features="coordinates" needs a grid, or states that lie along axes')
    places = places - places.min(axis=0)
    return np.column_stack([places / np.maximum(places.max(axis=0), 1e-300), np.ones(states.size)])

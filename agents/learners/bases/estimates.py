"""The settings that several bases share, and the values and traces that those call for."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...parts.acting.mask import ActionMask
from ...parts.schedules import Rate, Schedule, checked_rate
from ...parts.values.tables import Values
from ...parts.values.traces import Traces
from ...training.agent import Agent, Settings
from ...training.representation import widths
from ...training.settings import Default, Kind, Setting, flag, number, one_of, optional, under


class StepSize(Setting[Rate]):
    """A number or a schedule. For a table it is a fraction of the way to the target."""

    def checked(self, value: object, kind: Kind) -> Rate:
        return checked_rate(self.name, under(kind, value), 1 if kind == "table" else math.inf)


def _probability(value: object, name: str) -> Rate:
    return checked_rate(name, float(value) if isinstance(value, bool) else value, 1)


LEARNING_RATE = StepSize(0.1, help="The step size α: a number or a schedule.")
FEATURES = Setting[Any](
    None,
    fixed=True,
    help="What describes a state: an (S, d) or (S, A, d) array, a function of the observation, or "
    '"coordinates". Without `hidden`, the estimates are linear in them.',
)
HIDDEN = Setting(
    None,
    optional(widths),
    fixed=True,
    help="The width of a network's hidden layer, or a list with the width of each.",
)
ONE_HIDDEN_LAYER = Setting(32, widths, fixed=True, help=HIDDEN.help)
NORMALIZE = Setting(
    Default(False, linear=True, network=True),
    flag,
    fixed=True,
    help="With features or a network, whether α is the fraction of the way that an estimate moves, "
    "whatever the scale of rewards and features. It is on unless `learning_rate` is given, which "
    "then multiplies the plain gradient.",
)
INITIAL_VALUE = Setting(0.0, number(), fixed=True, help="Where every estimate starts.")
TRACE_DECAY = Setting(0.0, number(0, 1), help="λ, from 0 (one step) to 1 (like Monte Carlo).")
TRACES = Setting(
    "replacing",
    one_of("replacing", "accumulating"),
    fixed=True,
    help='Whether a visit resets its trace ("replacing"), or adds to it ("accumulating"). Only the '
    "second is defined for networks and for features other than 0 and 1, where it is the default.",
)
SCOUTING = Setting(
    0.0,
    _probability,
    help="The probability that a scout takes over, as an episode begins and after each 15 steps of "
    "the rule's own, and walks to a state and action that has seldom been tried.",
)


def is_changed(name: str, values: Settings, given: Settings) -> bool:
    """Whether a setting is given anything but the schedule that it has already."""
    return name in given and not (
        isinstance(values[name], Schedule) and values[name] == given[name]
    )


def in_the_books_units(values: Settings, given: Settings) -> Settings:
    """`values` and then `given`, where a `learning_rate` multiplies the plain gradient."""
    is_plain = is_changed("learning_rate", values, given) and "normalize" in values
    return values | ({"normalize": False} if is_plain else {}) | given


def new_values(agent: Agent, mask: ActionMask | None) -> Values:
    """Values for each action of the `mask`, or without one for each state, as the settings ask."""
    start, normalize = agent._setting("initial_value"), agent._setting("normalize")
    return agent._representation.make(mask, start or 0.0, normalize is not False, lambda: agent.rng)


def fit_traces(agent: Agent, values: Values) -> None:
    """Give `agent` the traces that its `trace_decay` calls for, if any."""
    if not agent._setting("trace_decay"):
        agent._traces = None
    elif agent._traces is None:
        replacing = agent._setting("traces") == "replacing"
        if replacing and not agent._representation.is_binary:
            raise ValueError('traces="replacing" needs a table, or features that are 0 or 1')
        agent._traces = Traces(values, replacing)


def assign(values: Values, name: str, table: ArrayLike, shape: tuple[int, ...]) -> None:
    """Copy a table that a user has assigned."""
    if np.shape(table) != shape:
        raise ValueError(f"{name} must have shape {shape}, not {np.shape(table)}")
    values.assign(np.asarray(table, np.float64).reshape(shape[0], -1))

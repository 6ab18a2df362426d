"""Outcomes that are listed by name: in columns, in `table[state][action]`, or by rules."""

import reprlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .names import ordered
from .outcomes import check_size, vector

MAX_STATES = 1_000_000
OUTCOMES_PER_STATE = 20  # On average, at the limit of states.
FORM = "(probability, next state, reward, terminated)"

FLAGS = {False: False, True: True}  # 0 and 1 are found here too, and nothing else is.


def read_columns(
    states: Iterable[Hashable],
    actions: Iterable[Hashable],
    next_states: Iterable[Hashable],
    probabilities: ArrayLike,
    rewards: ArrayLike,
    terminated: ArrayLike | None = None,
    reward_noise: ArrayLike | None = None,
    state_names: Sequence[Hashable] | None = None,
    action_names: Sequence[Hashable] | None = None,
) -> dict[str, Any]:
    """The arguments of `MDP`, from columns that have an entry for each outcome."""
    states, actions, next_states = map(_listed, (states, actions, next_states))
    columns = {
        "probabilities": vector("probabilities", probabilities, np.float64),
        "rewards": vector("rewards", rewards, np.float64),
        "terminated": np.zeros(len(states), bool) if terminated is None else terminated,
    }
    if np.ndim(reward_noise):  # type: ignore[arg-type]
        columns["reward_noise"] = np.asarray(reward_noise)
    for name, column in {"actions": actions, "next_states": next_states, **columns}.items():
        if (length := len(column)) != len(states):  # type: ignore[arg-type]
            raise ValueError(f"{name} has {length} entries, but there are {len(states)} outcomes")
    if not states:
        raise ValueError("no action is available in any state: there are no transitions")

    state_names = state_names or ordered(chain.from_iterable(zip(states, next_states, strict=True)))
    action_names = action_names or ordered(actions)
    if any(name != name for name in chain(state_names, action_names)):
        raise ValueError("a state, action or next state is NaN; each must have a name")
    n_states, n_actions = len(state_names), len(action_names)
    check_size(n_states, n_actions)
    row = _indices(states, state_names) * n_actions + _indices(actions, action_names)
    order = row.argsort(kind="stable")
    return {
        "offsets": np.r_[0, np.bincount(row, minlength=n_states * n_actions).cumsum()],
        "next_states": _indices(next_states, state_names)[order],
        "reward_noise": reward_noise,
        **{name: np.asarray(column)[order] for name, column in columns.items()},
        "n_actions": n_actions,
        "state_names": state_names,
        "action_names": action_names,
    }


def _listed(column: Any) -> list[Hashable]:
    return column.tolist() if hasattr(column, "tolist") else list(column)


def _indices(names: list[Hashable], in_order: Sequence[Hashable]) -> NDArray[np.int64]:
    index_of = {name: index for index, name in enumerate(in_order)}
    return np.fromiter(map(index_of.__getitem__, names), np.int64, len(names))


class Listing:
    """Outcomes as they are met. A state's choices map each action to its list of outcomes."""

    def __init__(self) -> None:
        self.actions: dict[Hashable, None] = {}
        self.rows: list[tuple[Any, ...]] = []

    def add(self, state: Hashable, choices: Any) -> None:
        place: tuple[Hashable, ...] = (state,)
        add_row = self.rows.append
        try:
            for action, outcomes in _items(choices):
                place = state, action
                self.actions[action] = None
                for outcome in outcomes:
                    chance, next_state, reward, ends, *noise = outcome
                    hash(next_state)
                    next_state = state if next_state is None and ends else next_state
                    # The sums refuse text, and cost less than asking each value's type.
                    row = state, action, next_state, chance + 0.0, reward + 0.0, FLAGS[ends]
                    add_row((*row, _noise(*noise) if noise else 0.0))
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(
                f"cannot read P{''.join(f'[{name!r}]' for name in place)} ({error!r}): a state "
                f"needs its actions, and each action a list of {FORM}, as in "
                f"{{'go': [(1.0, 'away', -1, False)]}}; this state has {reprlib.repr(choices)}"
            ) from error

    def arguments(
        self, states: Sequence[Hashable], actions: Sequence[Hashable] | None, reward_noise: Any
    ) -> dict[str, Any]:
        """The arguments of `MDP`."""
        if not self.rows:
            raise ValueError("no action is available in any state: the table has no outcomes")
        *columns, noise = ([row[i] for row in self.rows] for i in range(7))
        if reward_noise is None:
            reward_noise = noise
        elif any(noise):
            raise ValueError("reward_noise is given twice: as a keyword, and in the outcomes")
        names: Any = {"state_names": states, "action_names": actions or ordered(self.actions)}
        return read_columns(*columns, reward_noise, **names)  # type: ignore[call-arg]


def _noise(deviation: float) -> float:
    return deviation + 0.0


def _items(entries: Any) -> Iterable[tuple[Any, Any]]:
    if entries is None:
        return ()
    return entries.items() if hasattr(entries, "items") else enumerate(entries)


def read_table(
    table: Any, reward_noise: Any, states: range | None = None, actions: range | None = None
) -> dict[str, Any]:
    """The arguments of `MDP`, from a table of dicts or lists, within the given spaces if any."""
    if isinstance(table, str) or not isinstance(table, Iterable):
        raise TypeError(f"a table is a dict or a list, with an entry for each state, not {table!r}")
    listing, listed = Listing(), dict(_items(table))
    for state, choices in listed.items():
        listing.add(state, choices)
    is_indexed = states or set(listed) == set(range(len(listed)))
    for place, row in enumerate(listing.rows):
        state, action, next_state, chance, _, ends, _ = row
        if next_state in listed:
            continue
        if chance and not ends:
            raise ValueError(
                f"P[{state!r}][{action!r}] leads to {next_state!r}, which the table does not "
                f"list. If episodes end there, add {next_state!r}: {{}}"
            )
        if not chance or (is_indexed and next_state == -1):  # A state -1 would renumber the rest.
            listing.rows[place] = state, action, state, *row[3:]
    met = ordered([*listed, *(row[2] for row in listing.rows)])
    for kind, names, space in (("state", met, states), ("action", listing.actions, actions)):
        if space and (outside := [name for name in names if name not in space]):
            raise ValueError(
                f"P has the {kind} {outside[0]!r}, but the environment's are {space[0]} to "
                f"{space[-1]}"
            )
    return listing.arguments(states or met, actions, reward_noise)


def read_rules(
    outcomes: Callable[[Any], Any], start: Any, reward_noise: Any, max_states: int
) -> dict[str, Any]:
    """The arguments of `MDP`, from a search of the states that can be reached from `start`."""
    if not isinstance(start, Hashable | Mapping):
        raise TypeError(f"start must be a state, or a dict of states and chances, not {start!r}")
    waiting = list(start) if isinstance(start, Mapping) else [start]
    met, expanded = dict.fromkeys(waiting), set(waiting)
    listing = Listing()
    rows = listing.rows
    for state in waiting:  # It grows as states are found.
        first = len(rows)
        listing.add(state, outcomes(state))
        rows[first:] = [row for row in rows[first:] if row[3]]
        for _, _, next_state, _, _, ends, _ in rows[first:]:
            met[next_state] = None
            # Nothing follows an end, and the rules may not even make sense beyond it.
            if not ends and next_state not in expanded:
                expanded.add(next_state)
                waiting.append(next_state)
        if len(met) > max_states or len(rows) > OUTCOMES_PER_STATE * max(max_states, MAX_STATES):
            raise ValueError(_too_large(met, len(rows), max_states))
    return listing.arguments(ordered(met), None, reward_noise)


def _too_large(met: dict[Hashable, None], n_outcomes: int, max_states: int) -> str:
    last = next(reversed(met))
    parts = last if isinstance(last, tuple) else (last,)
    is_inexact = any(isinstance(part, Real) and part % 1 for part in parts)
    return (
        f"the rules reach {len(met):,} states and {n_outcomes:,} outcomes, and go on past "
        f"{reprlib.repr(last)}. The limit is {max_states:,} states, with "
        f"{OUTCOMES_PER_STATE * max(max_states, MAX_STATES):,} outcomes. If the problem is "
        f"endless, {'round and ' if is_inexact else ''}bound its states; otherwise raise max_states"
    )


def check_outcomes(parameter: str, n_outcomes: int) -> None:
    """Refuse, before it is built, a problem that `parameter` makes too large."""
    if n_outcomes > (limit := OUTCOMES_PER_STATE * MAX_STATES):
        raise ValueError(
            f"{parameter} is too large: it gives {n_outcomes:,} outcomes; the limit is {limit:,}"
        )

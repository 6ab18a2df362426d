"""A list of transitions by name: the spellings of its columns, and its rows put in order."""

import re
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .names import ordered
from .outcomes import vector

MAX_PAIRS = 200_000_000
SPELLINGS = {
    "state": (
        "state stateid s st s0 from fromstate statefrom source sourcestate src origin start "
        "startstate current currentstate thisstate oldstate prevstate previousstate obs "
        "observation idstatefrom statet initialstate"
    ),
    "action": (
        "action actionid a at act move decision choice control u idaction actiont actiontaken"
    ),
    "next_state": (
        "nextstate next nexts snext statenext ns sp s' s'' sprime stateprime state' s1 s2 st1 "
        "statet1 state2 to tostate stateto target targetstate dest destination dst endstate "
        "destinationstate newstate successor successorstate resultingstate resultstate nextobs "
        "nextobservation idstateto finalstate nextstateid"
    ),
    "probability": (
        "probability p pr prob proba chance transitionprobability transitionprob transprob "
        "likelihood ps'sa pspsa tsas' psas' ps'rsa"
    ),
    "reward": ("reward r rt rt1 rew payoff immediatereward expectedreward meanreward rsas' rsa rs"),
    "terminated": (
        "terminated done terminal terminates isterminal isdone ends ended end final isfinal "
        "isterminated terminalstate absorbing"
    ),
    "reward_noise": "rewardnoise noise rewardstd rewardsd std sd sigma",
    "cost": "cost",
}
_ROLES = {word: role for role, words in SPELLINGS.items() for word in words.split()}


def role(heading: str) -> str | None:
    """The key of `SPELLINGS` that a heading means, whatever its case, spacing or plural."""
    if heading.strip() == "T":  # The book's T(s, a, s'). In lower case, it is a log's time.
        return "probability"
    primed = re.sub("[\N{PRIME}\N{RIGHT SINGLE QUOTATION MARK}`]", "'", heading.casefold())
    word = "sp" if primed.strip() == "s_" else re.sub(r"[^\w']|_", "", primed)
    return _ROLES.get(word) or _ROLES.get(re.sub("(?<=...)s$", "", re.sub("ies$", "y", word)))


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
    state_of = {name: index for index, name in enumerate(state_names)}
    action_of = {name: index for index, name in enumerate(action_names)}
    row = _indices(states, state_of) * n_actions + _indices(actions, action_of)
    order = row.argsort(kind="stable")
    return {
        "offsets": offsets_of(row, n_states * n_actions),
        "next_states": _indices(next_states, state_of)[order],
        "reward_noise": reward_noise,
        **{name: np.asarray(column)[order] for name, column in columns.items()},
        "n_actions": n_actions,
        "state_names": state_names,
        "action_names": action_names,
    }


def check_size(n_states: int, n_actions: int) -> None:
    """Refuse a problem whose q table, which has a place for every pair, would not fit."""
    if n_states * n_actions > MAX_PAIRS:
        raise ValueError(
            f"{n_states:,} states with {n_actions:,} different actions are past the limit of "
            f"{MAX_PAIRS:,} pairs; give the actions of different states the same names, such as "
            "0, 1 and 2"
        )


def offsets_of(row: NDArray[Any], n_rows: int) -> NDArray[np.int64]:
    """Where each row begins once the outcomes, each in the given row, are sorted."""
    return np.concatenate([[0], np.bincount(row, minlength=n_rows).cumsum()])


def _listed(column: Any) -> list[Hashable]:
    return column.tolist() if hasattr(column, "tolist") else list(column)


def _indices(names: list[Hashable], index_of: dict[Hashable, int]) -> NDArray[np.int64]:
    return np.fromiter(map(index_of.__getitem__, names), np.int64, len(names))

"""An MDP counted from a log: P(s' | s, a) = N(s, a, s') / N(s, a)."""

import re
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gridworld_env import MDP
from gridworld_env.mdp.names import is_missing, loosely, ordered, parse
from gridworld_env.sources import Source, discount

from ..parts.step import NO_ACTION
from ..planning.arrays import Integers
from .logs import Log
from .reading import Episodes, names_for, read_in_world, read_pieces
from .recorded import Recorded
from .recording import Recording

OUTCOME = ["state", "action", "next_state", "terminated"]
WORDS = r"\w{2,}([ -]+\w+)*\.?"


class CountedModel(NamedTuple):
    """An estimated MDP, and how many of the log's steps stand behind each action in each state."""

    mdp: MDP
    counts: Integers
    steps: int
    episodes: int


def estimate_mdp(log: Episodes, env: Source | None = None, *, gamma: float | None = None) -> MDP:
    """The MDP that a log shows. Only the actions that were seen in a state are available there.

    Args:
        log: a CSV file, a frame or a `Recorded`.
        env: the world, if there is one. The estimate then numbers states and actions as it does.
    """
    return count_model(log, env, gamma=gamma).mdp


def count_model(
    log: Episodes, env: Source | None = None, *, gamma: float | None = None
) -> CountedModel:
    """`estimate_mdp`, with the counts."""
    named: dict[str, Any] = {}
    if env is None and not isinstance(log, Recorded):
        found = _Found()
        outcomes, starts = _tally(read_pieces(log, found))
        _refuse_slips("state", found.states, outcomes["state"])
        _refuse_slips("action", found.actions, outcomes["action"])
        states, named["state_names"] = _renumbered(found.states, outcomes[["state", "next_state"]])
        actions, named["action_names"] = _renumbered(found.actions, outcomes[["action"]])
        for name, indices in (("state", states), ("next_state", states), ("action", actions)):
            outcomes[name] = indices[outcomes[name]]
        starts.index = pd.Index(states[starts.index])
        shape = len(states), len(actions)
    else:
        names = names_for(log, env)
        outcomes, starts = _tally(read_in_world(log, names))
        shape = names.n_states, names.n_actions
        if names.mdp:
            named = {"state_names": names.mdp.state_names, "action_names": names.mdp.action_names}
            gamma = discount(names.mdp.gamma, gamma)

    outcomes["row"] = outcomes["state"] * shape[1] + outcomes["action"]
    outcomes = outcomes.sort_values("row", kind="stable")
    rows, size = outcomes["row"].to_numpy(), shape[0] * shape[1]
    counts = np.bincount(rows, outcomes["count"], size).astype(np.int64)
    mdp = MDP(
        rows.searchsorted(np.arange(size + 1)),
        outcomes["next_state"],
        outcomes["count"] / counts[rows],
        outcomes["total"] / outcomes["count"],
        outcomes["terminated"],
        n_actions=shape[1],
        start=np.bincount(starts.index, starts, shape[0]) / starts.sum(),
        gamma=gamma,
        **named,
    )
    return CountedModel(mdp, counts.reshape(shape), int(counts.sum()), int(starts.sum()))


def _tally(pieces: Iterable[Recording]) -> tuple[pd.DataFrame, "pd.Series[int]"]:
    """Each outcome's count and total reward, and how many episodes began in each state."""
    if isinstance(pieces, Log) and pieces.columns & {"probability", "episode"} == {"probability"}:
        raise ValueError(
            f"{pieces.origin} has a column of probabilities, so it is a list of transitions, which "
            "MDP.from_file reads. If it is a log, call the actions' chances `chance`"
        )
    outcomes, starts, begins = [], [], True
    for steps in pieces:
        actions = np.where(steps.exit_steps, np.maximum(steps.actions, 0), steps.actions)
        steps.refuse(actions == NO_ACTION, lambda _: "the action is missing, and a model needs it")
        columns = steps.states, actions, steps.next_states, steps.terminated
        rows = pd.DataFrame(dict(zip(OUTCOME, columns, strict=True)))
        rows = rows.assign(count=1, total=steps.rewards)
        outcomes.append(rows.groupby(OUTCOME, sort=False, as_index=False).sum())
        starts.append(rows["state"][np.r_[begins, steps.last[:-1]]].value_counts())
        begins = steps.last[-1]
    in_all = pd.concat(outcomes).groupby(OUTCOME, sort=False, as_index=False).sum()
    return in_all, pd.concat(starts).groupby(level=0).sum()


class _Found:
    """The names in a log that has no world, each with a number for the time being."""

    def __init__(self) -> None:
        self.states: dict[Hashable, int] = {}
        self.actions: dict[Hashable, int] = {}

    def state(self, state: int) -> str:
        return str(list(self.states)[state])

    def read_state(self, text: str) -> int:
        if not text:
            raise ValueError("must be given on every row")
        return self.states.setdefault(_name(text), len(self.states))

    def read_action(self, text: str) -> int:
        return self.actions.setdefault(_name(text), len(self.actions))


def _name(text: str) -> Hashable:
    return parse(re.sub("^'(?=[-+=@])", "", text))  # That is how a log guards against formulas.


def _refuse_slips(kind: str, found: dict[Hashable, int], acting: "pd.Series[int]") -> None:
    """With no world to check them, a slip would make a new name and split an estimate in two."""
    used = set(acting)
    spellings: dict[str, str] = {}
    for name, number in found.items():
        if number in used and is_missing(name):  # As a next state, it ends the episode.
            raise ValueError(f"the log has the {kind} {name!r}, which stands for a missing value")
        # In a letter or a board such as "Kq..", case and spaces are meant.
        if isinstance(name, str) and re.fullmatch(WORDS, name):
            other = spellings.setdefault(loosely(name), name)
            if other != name:
                raise ValueError(
                    f"the log has the {kind}s {other!r} and {name!r}; if they are one, spell them "
                    "alike, and if not, give one a more different name"
                )


def _renumbered(found: dict[Hashable, int], uses: pd.DataFrame) -> tuple[Integers, list[Any]]:
    """The index that an MDP gives to each of these names, and the names in that order."""
    if not found:
        raise ValueError("the log names no action, and a model needs them")
    names = list(found)
    in_order = list(ordered([names[i] for i in pd.unique(uses.to_numpy().ravel())]))
    return np.argsort([found[name] for name in in_order]), in_order

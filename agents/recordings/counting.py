"""An MDP counted from a log: P(s' | s, a) = N(s, a, s') / N(s, a)."""

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gridworld_env import MDP
from gridworld_env.columns import role
from gridworld_env.mdp.names import lookalikes, ordered
from gridworld_env.sources import Source, discount

from ..parts.arrays import Integers
from ..parts.step import NO_ACTION
from .logs import NewNames
from .reading import Episodes, names_for, read_log
from .recorded import Recorded
from .steps import Recording

OUTCOME = ["state", "action", "next_state", "terminated"]
WORDS = r"\w{2,}([ -]+\w+)*\.?"  # In a letter or a board such as "Kq..", case and spaces are meant.


class CountedModel(NamedTuple):
    """An estimated MDP, and how many of the log's steps stand behind each action in each state."""

    mdp: MDP
    counts: Integers
    steps: int
    episodes: int


def estimate_mdp(log: Episodes, env: Source | None = None, *, gamma: float | None = None) -> MDP:
    """The MDP that a log shows. Only the actions that were seen in a state are available there.

    A state that the log merely stopped in is no exit. Every action stays there, and pays the
    lowest reward of any step that went on, or 0 if that is less, so no plan is drawn to it.

    Args:
        log: a CSV file, a frame or a `Recorded`.
        env: the world, if there is one. The estimate then numbers states and actions as it does.
    """
    return count_model(log, env, gamma=gamma).mdp


def count_model(
    log: Episodes, env: Source | None = None, *, gamma: float | None = None
) -> CountedModel:
    """`estimate_mdp`, with the counts."""
    names = NewNames() if env is None and not isinstance(log, Recorded) else names_for(log, env)
    pieces = read_log(log, names)
    if "probability" in map(role, pieces.headings) and "episode" not in pieces.columns:
        raise ValueError(
            f"{pieces.origin} has a column of probabilities, so it is a list of transitions, which "
            "MDP.from_file reads. If it is a log, call the actions' probabilities `chance`"
        )
    outcomes = count_outcomes(pieces)
    states: Sequence[Hashable]
    actions: Sequence[Hashable]
    if isinstance(names, NewNames):
        states = _renumber("state", names.states, outcomes, ["state", "next_state"])
        actions = _renumber("action", names.actions, outcomes, ["action"])
        if "terminated" not in pieces.columns:  # A state that is never left is then an end.
            was_cut = (outcomes["cuts"] == outcomes["count"]) & ("truncated" in pieces.columns)
            outcomes["terminated"] = ~outcomes["next_state"].isin(outcomes["state"]) & ~was_cut
    elif names.mdp:
        states, actions = names.mdp.state_names, names.mdp.action_names
        gamma = discount(names.mdp.gamma, gamma)
    else:
        states, actions = range(names.n_states), range(names.n_actions)

    table = pd.concat([outcomes, _waiting(outcomes, len(actions))])
    table["row"] = table["state"] * len(actions) + table["action"]
    table, size = table.sort_values("row", kind="stable"), len(states) * len(actions)
    starts = np.bincount(outcomes["state"], outcomes["starts"], len(states))
    mdp = MDP(
        table["row"].searchsorted(np.arange(size + 1)),
        table["next_state"],
        table["count"] / table.groupby("row")["count"].transform("sum").to_numpy(),
        table["total"] / table["count"],
        table["terminated"],
        n_actions=len(actions),
        start=starts / starts.sum(),
        gamma=gamma,
        state_names=states,
        action_names=actions,
    )
    counts = np.zeros(mdp.available.shape, np.int64)
    np.add.at(counts, (outcomes["state"], outcomes["action"]), outcomes["count"])
    return CountedModel(mdp, counts, int(counts.sum()), int(starts.sum()))


def count_outcomes(pieces: Iterable[Recording]) -> pd.DataFrame:
    """A row for each `OUTCOME`: its `count`, its `total` reward, and how many of its steps were
    `starts` of episodes or `cuts`."""
    sums, begins = [], True
    for steps in pieces:
        actions = np.where(steps.exit_steps, np.maximum(steps.actions, 0), steps.actions)
        steps.refuse(actions == NO_ACTION, lambda _: "the action is missing, and a model needs it")
        columns = steps.states, actions, steps.next_states, steps.terminated
        rows = pd.DataFrame(dict(zip(OUTCOME, columns, strict=True))).assign(
            count=1,
            total=steps.rewards,
            starts=np.r_[begins, steps.last[:-1]],
            cuts=steps.truncated,
        )
        sums.append(rows.groupby(OUTCOME, sort=False, as_index=False).sum())
        begins = steps.last[-1]
    return pd.concat(sums).groupby(OUTCOME, sort=False, as_index=False).sum()


def _waiting(outcomes: pd.DataFrame, n_actions: int) -> pd.DataFrame:
    """An outcome for every action in each state that the log merely stopped in."""
    onward = outcomes[~outcomes["terminated"]]
    stops = np.setdiff1d(onward["next_state"], outcomes["state"]).repeat(n_actions)
    worst = np.min((onward["total"] / onward["count"]).to_numpy(), initial=0)
    columns = stops, np.arange(len(stops)) % n_actions, stops, False
    return pd.DataFrame(dict(zip(OUTCOME, columns, strict=True))).assign(count=1, total=worst)


def _renumber(
    kind: str, found: dict[Hashable, int], outcomes: pd.DataFrame, columns: list[str]
) -> list[Hashable]:
    """The names in the order of an MDP's indices, which replace their numbers in `outcomes`."""
    if not (names := list(found)):
        raise ValueError("the log names no action, and a model needs them")
    # With no world to check them, a slip would make a new name and split an estimate in two.
    for name, other in lookalikes(name for name in names if re.fullmatch(WORDS, str(name))):
        raise ValueError(
            f"the log has the {kind}s {other!r} and {name!r}; if they are one, spell them alike, "
            "and if not, give one a more different name"
        )
    numbers = outcomes[columns].to_numpy()
    in_order = ordered(names[number] for number in pd.unique(numbers.ravel()))
    indices = np.zeros(len(names), np.int64)
    indices[[found[name] for name in in_order]] = range(len(in_order))
    outcomes[columns] = indices[numbers]
    return in_order

"""A trace as people read it: a row for each update, with states and actions by name."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..planning.arrays import Flags, Floats
from ..training.agent import Agent
from .names import EXIT, Names

UPDATE, ASCENT = 0.0, 1.0  # The kinds of row that a `Tracer` keeps.
CONVENTIONS = {
    "each": "Each action has its own q in an exit, as in a plain loop; on paper an exit has one "
    '(exit_actions="one").',
    "one": "An exit has one q, as on paper.",
}


class Update(NamedTuple):
    """One row of a trace. `step` is the step of the agent's life in which it was made."""

    episode: int
    step: int
    cell: str
    action: str
    reward: float
    next_cell: str
    old_value: float
    target: float
    td_error: float
    step_size: float
    new_value: float


ASCENT_FIELDS = ("old_theta", "new_theta", "old_chance", "new_chance")


def updates_in(frame: pd.DataFrame) -> Iterator[Any]:
    """The rows of a trace: `Update`s, with any further columns that it has."""
    return frame.itertuples(index=False, name="Update")


def exit_convention(agent: Agent) -> str | None:
    """The sentence that says how many q an exit has, if the agent has q and its world exits."""
    chosen = _convention(agent, Names(agent.env), None)
    return chosen and CONVENTIONS[chosen]


def trace_frame(
    rows: Floats,
    agent: Agent,
    names: Names,
    vectors: list[Any] | None,
    bare_exits: Flags | None = None,
    knows_actions: bool = True,
) -> pd.DataFrame:
    """The frame for a `Tracer`'s rows. Where states are `vectors`, the rows hold their indices."""
    numbers = ("old_value", "target", "step_size", "new_value")
    fields = (
        "kind",
        "episode",
        "step",
        "cell",
        "action",
        "reward",
        "next_cell",
        *numbers,
        "scouted",
    )
    columns: Any = dict(zip(fields, rows.T, strict=True))
    has_ascents = not agent.learns_offline and vectors is None
    if has_ascents:
        columns = _with_ascents(pd.DataFrame(columns), numbers)
    states, actions = (np.array(columns[name], np.int64) for name in ("cell", "action"))

    def state_name(state: int) -> str:
        special = {-1: "end", -2: ""}.get(state)
        return names.state(vectors[state] if vectors else state) if special is None else special

    convention, is_exit = _convention(agent, names, bare_exits), np.zeros(len(states), bool)
    if names.grid and agent.settings.get("exit_actions") == "one":
        is_exit = names.grid.exits.ravel()[states]
    elif bare_exits is not None:
        is_exit = bare_exits[states]
    action_names = [*names.actions, EXIT] if knows_actions else [""] * (names.n_actions + 1)
    # An update of an earlier pair, or of θ alone, is from no step in particular.
    reached = np.where(np.isnan(columns["reward"]), -2, columns["next_cell"]).astype(np.int64)
    shown = {
        **{name: np.array(columns[name], np.int64) for name in ("episode", "step")},
        "cell": _texts(states, state_name),
        "action": _texts(np.where(is_exit, -1, actions), action_names.__getitem__),
        "next_cell": _texts(reached, state_name),
        "scouted": np.asarray(columns["scouted"]) == 1,
        "td_error": np.asarray(columns["target"] - columns["old_value"]),
    }
    wanted = (*Update._fields, *ASCENT_FIELDS * has_ascents, *["scouted"] * bool(agent._scout))
    frame = pd.DataFrame(
        {n: shown[n] if n in shown else np.array(columns[n]) for n in wanted}, copy=False
    )
    if convention:
        frame.attrs = {"exit_actions": convention, "note": CONVENTIONS[convention]}
    return frame


def _with_ascents(rows: pd.DataFrame, numbers: tuple[str, ...]) -> pd.DataFrame:
    """Each change of θ joins the updates of its state and action in that step, if there are any."""
    keys, rows = ["episode", "step", "cell", "action"], rows.assign(order=np.arange(len(rows)))
    ascents = rows.loc[rows["kind"] == ASCENT, [*keys, *numbers, "order"]]
    ascents.columns = pd.Index([*keys, *ASCENT_FIELDS, "own_order"])
    joined = rows[rows["kind"] == UPDATE].merge(ascents, "outer", keys)
    return joined.iloc[joined["order"].fillna(joined["own_order"]).argsort(kind="stable")]


def _convention(agent: Agent, names: Names, bare_exits: Flags | None) -> str | None:
    chosen: str | None = agent.settings.get("exit_actions")
    if not (chosen and names.grid and names.grid.world and names.grid.exits.any()):
        return None
    return "one" if bare_exits is not None and bare_exits.any() else chosen


def _texts(indices: Any, name: Callable[[int], str]) -> Any:
    codes, distinct = pd.factorize(indices)
    return pd.Series(list(map(name, distinct.tolist())), dtype=str).array.take(codes)

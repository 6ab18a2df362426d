"""A transition log as a frame or as CSV text, from columns of indices."""

from typing import Any

import numpy as np
import pandas as pd

from ..experiments.spreadsheets import inert
from ..parts.step import NO_ACTION
from ..planning.arrays import Floats
from ..training.agent import Agent
from ..training.subclasses import knows_chances
from .columns import COLUMNS
from .names import Names

KINDS = {"reward": float, "terminated": bool, "chance": float, "scouted": bool}


def log_columns(rows: Floats, agent: Agent) -> dict[str, Any]:
    """The columns of a `Logger`'s rows that say something for this agent."""
    # Where an episode is cut short, no later row shows the action that SARSA had chosen.
    wanted = {"chance": knows_chances(type(agent)), "next_action": agent.needs_next_action}
    wanted["scouted"] = agent._scout is not None
    return {
        name: column.astype(KINDS.get(name, np.int64))
        for name, column in zip((*COLUMNS, *wanted), rows.T, strict=True)
        if wanted.get(name, True)
    }


def log_frame(columns: dict[str, Any], names: Names | None) -> pd.DataFrame:
    """States and actions get their names, if they have any."""
    shown = dict(columns)
    for name, column in columns.items():
        if own := _own_names(name, names):
            codes, used = pd.factorize(column)
            found = [None if index == NO_ACTION else own[index] for index in used.tolist()]
            shown[name] = pd.Series(found, dtype=object).infer_objects().array.take(codes)
        elif name == "next_action" or (name == "action" and (column == NO_ACTION).any()):
            shown[name] = pd.arrays.IntegerArray(column, column == NO_ACTION)
    return pd.DataFrame(shown, copy=False)


def log_text(columns: dict[str, Any], names: Names) -> str:
    """The rows as CSV. Spelling each distinct value once is several times faster than `to_csv`."""
    cells = []
    for name, column in columns.items():
        codes, distinct = pd.factorize(column)  # NaN gets the code -1.
        own, values = _own_names(name, names), distinct.tolist()
        texts = [_quoted(own[index]) for index in values] if own else list(map(str, values))
        if name == "next_action" and NO_ACTION in values:
            texts[values.index(NO_ACTION)] = ""
        cells.append(np.array([*texts, ""], object)[codes].tolist())
    return "\n".join(map(",".join, zip(*cells, strict=True))) + "\n"


def _own_names(column: str, names: Names | None) -> Any:
    if names and column.endswith(("state", "action")):
        return names.own_states if column.endswith("state") else names.own_actions
    return None


def _quoted(name: object) -> str:
    text = str(inert(name))
    return '"' + text.replace('"', '""') + '"' if set(text) & set(',"\r\n') else text

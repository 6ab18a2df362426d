"""The model that an agent has counted, as rows."""

from typing import Any

import numpy as np

from ...recordings.names import Names
from .printer import MOST_ROWS
from .tables import fixed, say_left_out, show_table


def counted_outcomes(agent: Any) -> list[dict[str, Any]]:
    """Each outcome that the agent has seen, with its count out of the action's tries."""
    model, tries = agent.model, agent.visit_counts
    return [
        {"state": state, "action": action, "next_state": next_state, "terminated": ended}
        | {"count": round(chance * tries[state, action]), "tries": tries[state, action]}
        | {"probability": chance, "reward": reward}
        for state, action in np.argwhere(tries).tolist()
        for chance, next_state, reward, ended in model.outcomes(state, action)
    ]


def show_model(outcomes: list[dict[str, Any]], names: Names, in_full: bool) -> None:
    def row(seen: dict[str, Any]) -> list[str]:
        state, next_state, ended = seen["state"], seen["next_state"], seen["terminated"]
        is_exit = ended and names.grid is not None and names.is_exit(state)
        action = "exit" if is_exit else names.actions[seen["action"]]
        reached = "end" if is_exit else names.state(next_state) + " end" * ended
        share = f"{seen['count']}/{seen['tries']}"
        return [
            names.state(state),
            action,
            reached,
            share,
            fixed(seen["probability"]),
            f"{seen['reward']:.6g}",
        ]

    shown = outcomes if in_full else outcomes[:MOST_ROWS]
    show_table(["from", "action", "to", "count", "chance", "reward"], map(row, shown), words=3)
    say_left_out(len(outcomes) - len(shown))

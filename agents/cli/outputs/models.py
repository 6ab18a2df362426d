"""The model that an agent has counted, as rows."""

from typing import Any

from ...names import Names
from .printer import MOST_ROWS
from .tables import fixed, say_left_out, show_table


def show_model(outcomes: list[dict[str, Any]], names: Names, in_full: bool) -> None:
    def row(seen: dict[str, Any]) -> list[str]:
        state, next_state, ended = seen["state"], seen["next_state"], seen["terminated"]
        is_exit = ended and names.is_exit(state)
        action = "exit" if is_exit else names.actions[seen["action"]]
        reached = "end" if is_exit else names.state(next_state) + ", end" * ended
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

"""One episode a line, each item a cell and its reward: `(1, 1) -1, (1, 2) -1, (4, 3) +100`."""

import functools
import re
import warnings
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from gridworld_env.mdp.fields import complaint, read_number

from ..parts.step import NO_ACTION
from .names import EXIT, Names
from .recording import Recording

Value = TypeVar("Value")

EXAMPLE = "(1, 1) -1, (1, 2) -1, (4, 3) +100"
CELL = re.compile(r"(\([^()]*\))")
LABEL = re.compile(r"\s*(?:(?:episode|trial|run)?\s*\d+\s*[:.)]?|[-*•])?\s*", re.IGNORECASE)
# What follows a cell: perhaps an action, the reward, and then what leads on to the next item.
TAIL = re.compile(
    r"[\s:]*(?P<action>(?:[^\W\d_]+(?:-[^\W\d_]+)?|[←-↙○])(?=[\s,:].*\d))?[\s,:]*"
    r"(?P<reward>.*?)\s*(?P<onward>[,;→]|-+>)?\.?\s*"
)


def read_notation(text: str, origin: str, names: Names) -> Recording:
    """The last item of a line is the exit's own step: it pays, stays put and terminates."""

    @functools.cache
    def read_item(cell: str, tail: str) -> tuple[int, int, float]:
        parts = TAIL.fullmatch(tail)
        assert parts is not None  # Every part of the pattern is optional.
        state, action = _read("cell", cell, names.read_state), parts["action"] or EXIT
        chosen = NO_ACTION if action.lower() == EXIT else _read("action", action, names.read_action)
        return state, chosen, _read("reward", parts["reward"], read_number)

    items: list[tuple[int, int, float]] = []
    lines, lengths = [], []
    for number, line in enumerate(text.split("\n"), 1):
        if not (line := line.partition("#")[0].strip()):
            continue
        label, *parts = CELL.split(line)
        try:
            if not parts or not LABEL.fullmatch(label):
                raise ValueError(
                    f"cannot read {label[:30].strip()!r}. An episode is written {EXAMPLE}, a "
                    "note starts with #, and a CSV log starts with the names of its columns"
                )
            items.extend(map(read_item, parts[::2], parts[1::2]))
            if line.endswith((",", "→", ">")) and not names.is_exit(items[-1][0]):
                raise ValueError("the episode goes on past the line; put each on one line")
        except ValueError as error:
            raise ValueError(f"{origin}, line {number}: {error}") from None
        lines.append(number)
        lengths.append(len(parts) // 2)
    if not items:
        raise ValueError(f"{origin} holds no episodes; write one on each line, as {EXAMPLE}")

    states, actions, rewards = map(np.array, zip(*items, strict=True))
    line_of = np.repeat(lines, lengths)
    last = np.diff(line_of, append=0) != 0
    next_states = np.where(last, states, np.roll(states, -1))
    recording = Recording(
        *(states, actions, rewards, next_states, last, np.zeros_like(last), last),
        *(np.where(last, NO_ACTION, np.roll(actions, -1)), np.full(len(last), np.nan), line_of),
        locate=lambda line: f"{origin}, line {line}",
    )
    _warn_of_other_exits(recording, names)
    return recording


def _read(part: str, text: str, reader: Callable[[str], Value]) -> Value:
    try:
        return reader(text)
    except ValueError as error:
        raise ValueError(complaint(part, text, error)) from None


def _warn_of_other_exits(recording: Recording, names: Names) -> None:
    if names.grid and (odd := names.grid.exits.flat[recording.states] != recording.last).any():
        step = int(odd.argmax())
        cell = names.state(recording.states[step])
        oddity = f"ends in {cell}, no exit" if recording.last[step] else f"passes the exit {cell}"
        warnings.warn(
            f"{recording.where(step)}: the episode {oddity} of this world. It is taken as "
            "written; is it from another world?",
            stacklevel=1,
        )

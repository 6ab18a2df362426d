"""From a CSV log, a frame, or episodes that are written one on a line, to recorded steps."""

import contextlib
import functools
import io
import itertools
import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from gridworld_env import delimited
from gridworld_env.columns import role
from gridworld_env.sources import Source

from ..names import Names
from ..training.spaces import Numbering
from . import logs
from .logs import Log, NewNames
from .recorded import Recorded
from .steps import COLUMNS, Recording, log_frame
from .watching import require_finite

Episodes = str | os.PathLike[str] | pd.DataFrame | Recorded

BLOCK = 4_000_000  # Characters.
# Before 3.1, pandas reads the last digit of a number exactly only if asked to.
IS_EXACT = np.lib.NumpyVersion(pd.__version__) >= "3.1.0"
EXACT: dict[str, Any] = {} if IS_EXACT else {"float_precision": "round_trip"}

EXAMPLE = "(1, 1) -1, (1, 2) -1, (4, 3) +100"
NOTE = re.compile(r"(?m)^ *#.* \S+ .*")  # It may hold a header's words.
ITEM = re.compile(r'\)[ \t]*[^\s,;|"]')  # A cell that no delimiter follows.
LABEL = re.compile(r"\s*(?:(?:episode|trial|run)?\s*\d+\s*[:.)]?|[-*•])?\s*", re.IGNORECASE)
# What follows a cell: perhaps an action, the reward, and then what leads on to the next item.
TAIL = re.compile(
    r"[\s:]*((?:[^\W\d_]+(?:-[^\W\d_]+)?|[←-↙○])(?=[\s,:].*\d)|)[\s,:]*"
    r"(.*?)\s*(?:[,;→]|-+>)?\.?\s*$"
)


def read_episodes(episodes: Episodes, env: Source | None = None) -> pd.DataFrame:
    """Recorded episodes as a checked transition log.

    Args:
        episodes: a file in the one-episode-a-line notation, a CSV log, a frame or a `Recorded`.
        env: the world that they were recorded in, which gives cells and actions their indices.
    """
    names = names_for(episodes, env)
    steps = Recording.joined(log := read_log(episodes, names))
    numbers = 1 + steps.last.cumsum() - steps.last
    arrays = (
        numbers,
        steps.states,
        steps.actions,
        steps.rewards,
        steps.next_states,
        steps.terminated,
    )
    extras = {
        "chance": steps.probabilities,
        "next_action": steps.next_actions,
        "scouted": steps.scouted,
    }
    given = {name: column for name, column in extras.items() if name in log.columns}
    return log_frame(dict(zip(COLUMNS, arrays, strict=True)) | given, names)


def names_for(episodes: Episodes, env: Source | None) -> Names:
    """The names of `env`. Without one, those of a `Recorded`'s own environment, or of 4x3."""
    if env is None and isinstance(episodes, Recorded):
        return episodes.names
    return Names("4x3" if env is None else env, Numbering)


def read_log(episodes: Episodes, names: Names | NewNames) -> Log:
    """The steps, in pieces. They must say where episodes end, unless the world's states do."""
    if isinstance(names, Names):
        require_finite(names)
    if isinstance(episodes, Recorded):
        episodes = episodes.log
    if isinstance(episodes, pd.DataFrame):
        with delimited.naming_file("the frame"):
            log = _read_frame(episodes, names)
    elif isinstance(episodes, str | os.PathLike):
        with delimited.naming_file(episodes), Path(episodes).open(encoding="utf-8-sig") as file:
            log = _read_file(file, str(episodes), names)
    else:
        raise TypeError(f"episodes must be a path or a DataFrame, not a {type(episodes).__name__}")
    if isinstance(names, Names) and "terminated" not in log.columns:
        if not (mdp := names.mdp) or mdp.available[mdp.next_states[mdp.terminated]].any():
            raise ValueError(
                f"{log.origin} has no column terminated, to say where this world's episodes "
                "end. For a log from no known world, estimate_mdp counts one"
            )
        log.ends = np.asarray(~mdp.available.any(axis=1))
    return log


def _read_frame(frame: pd.DataFrame, names: Names | NewNames) -> Log:
    rows = frame.set_axis(range(frame.shape[1]), axis=1).reset_index(drop=True)
    firsts = range(0, len(rows), logs.PIECE)
    blocks = (rows.iloc[first : first + logs.PIECE].dropna(how="all") for first in firsts)
    headings = list(map(str, frame.columns))
    return Log(headings, blocks, "the frame", lambda row: f"row {frame.index[row]}", names)


def _read_file(file: TextIO, origin: str, names: Names | NewNames) -> Log:
    top = "".join(itertools.islice(file, delimited.MOST_TITLE_LINES))
    if header := delimited.find_header(NOTE.sub("", top)):
        return Log(header.headings, _blocks(top, file, header), origin, "line {}".format, names)
    text = re.sub("#.*", "", top + file.read())
    if re.search(r"\d", text) and not ITEM.search(text):
        raise ValueError(
            f"it has no header: a log's first line names its columns, as {','.join(COLUMNS)}, "
            f"and an episode on one line is written {EXAMPLE}"
        )
    if not isinstance(names, Names):
        raise ValueError(
            "it is not a CSV log with a header such as state,action,reward,next_state. "
            "Episodes that are written as cells need their world"
        )
    items = pd.DataFrame(_items(text, names))
    if items.empty:
        raise ValueError(f"it holds no episodes; write one on each line, as {EXAMPLE}")
    headings = ["episode", "state", "action", "reward", "terminated"]
    log = Log(headings, [items.set_index(items[0])], origin, "line {}".format, names)
    _warn_of_other_exits(Recording.joined(log), names)
    return log


def _blocks(text: str, file: TextIO, header: delimited.Header) -> Iterator[pd.DataFrame]:
    """The rows of a file that begins with `text`. The index is each row's line."""
    text, line = (text + "\n").split("\n", header.line)[-1][:-1], header.line + 1
    while text := text + file.read(BLOCK) + file.readline():
        quotes = text.count('"')
        while quotes % 2 and (more := file.readline()):  # A quoted value goes on in the next line.
            text, quotes = text + more, quotes + more.count('"')
        if (block := _plain_rows(text, header, line)) is None:
            table, places = delimited.Table(text, header, line), range(len(header.headings))
            block = pd.DataFrame({place: table.column(place) for place in places}, table.lines)
        yield block
        text, line = "", line + text.count("\n")


def _plain_rows(text: str, header: delimited.Header, line: int) -> pd.DataFrame | None:
    """What `Table` gives, several times faster, if every line is plainly one row."""
    roles = list(map(role, header.headings))
    few_values = {
        i: "category"
        for i, name in enumerate(roles)
        if name not in (None, "episode", "reward", "chance")
    }
    with contextlib.suppress(ValueError):
        block: pd.DataFrame = pd.read_csv(
            io.BytesIO(delimited.quoted(text := text.rstrip("\n")).encode()),
            sep=header.delimiter,
            header=None,
            dtype=few_values,
            na_filter=False,
            skipinitialspace=True,
            low_memory=False,
            **EXACT,
        )
        is_whole = block.shape == (text.count("\n") + 1, len(roles)) and "#" not in text
        if is_whole and block[roles.index("reward")].dtype.kind in "if":
            return block.set_axis(block.index + line)
    return None


def _items(text: str, names: Names) -> Iterator[tuple[int, str, str, str, bool]]:
    """The rows of a log, from lines such as `EXAMPLE`. A line's last item is the exit's step."""
    read_tail = functools.cache(lambda tail: TAIL.findall(tail)[0])
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        label, *parts = re.split(r"(\([^()]*\))", line)
        if line and not (parts and LABEL.fullmatch(label)):
            raise ValueError(
                f"line {number}: cannot read {label[:30].strip()!r}. An episode is written "
                f"{EXAMPLE}, a note starts with #, and a CSV log starts with a header"
            )
        goes_on = names.grid and line.endswith((",", "→", ">"))
        if goes_on and not names.is_exit(names.read_state(parts[-2])):
            raise ValueError(f"line {number}: the episode goes on past the line; put each on one")
        for place in range(0, len(parts), 2):
            action, reward = read_tail(parts[place + 1])
            yield number, parts[place], action, reward, place == len(parts) - 2


def _warn_of_other_exits(steps: Recording, names: Names) -> None:
    if names.grid and (odd := names.grid.exits.flat[steps.states] != steps.last).any():
        step = int(odd.argmax())
        cell = names.state(steps.states[step])
        oddity = f"ends in {cell}, no exit" if steps.last[step] else f"passes the exit {cell}"
        warnings.warn(
            f"{steps.locate(steps.places[step])}: the episode {oddity} of this world. It is taken "
            "as written; is it from another world?",
            stacklevel=1,
        )

"""From a file or a frame to recorded steps."""

import itertools
import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from gridworld_env.mdp.formats import MOST_TITLE_LINES
from gridworld_env.sources import Source, make_env

from .columns import COLUMNS, Vocabulary, positions
from .csv_text import are_rows, find_header, read_blocks
from .logs import PIECE, Log
from .names import Names
from .notation import read_notation
from .recorded import Recorded
from .recording import Recording

Episodes = str | os.PathLike[str] | pd.DataFrame | Recorded


def read_episodes(episodes: Episodes, env: Source | None = None) -> pd.DataFrame:
    """Recorded episodes as a checked transition log.

    Args:
        episodes: a file in the one-episode-a-line notation, a CSV log, a frame or a `Recorded`.
        env: the world that they were recorded in, which gives cells and actions their indices.
    """
    names = names_for(episodes, env)
    pieces = read_in_world(episodes, names)
    return Recording.joined(pieces).frame(names, pieces.columns if isinstance(pieces, Log) else ())


def names_for(episodes: Episodes, env: Source | None) -> Names:
    """The names of `env`. Without one, those of a `Recorded`'s own environment, or of 4x3."""
    if env is None and isinstance(episodes, Recorded):
        return episodes.names
    return Names(make_env("4x3" if env is None else env))


def read_in_world(episodes: Episodes, names: Names) -> Iterable[Recording]:
    """The steps, in pieces, of episodes that must say where they end if this world has ends."""
    names.require_indices()
    pieces = read_pieces(episodes, names)
    if isinstance(pieces, Log) and "terminated" not in pieces.columns:
        mdp = names.mdp
        if mdp:
            pieces.ends = np.asarray(~mdp.available.any(axis=1))
        if mdp is None or not np.asarray(pieces.ends)[mdp.next_states[mdp.terminated]].all():
            raise ValueError(
                f"{pieces.origin} has no column terminated, to say where this world's episodes "
                "end. For a log from no known world, estimate_mdp counts one"
            )
    return pieces


def read_pieces(episodes: Episodes, names: Vocabulary) -> Iterable[Recording]:
    """The steps in pieces, which can be gone through many times."""
    if isinstance(episodes, Recorded):
        episodes = episodes.log
    if isinstance(episodes, pd.DataFrame):
        return _read_frame(episodes, names)
    if not isinstance(episodes, str | os.PathLike):
        raise TypeError(f"episodes must be a path or a DataFrame, not a {type(episodes).__name__}")
    try:
        return _read_file(Path(episodes), names)
    except UnicodeDecodeError:
        raise ValueError(
            f"{episodes} is not UTF-8 text; save the file as UTF-8 (in a spreadsheet, CSV UTF-8)"
        ) from None


def _read_frame(frame: pd.DataFrame, names: Vocabulary) -> Log:
    wanted, labels = positions(frame.columns, "the frame"), frame.index
    rows = frame.iloc[:, list(wanted.values())].set_axis(list(wanted), axis=1)
    rows.index = pd.RangeIndex(len(rows))
    blocks = (rows.iloc[first : first + PIECE] for first in range(0, len(rows), PIECE))
    return Log(blocks, "the frame", lambda row: f"row {labels[row]}", names)


def _read_file(path: Path, names: Vocabulary) -> Iterable[Recording]:
    with path.open(encoding="utf-8-sig") as file:
        lines = list(itertools.islice(file, MOST_TITLE_LINES))
        if header := find_header(lines):
            blocks = read_blocks(lines, file, header, str(path))
            return Log(blocks, str(path), lambda line: f"{path}, line {line}", names)
        if are_rows(lines):
            raise ValueError(
                f"{path} has no header: a log's first line must name its columns, such as "
                f"{','.join(COLUMNS)}"
            )
        if not isinstance(names, Names):
            raise ValueError(
                f"{path} is not a CSV log with a header such as state,action,reward,next_state. "
                "Episodes that are written as cells need their world"
            )
        return [read_notation("".join(lines) + file.read(), str(path), names)]

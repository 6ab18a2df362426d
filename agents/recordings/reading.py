"""From a file or a frame to a `Recording`."""

import os
from pathlib import Path

import pandas as pd

from gridworld_env.sources import Source, make_env

from .logs import find_header, read_csv, read_table
from .names import Names, require_indices
from .notation import read_notation
from .recording import Recording

Episodes = str | os.PathLike[str] | pd.DataFrame


def read_episodes(episodes: Episodes, env: Source = "4x3") -> pd.DataFrame:
    """Recorded episodes as a checked transition log, with states and actions as indices.

    Args:
        episodes: a file in the one-episode-a-line notation, a CSV log, or a frame.
        env: the world that they were recorded in, which gives cells and actions their indices.
    """
    return read_recording(episodes, Names(make_env(env))).frame()


def read_recording(episodes: Episodes, names: Names) -> Recording:
    require_indices(names.env)
    if isinstance(episodes, pd.DataFrame):
        return read_table(episodes, "the frame", lambda label: f"row {label}", names)
    if not isinstance(episodes, str | os.PathLike):
        raise TypeError(f"episodes must be a path or a DataFrame, not a {type(episodes).__name__}")
    try:
        text = Path(episodes).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"{episodes}, line {line}: not UTF-8 text; save the file as UTF-8 "
            "(in a spreadsheet, CSV UTF-8)"
        ) from None
    if header := find_header(text):
        return read_csv(text, header, str(episodes), names)
    return read_notation(text, str(episodes), names)

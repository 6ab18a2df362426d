"""Results as CSV that is safe to open."""

import os
from numbers import Number
from pathlib import Path
from typing import IO, Any

import pandas as pd

from ..files import PathLike, replacing

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".zip": "zip"}


def write_csv(frame: pd.DataFrame, file: PathLike | IO[str]) -> None:
    """Write a frame, with its index if that says more than the order of the rows.

    Text that a spreadsheet would run gets a leading apostrophe.
    """
    if any(frame.index.names) or frame.index.dtype.kind != "i":
        frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns))
    safe = frame.rename(columns=inert)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map(inert, na_action="ignore")
    if not isinstance(file, str | os.PathLike):
        safe.to_csv(file, index=False)
        return
    path = Path(file).expanduser()
    compression: Any = {"method": COMPRESSIONS.get(path.suffix)}
    if path.suffix == ".zip":  # pandas would name the member after the draft.
        compression["archive_name"] = path.stem
    with replacing(path, binary=True) as draft:
        safe.to_csv(draft, index=False, compression=compression)


def inert(value: Any) -> Any:
    """`value` as a cell that no spreadsheet runs."""
    is_formula = not isinstance(value, Number) and str(value).lstrip(" ").startswith(FORMULA_STARTS)
    return f"'{value}" if is_formula else value

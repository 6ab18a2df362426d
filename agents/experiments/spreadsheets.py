"""Results as CSV that is safe to open."""

import os
from numbers import Number
from typing import IO, Any

import pandas as pd

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def write_csv(frame: pd.DataFrame, file: str | os.PathLike[str] | IO[str]) -> None:
    """Write a sweep or a summary. Text that a spreadsheet would run gets a leading apostrophe."""
    safe = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        safe[name] = frame[name].map(_inert, na_action="ignore")
    safe.rename(columns=_inert).to_csv(file, index=False)


def _inert(value: Any) -> Any:
    is_formula = not isinstance(value, Number) and str(value).lstrip(" ").startswith(FORMULA_STARTS)
    return f"'{value}" if is_formula else value

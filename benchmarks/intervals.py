"""How the cross-checks print a row of `summarize`."""

import numpy as np
import pandas as pd


def rounded(number: float) -> str:
    """To three significant figures."""
    return np.format_float_positional(round(number, 4) + 0.0, 3, fractional=False, trim="-")


def interval(row: pd.Series) -> str:
    return f"{rounded(row['mean'])} ({rounded(row['mean_low'])} to {rounded(row['mean_high'])})"

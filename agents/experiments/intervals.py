"""Means and interquartile means over seeds, with their bootstrap intervals."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..planning.arrays import Floats, Integers

FIGURES = ["mean", "mean_low", "mean_high", "iqm", "iqm_low", "iqm_high"]
RESAMPLES = 2000
SAMPLES_AT_ONCE = 1000
MOST_DRAWS_AT_ONCE = 1_000_000
# Stands in for an infinite regret, which a weight of 0 or an interpolation would turn into NaN.
HUGE = 1e150


def estimates(samples: Sequence[Floats], confidence: float) -> Floats:
    """A row of `FIGURES` for each sample. One score has no interval, and none has no figures."""
    figures = np.full((len(samples), 2, 3), np.nan)
    by_size = defaultdict(list)
    for row, sample in enumerate(samples):
        by_size[len(sample)].append(row)
    by_size.pop(0, None)
    for size, rows in by_size.items():
        for first in range(0, len(rows), SAMPLES_AT_ONCE):
            some = rows[first : first + SAMPLES_AT_ONCE]
            scores = np.sort([samples[row] for row in some])
            figures[some, :, 0] = np.transpose([part.mean(axis=1) for part in _parts(scores)])
            if size > 1:
                figures[some, :, 1:] = _intervals(scores, confidence)
    return figures.reshape(-1, len(FIGURES))


def _parts(ordered: Floats | Integers) -> tuple[Floats | Integers, ...]:
    """What the two means average: all of each sorted row, and its middle half."""
    size = ordered.shape[-1]
    return ordered, ordered[..., size // 4 : size - size // 4]


def _intervals(scores: Floats, confidence: float) -> Floats:
    """The ends for each sorted row and each mean.

    Either mean of a resample is a weighted sum of the sorted scores. So ranks are resampled, once
    for all rows, and the rest is a product of matrices.
    """
    from scipy.stats import bootstrap  # Slow to load, and a sweep does without it.

    size = scores.shape[1]
    finite = np.nan_to_num(scores).clip(-HUGE, HUGE)

    def means(ranks: Integers, axis: int) -> Floats:
        sums = [finite @ _shares(part, size).T for part in _parts(np.sort(np.atleast_2d(ranks)))]
        return np.stack(sums, axis=1).reshape(len(scores), 2, *ranks.shape[:-1])

    interval = bootstrap(
        (np.arange(size),),
        means,
        n_resamples=RESAMPLES,
        batch=max(1, MOST_DRAWS_AT_ONCE // size),
        confidence_level=confidence,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    ends = np.stack(interval, axis=-1).clip(finite[:, :1, None], finite[:, -1:, None])
    ends = np.where(abs(ends) > HUGE / 1e30, np.copysign(np.inf, ends), ends)
    return np.where(np.isnan(scores[:, -1:, None]), np.nan, ends)


def _shares(ranks: Floats | Integers, size: int) -> Floats:
    """The share of each row of `ranks` that each rank makes up."""
    places = ranks.astype(np.int64) + size * np.arange(len(ranks))[:, None]
    counts = np.bincount(places.ravel(), minlength=size * len(ranks))
    return np.asarray(counts.reshape(-1, size) / ranks.shape[1])

"""Finds a weighted median on the rows, and on every resample at once."""

from math import isqrt

import numpy as np

from reportgen.models.predictions import Array
from reportgen.stats.sample import Sample


def median(sample: Sample, values: Array) -> Array:
    """Find the median of a value for each row, by weight, on the rows and on each resample.

    The sorted rows are cut into runs. Totals by run tell in which one each resample's median lies,
    so only that run is gone through row by row.
    """
    if sample.resampling is None and sample.weights is None:
        return np.array([np.median(values)])
    order, length = np.argsort(values), isqrt(len(values))
    runs = np.empty(len(values), np.intp)
    runs[order] = np.arange(len(values)) // length
    # Run 0 is empty, so that each run has a total before it.
    totals = sample.resample(sample.by_unit(runs + 1, int(runs.max()) + 2)).cumsum(axis=1)
    halves, resamples = totals[:, -1:] / 2, np.arange(len(totals))[:, None]

    def first(passes: np.ufunc) -> Array:
        """Find the first value at which the running weight passes half of the whole."""
        run = passes(totals[:, 1:], halves).argmax(axis=1)[:, None]
        rows = order.take(run * length + np.arange(length), mode="clip")
        weights = np.ones(rows.shape) if sample.weights is None else sample.weights[rows]
        if sample.resampling is not None:
            weights *= sample.resampling.multiples[resamples, sample.resampling.cells[rows]]
        running = totals[resamples, run] + weights.cumsum(axis=1)
        # Rounding may leave the run's last total just short.
        place = np.minimum((~passes(running, halves)).sum(axis=1), running.argmax(axis=1))
        return np.asarray(values[rows[resamples[:, 0], place]])

    return np.where(halves[:, 0] > 0, (first(np.greater_equal) + first(np.greater)) / 2, np.nan)

"""Counts the runs that left no line in a log, as far as that can be known."""

import numpy as np
import pandas as pd

from reportgen.data.dataset import Rows
from reportgen.models.predictions import Array


def gaps_in_numbers(items: Rows, labels: pd.Series, count: int) -> Array:
    """Count for each item the run numbers that it skips, and other items have.

    Items may have different numbers of runs, so nothing is known beyond an item's last one.
    """
    codes, distinct = pd.factorize(labels)
    numbers = pd.to_numeric(np.asarray(distinct, object), errors="coerce")
    found, expected = np.bincount(items, minlength=count), np.zeros(count, np.int64)
    # Ids of jobs and random seeds are no count of tries: no item has most of them.
    if pd.isna(numbers).any() or 2 * found.max() <= len(numbers):
        return expected
    np.maximum.at(expected, items, np.argsort(np.argsort(numbers))[codes] + 1)
    return expected - found


def shortfall(ours: Array, theirs: Array) -> Array:
    """Count how many fewer runs each item has than elsewhere. One without any is unscored."""
    return np.where(ours > 0, np.maximum(theirs - ours, 0), 0)

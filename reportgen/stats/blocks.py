"""Works through long arrays a block of rows at a time, so that no step copies all of them."""

from collections.abc import Callable
from functools import reduce

import numpy as np
from numpy.typing import DTypeLike

from reportgen.models.predictions import Array

ROWS_AT_ONCE = 2**16
"""Few enough for the processor's cache."""


def blocks(length: int, least: int = 1) -> list[slice]:
    """Cut so many rows into runs, each of at least `least` rows but for the last."""
    size = max(ROWS_AT_ONCE, least)
    return [slice(start, start + size) for start in range(0, length, size)]


def mapped(function: Callable[[Array], Array], values: Array, dtype: DTypeLike) -> Array:
    """Apply a function of single values, whose results fit a smaller type than it works in."""
    results = np.empty(len(values), dtype)
    for block in blocks(len(values)):
        results[block] = function(values[block])
    return results


def product(block: slice, *factors: Array | None) -> Array | None:
    """Multiply one block of those arrays that are given; None if none is."""
    given = [factor[block] for factor in factors if factor is not None]
    return reduce(np.multiply, given) if given else None


def bin_totals(bins: Array, count: int, *factors: Array | None) -> Array:
    """Total the product of some factors in each bin. Without any, count the rows."""
    return summed_bins(len(bins), count, lambda block: (bins[block], product(block, *factors)))


def summed_bins(
    length: int, count: int, of_block: Callable[[slice], tuple[Array, Array | None]]
) -> Array:
    """Total values in bins, given a function that makes the bins and values of a block."""
    totals = np.zeros(count)
    for block in blocks(length, count):  # Each block costs a pass over the bins.
        totals += np.bincount(*of_block(block), minlength=count)
    return totals

"""Picks the rows that stand for a large table."""

import numpy as np
from numpy.typing import NDArray

MOST_SAMPLED_ROWS = 50_000


def sample_of(count: int, most: int = MOST_SAMPLED_ROWS) -> NDArray[np.intp]:
    """List all positions, or a fixed random sample of them, which is part of any larger sample."""
    if count <= min(most, MOST_SAMPLED_ROWS):
        return np.arange(count)
    drawn = np.random.default_rng(0).choice(count, min(count, MOST_SAMPLED_ROWS), replace=False)
    return np.sort(drawn[:most])

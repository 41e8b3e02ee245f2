"""Finds the scored rows that repeat a training row."""

import numpy as np
import pandas as pd

from reportgen.data.columns import hash_rows
from reportgen.data.dataset import Dataset
from reportgen.data.layout import Layout
from reportgen.models.predictions import Array

_REPEATS, _AGREEMENT = 0.01, 0.95
_FIRST_FEATURES = 4


def repeated_rows(dataset: Dataset, layout: Layout) -> Array | None:
    """Tell which scored rows have the features of a training row, if enough do to matter."""
    if layout.scored_on == "in-sample" or not len(layout.train) or dataset.members:
        return None

    def in_training(codes: Array) -> Array:
        if layout.test is not None:
            return np.isin(codes[layout.test], codes[layout.train])
        by_fold = [np.isin(codes[held], codes[train]) for train, held in layout.folds]
        return np.asarray(np.concatenate(by_fold)[layout.scored_order])

    # Rows that differ in their first features need no hash of the others.
    for count in sorted({min(_FIRST_FEATURES, len(dataset.features)), len(dataset.features)}):
        features = pd.factorize(hash_rows(dataset.frame, dataset.features[:count]))[0]
        is_seen = in_training(features)
        if is_seen.mean() < _REPEATS or len(np.unique(layout.scored[is_seen])) < 3:
            return None
    targets = dataset.target_codes
    # Coarse features collide by chance, and then the targets often differ.
    agrees = in_training(features * (targets.max() + 1) + targets)
    return is_seen if agrees.sum() >= _AGREEMENT * is_seen.sum() else None

"""Matches a model's own classes, and its columns of scores, to the dataset's classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reportgen.data.labels import Labels
from reportgen.errors import ReportgenError, listed
from reportgen.models.predictions import Array

LABELS_HINT = "If those are codes for them, give the model `labels: {CODE: LABEL, ...}`."


def class_indices(labels: Labels, known: Sequence[Any]) -> Array:
    """Find the dataset's index for each of a model's classes."""
    found = [labels.find_named(label) for label in known]
    if unknown := [label for label, index in zip(known, found, strict=True) if index is None]:
        raise ReportgenError(
            f"It names classes that the target lacks: {listed(unknown)}. "
            f"The target has {listed(list(labels.indices))}. {LABELS_HINT}"
        )
    return np.array(found, np.int16)


def aligned_probability(columns: Array, indices: Array, labels: Labels) -> Array:
    """Order probabilities by the dataset's classes: 0 for one unseen, summed for 'the rest'."""
    columns = np.asarray(columns, float)
    if labels.positive is not None:
        return np.asarray(columns[:, indices == labels.positive].sum(axis=1))
    if np.array_equal(indices, np.arange(len(labels.names))):
        return np.ascontiguousarray(columns)
    aligned = np.zeros((len(columns), len(labels.names)))
    aligned[:, indices] = columns
    return aligned


def aligned_decision(values: Array, indices: Array, labels: Labels) -> Array | None:
    """Order decision values by the dataset's classes, or return None if they belong to none."""
    values = np.asarray(values, float)
    if values.ndim == 1 or values.shape[1] == 1:
        values = np.column_stack([-values, values])  # It speaks for the second of two classes.
    if values.shape[1] != len(indices):
        return None  # One-against-one values belong to no single class.
    if labels.positive is not None:
        own = np.flatnonzero(indices == labels.positive)
        if not len(own):
            return None
        # One of many logits means nothing alone: only its lead over the others does.
        rivals = np.delete(values, own[0], axis=1).max(axis=1) if len(indices) > 2 else 0
        return np.asarray(values[:, own[0]] - rivals)
    aligned = np.full((len(values), len(labels.names)), values.min(initial=0) - 1)
    aligned[:, indices] = values
    return aligned
